// Numbers, sizes, durations and times, as people read them. A missing value is a dash.

import dayjs from "dayjs";
import { locale, t } from "./language";

type Maybe<T> = T | null | undefined;

export const NONE = "—";

export const SIZE_UNITS = ["B", "KB", "MB", "GB", "TB", "PB"].map((label, power) => ({ label, size: 1024 ** power }));

export const TIME_UNITS = [
  { label: t("s", "秒"), size: 1 },
  { label: t("min", "分钟"), size: 60 },
  { label: t("h", "小时"), size: 3600 },
  { label: t("d", "天"), size: 86400 },
];

const orNone =
  <T>(format: (value: T) => string) =>
  (value: Maybe<T>) =>
    value == null ? NONE : format(value);

const numbers = (options: Intl.NumberFormatOptions) => {
  const formatter = new Intl.NumberFormat(locale, options);
  return orNone((value: number) => formatter.format(value));
};

const inUnits = (units: typeof SIZE_UNITS, format: (value: number) => string) =>
  orNone((value: number) => {
    const unit = units.findLast(({ size }) => size <= Math.abs(value)) ?? units[0]!;
    return `${format(value / unit.size)} ${unit.label}`;
  });

export const count = numbers({ maximumFractionDigits: 0 });
export const decimal = numbers({ maximumFractionDigits: 1 });
export const compact = numbers({ notation: "compact", maximumSignificantDigits: 3 });
export const bytes = inUnits(SIZE_UNITS, numbers({ maximumFractionDigits: 2 }));
export const duration = inUnits(TIME_UNITS, decimal);
export const millis = orNone((value: number) => (value < 1000 ? `${count(value)} ms` : duration(value / 1000)));
export const dateTime = orNone((time: string | number) => dayjs(time).format("YYYY-MM-DD HH:mm:ss"));

/** Takes a share from 0 to 1. It rounds down, so that "100%" means all. */
export const percent = orNone((share: number) => `${decimal(Math.floor(share * 1000 + 1e-9) / 10)}%`);

export function cardCount(cards: number) {
  return t(`${count(cards)} ${cards === 1 ? "card" : "cards"}`, `${count(cards)} 张卡`);
}

export function every(seconds: Maybe<number>) {
  return t(`every ${duration(seconds)}`, `每 ${duration(seconds)}`);
}

export const relative = orNone((time: string) => {
  const seconds = dayjs(time).diff(dayjs(), "second");
  const unit = TIME_UNITS.findLast(({ size }) => size <= Math.abs(seconds));
  if (!unit) return t("just now", "刚刚");
  const span = `${Math.round(Math.abs(seconds) / unit.size)} ${unit.label}`;
  return seconds < 0 ? t(`${span} ago`, `${span}前`) : t(`in ${span}`, `${span}后`);
});

export function list(items: string[]) {
  return items.join(t(", ", "、"));
}
