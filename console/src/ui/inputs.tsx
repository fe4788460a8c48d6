// Form controls whose values are what the API takes: bytes, seconds, RFC 3339 times.

import { DatePicker, Input, InputNumber, Select, type SelectProps, Space } from "antd";
import dayjs from "dayjs";
import { useState } from "react";
import { SIZE_UNITS, TIME_UNITS } from "../lib/format";
import { t } from "../lib/language";
import { labelOf, type Terms } from "../lib/terms";

export interface Control<T> {
  id?: string;
  value?: T | null;
  onChange?: (value: T | null) => void;
}

/** One of an enumeration. Keys that spell a number or a boolean are given back as one. */
export function Choice({ of, ...props }: { of: Terms } & SelectProps) {
  const options = Object.keys(of).map((key) => ({
    value: /^(\d+|true|false)$/.test(key) ? (JSON.parse(key) as number) : key,
    label: labelOf(of, key),
  }));
  return <Select options={options} virtual={false} {...props} />;
}

export function SizeInput(props: Control<number> & { signed?: boolean }) {
  return <Quantity {...props} units={SIZE_UNITS.slice(0, 5)} usual={1024 ** 3} />;
}

export function DurationInput(props: Control<number>) {
  return <Quantity {...props} units={TIME_UNITS} usual={60} />;
}

export function WholeNumber(props: Control<number> & { min?: number; max?: number; placeholder?: string }) {
  return <InputNumber className="wide" precision={0} controls={false} {...props} />;
}

export function TimeInput({ id, value, onChange }: Control<string>) {
  return (
    <DatePicker
      id={id}
      className="wide"
      showTime
      needConfirm={false}
      value={value ? dayjs(value) : null}
      onChange={(time) => onChange?.(time?.toISOString() ?? null)}
    />
  );
}

export function DayInput({ id, value, onChange }: Control<string>) {
  return (
    <DatePicker
      id={id}
      className="wide"
      value={value ? dayjs(value) : null}
      onChange={(day) => onChange?.(day?.format("YYYY-MM-DD") ?? null)}
    />
  );
}

export function WordsInput(props: Control<string[]>) {
  const hint = t("Type, then press Enter", "输入后按回车添加");
  return (
    <Select mode="tags" open={false} suffixIcon={null} tokenSeparators={[",", "，"]} placeholder={hint} {...props} />
  );
}

/** Takes a column pasted from a spreadsheet, or ICCIDs with any usual separator. */
export function IccidsInput({ id, onChange }: Control<string[]>) {
  const read = (text: string) => text.split(/[\s,;，；、]+/).filter(Boolean);
  return (
    <Input.TextArea
      id={id}
      className="mono"
      rows={5}
      placeholder={t("One ICCID a line", "每行一个 ICCID")}
      onChange={(event) => onChange?.(read(event.target.value))}
    />
  );
}

type QuantityProps = Control<number> & { units: typeof SIZE_UNITS; usual: number; signed?: boolean };

function Quantity({ id, value, onChange, units, usual, signed }: QuantityProps) {
  const [unit, setUnit] = useState(() => (value && units.findLast(({ size }) => value % size === 0)?.size) || usual);
  const [amount, setAmount] = useState(value == null ? null : value / unit);
  const change = (amount: number | null, unit: number) => {
    setAmount(amount);
    setUnit(unit);
    onChange?.(amount === null ? null : Math.round(amount * unit));
  };
  return (
    <Space.Compact block>
      <InputNumber
        id={id}
        className="wide"
        controls={false}
        min={signed ? undefined : 0}
        value={amount}
        onChange={(amount) => change(amount, unit)}
      />
      <Select
        className="unit"
        aria-label={t("Unit", "单位")}
        virtual={false}
        options={units.map(({ label, size }) => ({ label, value: size }))}
        value={unit}
        onChange={(unit) => change(amount, unit)}
      />
    </Space.Compact>
  );
}
