// Selling, changing and ending packages, wherever they are shown.

import type { ReactNode } from "react";
import { api, bodyOf, type Schema } from "../../api/client";
import { bytes, cardCount } from "../../lib/format";
import { t } from "../../lib/language";
import { ON_EXHAUSTED, PERIODS, STARTS_ON } from "../../lib/terms";
import { WORDS } from "../../lib/words";
import { type Action, asking, deleting } from "../../ui/Actions";
import type { Field } from "../../ui/FormDialog";
import { Choice, type Control, SizeInput, TimeInput, WholeNumber, WordsInput } from "../../ui/inputs";
import { Notice } from "../../ui/Notice";

type Order = Schema["Order"];
type Terms = Schema["Terms"];

const FIELDS = {
  name: { name: "name", label: WORDS.name, half: true },
  allowance: { name: "allowance_bytes", label: WORDS.allowance, input: <SizeInput />, required: true, half: true },
  onExhausted: {
    name: "on_exhausted",
    label: t("When used up", "用尽后"),
    input: <Choice of={ON_EXHAUSTED} />,
    half: true,
  },
  thresholds: {
    name: "thresholds",
    label: t("Warn at (%)", "预警阈值（%）"),
    input: <PercentsInput />,
    half: true,
  },
  starts: { name: "starts_at", label: t("Starts", "生效时间"), input: <TimeInput />, half: true },
  expires: { name: "expires_at", label: WORDS.expires, input: <TimeInput />, half: true },
} satisfies Record<string, Field<Terms>>;

const RARE = { rare: true, half: true };

const TERMS: Field<Terms>[] = [
  FIELDS.name,
  FIELDS.allowance,
  { name: "period", label: WORDS.kind, input: <Choice of={PERIODS} />, required: true, half: true },
  {
    name: "valid_days",
    label: t("Valid for (days)", "有效期（天）"),
    input: <WholeNumber min={1} placeholder={t("No end", "长期有效")} />,
    half: true,
    when: (terms) => !terms.expires_at && !terms.valid_cycles,
  },
  { ...FIELDS.onExhausted, ...RARE },
  { ...FIELDS.thresholds, ...RARE },
  { ...FIELDS.starts, ...RARE },
  { ...FIELDS.expires, ...RARE },
  { name: "starts_on", label: t("Wait for", "生效条件"), input: <Choice of={STARTS_ON} allowClear />, ...RARE },
  {
    name: "starts_after",
    label: t("Start after package number", "接续的套餐编号"),
    input: <WholeNumber min={1} />,
    ...RARE,
  },
  { name: "valid_cycles", label: t("Valid for (cycles)", "有效期（账期数）"), input: <WholeNumber min={1} />, ...RARE },
  { name: "opening_used_bytes", label: t("Already used", "期初已用"), input: <SizeInput />, ...RARE },
  {
    name: "cycle_day",
    label: t("Renews on day", "每月重置日"),
    input: <WholeNumber min={1} max={31} placeholder={t("The account's", "跟随通道账期")} />,
    when: (terms) => terms.period === "cycle",
    ...RARE,
  },
];

const REFERENCE: Field<Order> = {
  name: "reference",
  label: t("Order reference", "订单号"),
  help: t("Sending the same reference again adds nothing.", "同一订单号重复提交不会重复订购。"),
};

/** Each dialog starts with a new reference, so pressing the button again after a timeout cannot sell twice. */
function newTerms() {
  const reference = `console-${crypto.getRandomValues(new BigUint64Array(1))[0]!.toString(36)}`;
  return { period: "once", on_exhausted: "stop", thresholds: [80, 100], reference } satisfies Partial<Order>;
}

/** Without an owner, the dialog asks for one. */
export function sellPackage(label: string, owner?: Pick<Order, "iccid" | "pool">): Action {
  const owners: Field<Order>[] = [
    { name: "iccid", label: t("For the card (ICCID)", "订购卡（ICCID）"), half: true },
    { name: "pool", label: t("Or for the pool", "或流量池名称"), half: true },
  ];
  return asking<Order>({
    label,
    role: "operator",
    primary: true,
    fields: [...(owner ? [] : owners), ...(TERMS as Field<Order>[]), { ...REFERENCE, rare: true }],
    initial: newTerms,
    submit: (order) => api.POST("/packages", { body: { ...order, ...owner } }),
  });
}

export function sellToMany(filter: Schema["CardFilter"], about: ReactNode): Action {
  return asking<Schema["BulkOrder"]>({
    label: t("Give a package", "批量订购套餐"),
    role: "operator",
    about,
    fields: [...TERMS, { ...REFERENCE, required: true }] as Field<Schema["BulkOrder"]>[],
    initial: newTerms,
    async submit(order) {
      const sale = await bodyOf(api.POST("/packages/bulk", { body: { ...order, filter } }));
      const [created, unchanged, rejected] = [sale.created, sale.unchanged, sale.rejected].map(cardCount);
      return (
        <Notice tone={sale.rejected ? "warn" : "good"}>
          {t(
            `Given to ${created}; ${unchanged} had it already; refused for ${rejected}. `,
            `订购成功 ${created}，此前已订购 ${unchanged}，失败 ${rejected}。`,
          )}
          {sale.first_error}
        </Notice>
      );
    },
  });
}

export function packageActions(item: Schema["PackageView"]): Action[] {
  const params = { path: { id: item.id } };
  const hasEnded = item.state === "expired" || item.state === "voided";
  const name = packageName(item);
  return [
    asking<Schema["Remark"]>({
      label: t("Refund", "退订"),
      role: "operator",
      hidden: hasEnded,
      title: t(`Refund ${name}?`, `退订“${name}”？`),
      about: t(
        "The package ends now and keeps its usage. A card that is left with no allowance is stopped.",
        "套餐立即失效，已用流量保留。若卡片没有其他可用流量，将被停机。",
      ),
      fields: [{ name: "reason", label: WORDS.reason }],
      submit: (body) => api.POST("/packages/{id}/void", { params, body }),
    }),
    asking<Schema["PackageEdit"]>({
      label: WORDS.edit,
      role: "operator",
      hidden: item.state === "voided",
      title: name,
      confirm: WORDS.save,
      fields: [
        FIELDS.name,
        FIELDS.allowance,
        FIELDS.onExhausted,
        FIELDS.thresholds,
        { ...FIELDS.starts, when: () => item.state === "waiting" },
        FIELDS.expires,
      ],
      initial: item,
      submit: (_, body) => api.PATCH("/packages/{id}", { params, body }),
    }),
    asking<Schema["Adjustment"]>({
      label: t("Adjust balance", "调整用量"),
      role: "admin",
      about: t(`${bytes(item.used_bytes)} is used now.`, `当前已用 ${bytes(item.used_bytes)}。`),
      fields: [
        {
          name: "bytes",
          label: t("Add to usage", "增加已用流量"),
          help: t("A negative amount gives allowance back.", "填负数表示返还流量。"),
          input: <SizeInput signed />,
          required: true,
        },
        { name: "reason", label: WORDS.reason, required: true },
      ],
      submit: (body) => api.POST("/packages/{id}/adjust", { params, body }),
    }),
    deleting(
      name,
      "operator",
      t(
        "This is for a mistake: usage is charged again as if the package had never been. To end it, refund it.",
        "仅用于纠正误操作：流量将按该套餐从未存在重新计算。如需提前终止，请使用“退订”。",
      ),
      () => api.DELETE("/packages/{id}", { params }),
    ),
  ];
}

export function packageName({ id, name }: Schema["PackageView"]) {
  return name || `${WORDS.package} #${id}`;
}

function PercentsInput({ id, value, onChange }: Control<number[]>) {
  const read = (words: string[] | null) => (words ?? []).map((word) => parseInt(word)).filter(Number.isInteger);
  return <WordsInput id={id} value={value?.map(String)} onChange={(words) => onChange?.(read(words))} />;
}
