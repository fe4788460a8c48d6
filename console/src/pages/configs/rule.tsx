// A polling config, in words and as a form.

import { Switch } from "antd";
import type { Schema } from "../../api/client";
import { AccountChoice } from "../../api/names";
import { duration, NONE } from "../../lib/format";
import { t } from "../../lib/language";
import { CATEGORIES, labelOf, NETWORK, REAL_NAME, type TASK_TYPES } from "../../lib/terms";
import { WORDS } from "../../lib/words";
import type { Field } from "../../ui/FormDialog";
import { Choice, DurationInput, WholeNumber } from "../../ui/inputs";

export type Rule = Schema["PollingRule"];

const CHECKS = ["real_name", "card_data", "package"] as const;
const ANY = { allowClear: true, placeholder: WORDS.any };
const OFF = t("Blank turns the check off.", "留空表示不检查。");

export const PRIORITY = t("Priority", "优先级");

export const RULE_FIELDS: Field<Rule>[] = [
  { name: "name", label: WORDS.name, required: true, half: true },
  {
    name: "priority",
    label: t("Priority (lowest wins)", "优先级（越小越优先）"),
    input: <WholeNumber />,
    required: true,
    half: true,
  },
  { name: "real_name_status", label: WORDS.realName, input: <Choice of={REAL_NAME} {...ANY} />, half: true },
  { name: "card_category", label: WORDS.category, input: <Choice of={CATEGORIES} {...ANY} />, half: true },
  { name: "account", label: WORDS.account, input: <AccountChoice {...ANY} />, half: true },
  { name: "network_status", label: WORDS.network, input: <Choice of={NETWORK} {...ANY} />, half: true },
  { name: "tag", label: WORDS.tag, half: true },
  { name: "enabled", label: WORDS.enabled, input: <Switch />, half: true },
  {
    name: "real_name_check_interval",
    label: t("Real-name check every", "实名检查间隔"),
    help: OFF,
    input: <DurationInput />,
    half: true,
  },
  {
    name: "real_name_check_max_interval",
    label: t("Idle cards back off to", "闲置卡最长间隔"),
    help: t("For unsold stock.", "库存卡的间隔逐步放宽到此值。"),
    input: <DurationInput />,
    half: true,
  },
  {
    name: "card_data_check_interval",
    label: t("Usage check every", "流量检查间隔"),
    help: OFF,
    input: <DurationInput />,
    half: true,
  },
  {
    name: "card_data_check_min_interval",
    label: t("Near exhaustion, down to", "临近用尽时最短间隔"),
    help: t("Stops come sooner.", "越接近用尽，查得越勤。"),
    input: <DurationInput />,
    half: true,
  },
  {
    name: "package_check_interval",
    label: t("Package check every", "套餐检查间隔"),
    help: OFF,
    input: <DurationInput />,
    half: true,
  },
];

/** The form has no switch for a check: one with an interval is on. */
export function toForm(rule: Rule): Rule {
  const form = { ...rule };
  for (const check of CHECKS) if (!rule[`${check}_check_enabled`]) form[`${check}_check_interval`] = null;
  return form;
}

export function fromForm(form: Rule): Rule {
  const rule = { ...form };
  for (const check of CHECKS) rule[`${check}_check_enabled`] = form[`${check}_check_interval`] != null;
  return rule;
}

export function conditionsOf({ real_name_status, card_category, network_status, account, tag }: Rule) {
  return [
    real_name_status != null && labelOf(REAL_NAME, real_name_status),
    card_category && CATEGORIES[card_category],
    network_status && labelOf(NETWORK, network_status),
    account && `${WORDS.account} ${account}`,
    tag && `${WORDS.tag} ${tag}`,
  ].filter((condition) => typeof condition === "string");
}

export function intervalsOf(rule: Rule) {
  const form = toForm(rule);
  const range = (usual?: number | null, shortest?: number | null, longest?: number | null) =>
    usual ? [shortest, usual, longest].filter(Boolean).map(duration).join(" – ") : NONE;
  return {
    realname: range(form.real_name_check_interval, null, form.real_name_check_max_interval),
    carddata: range(form.card_data_check_interval, form.card_data_check_min_interval),
    package: range(form.package_check_interval),
  } satisfies Partial<typeof TASK_TYPES>;
}
