// The free-form `detail` of an event or an audit record, put into words.

import { bytes, dateTime, list, NONE } from "../lib/format";
import { t } from "../lib/language";
import * as terms from "../lib/terms";
import { WORDS } from "../lib/words";

const NAMES: Record<string, string> = {
  ...WORDS,
  after: t("After", "修改后"),
  allowance_bytes: WORDS.allowance,
  before: t("Before", "修改前"),
  bytes: t("Amount", "流量"),
  card_category: WORDS.category,
  change: t("Command", "指令"),
  changes: t("Changes", "修改内容"),
  cycle_used_bytes: t("Used this cycle", "本周期已用"),
  error: t("Error", "错误"),
  expires_at: WORDS.expires,
  filter: t("Filter", "筛选条件"),
  cards: WORDS.card,
  count: t("Count", "数量"),
  iccids: "ICCID",
  id: t("Number", "编号"),
  task_type: WORDS.taskType,
  starts_at: t("Starts", "开始时间"),
  ends_at: t("Ends", "结束时间"),
  reference: t("Reference", "订单号"),
  moved: t("Change", "变更"),
  hold: WORDS.stopReason,
  imsi: "IMSI",
  iccid: "ICCID",
  network_status: WORDS.network,
  kinds: t("Events", "事件类型"),
  language: t("Language", "消息语言"),
  new: t("New card", "新卡"),
  old: t("Old card", "旧卡"),
  on_exhausted: t("When used up", "用尽后"),
  opening_used_bytes: t("Opening usage", "期初已用"),
  overage_bytes: t("Overage", "超套流量"),
  percent: t("Percent", "百分比"),
  period: WORDS.kind,
  real_name_status: WORDS.realName,
  reasons: WORDS.reason,
  role: t("Role", "角色"),
  rejected: t("Rejected", "失败"),
  created: t("Created", "新增"),
  updated: t("Updated", "更新"),
  unchanged: t("Unchanged", "无变化"),
  until: t("Until", "截止时间"),
  used_bytes: WORDS.used,
};

const ENUMERATIONS: Record<string, terms.Terms> = {
  card_category: terms.CATEGORIES,
  change: terms.CHANGES,
  moved: terms.NETWORK,
  hold: terms.STOP_REASONS,
  network_status: terms.NETWORK,
  task_type: terms.TASK_TYPES,
  on_exhausted: terms.ON_EXHAUSTED,
  period: terms.PERIODS,
  real_name_status: terms.REAL_NAME,
  reason: terms.STOP_REASONS,
  reasons: terms.STOP_REASONS,
  role: terms.ROLES,
};

type Fields = Record<string, unknown>;

export function Details({ of, empty = NONE }: { of: Fields; empty?: string }) {
  const shown = lines(of);
  if (shown.length === 0) return empty;
  return (
    <span className="details">
      {shown.map(([name, value]) => (
        <span key={name}>
          <span className="muted">{NAMES[name] ?? name}</span> {value}
        </span>
      ))}
    </span>
  );
}

/** An old and a new value, however the API names them, are shown as the differences between them. */
function lines({ before, after, old_status, new_status, from, to, ...rest }: Fields): [string, string][] {
  if (new_status != null)
    return lines({ before: { real_name_status: old_status }, after: { real_name_status: new_status }, ...rest });
  if (from ?? to) return lines({ before: { moved: from }, after: { moved: to }, ...rest });
  const given = (fields: Fields) =>
    Object.entries(fields)
      .filter(([, value]) => spell("", value) !== NONE)
      .map(([name, value]): [string, string] => [name, spell(name, value)]);
  if (isFields(before) && isFields(after)) {
    const differences = Object.keys({ ...before, ...after })
      .filter((name) => JSON.stringify(before[name] ?? null) !== JSON.stringify(after[name] ?? null))
      .map((name): [string, string] => [name, `${spell(name, before[name])} → ${spell(name, after[name])}`]);
    return [...differences, ...given(rest)];
  }
  const whole = after ?? before;
  return given(isFields(whole) ? { ...whole, ...rest } : { before, after, ...rest });
}

function spell(name: string, value: unknown): string {
  if (Array.isArray(value)) return list(value.map((item) => spell(name, item))) || NONE;
  if (isFields(value)) return list(lines(value).map(([name, text]) => `${NAMES[name] ?? name} ${text}`)) || NONE;
  if (typeof value === "boolean") return terms.YES_OR_NO[`${value}`];
  if (typeof value !== "string" && typeof value !== "number") return NONE;
  if (typeof value === "number" && name.endsWith("bytes")) return bytes(value);
  if (name === "package") return `#${value}`;
  if (name === "until" || name.endsWith("_at")) return dateTime(value);
  return terms.labelOf(ENUMERATIONS[name] ?? {}, String(value)) || NONE;
}

function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
