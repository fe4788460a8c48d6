// What the API's enumerations are called on screen. The type checker finds a value that has no name.

import type { Schema } from "../api/client";
import { t } from "./language";

export type Tone = "good" | "warn" | "bad" | "info" | "plain";
export type Terms<K extends string | number = string> = Record<K, string | [label: string, tone: Tone]>;

export function labelOf<K extends string | number>(terms: Terms<K>, key: K): string {
  const term: Terms[string] = Object.hasOwn(terms, key) ? terms[key] : String(key);
  return Array.isArray(term) ? term[0] : term;
}

export function toneOf<K extends string | number>(terms: Terms<K>, key: K): Tone {
  const term: Terms[string] | undefined = terms[key];
  return Array.isArray(term) ? term[1] : "plain";
}

export function only<K extends string>(terms: Terms<K>, keys: K[]): Terms {
  return Object.fromEntries(keys.map((key) => [key, terms[key]]));
}

export const YES_OR_NO = { true: t("Yes", "是"), false: t("No", "否") };

export const ROLES = {
  viewer: t("Viewer", "只读"),
  operator: t("Operator", "操作员"),
  admin: t("Administrator", "管理员"),
} satisfies Terms<Schema["Role"]>;

export const TASK_TYPES = {
  realname: t("Real-name", "实名检查"),
  carddata: t("Usage", "流量检查"),
  package: t("Package", "套餐检查"),
  stoprestart: t("Stop and resume", "停复机"),
} satisfies Terms<Schema["TaskType"]>;

export const JOBS = {
  ...TASK_TYPES,
  status: t("Status", "状态检查"),
  statement: t("Statement", "账单对账"),
} satisfies Terms<Schema["Job"]>;

export const REAL_NAME: Terms<Schema["RealName"]> = {
  0: [t("Unverified", "未实名"), "plain"],
  1: [t("Verified", "已实名"), "good"],
};

export const CATEGORIES = {
  normal: t("Normal", "普通卡"),
  industry: t("Industry", "行业卡"),
} satisfies Terms<Schema["CardCategory"]>;

export const NETWORK: Terms<Schema["NetworkStatus"]> = {
  active: [t("Active", "正常"), "good"],
  stopped: [t("Stopped", "已停机"), "bad"],
  inactive: [t("Not activated", "待激活"), "info"],
  cancelled: [t("Cancelled", "已销户"), "plain"],
  unknown: [t("Unknown", "未知"), "plain"],
};

export const STOP_REASONS = {
  exhausted: t("Data used up", "流量用尽"),
  expired: t("Package expired", "套餐到期"),
  no_package: t("No package", "无套餐"),
  unverified: t("Real-name lost", "实名失效"),
  manual: t("Manual", "手动停机"),
  fraud: t("Fraud", "涉诈"),
  unpaid: t("Unpaid", "欠费"),
  lost: t("Lost", "挂失"),
  replaced: t("Replaced", "已换卡"),
} satisfies Terms<Schema["StopReason"]>;

export const CHANGES = {
  stop: t("Stop", "停机"),
  resume: t("Resume", "复机"),
  activate: t("Activate", "激活"),
} satisfies Terms<Schema["Change"]>;

export const COMMAND_STATES: Terms<Schema["CommandState"]> = {
  queued: [t("Queued", "排队中"), "info"],
  sent: [t("Sent", "已下发"), "info"],
  accepted: [t("Accepted", "已受理"), "info"],
  failed: [t("Failing", "持续失败"), "bad"],
  held: [t("Held by the brake", "已拦截"), "warn"],
  observed: [t("Observed only", "仅观察"), "plain"],
  withdrawn: [t("Withdrawn", "已撤回"), "plain"],
  cancelled: [t("Cancelled", "已取消"), "plain"],
};

export const ENFORCEMENT: Terms<Schema["Enforcement"]> = {
  enforce: [t("Enforce", "自动执行"), "good"],
  observe: [t("Observe only", "仅观察"), "info"],
};

export const PACKAGE_STATES: Terms<Schema["PackageState"]> = {
  active: [t("Running", "生效中"), "good"],
  waiting: [t("Waiting", "待生效"), "info"],
  exhausted: [t("Used up", "已用尽"), "bad"],
  expired: [t("Expired", "已到期"), "plain"],
  voided: [t("Refunded", "已退订"), "plain"],
};

export const PERIODS = {
  once: t("One-off", "一次性"),
  cycle: t("Monthly", "按月循环"),
} satisfies Terms<Schema["Period"]>;

export const ON_EXHAUSTED = {
  stop: t("Stop the card", "自动停机"),
  alert: t("Only alert", "仅告警"),
} satisfies Terms<Schema["OnExhausted"]>;

export const STARTS_ON = {
  verification: t("On verification", "实名后生效"),
  first_usage: t("On first usage", "首次用网后生效"),
} satisfies Terms<Schema["StartsOn"]>;

export const ACCOUNT_STATES: Terms<Schema["AccountState"]> = {
  ok: [t("Healthy", "正常"), "good"],
  throttled: [t("Throttled", "被限流"), "warn"],
  down: [t("Down", "不可用"), "bad"],
  paused: [t("Paused", "已暂停"), "warn"],
  unknown: [t("Unknown", "未知"), "plain"],
};
