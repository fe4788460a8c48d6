import { type Schema, useQuery } from "../../api/client";
import { count, decimal, duration, millis } from "../../lib/format";
import { t } from "../../lib/language";
import { localName } from "../../lib/shipped";
import { TASK_TYPES, type Terms } from "../../lib/terms";

type Alert = Schema["Alert"];
type MeasureInfo = Schema["AlertMeasureInfo"];

export const RULE = t("Rule", "规则");
export const SEVERITY = t("Severity", "级别");

export const MEASURES = {
  failure_rate: t("Failure rate", "失败率"),
  lag: t("Lag", "轮询延迟"),
  backlog: t("Backlog", "积压卡数"),
  latency: t("Latency (p95)", "P95 耗时"),
  freshness: t("Freshness", "及时率"),
  saturation: t("Slots taken", "并发占用率"),
  demand: t("Demand against capacity", "容量负载"),
  account_down: t("Account down", "通道不可用"),
  redis_down: t("Redis down", "Redis 不可用"),
  stuck_commands: t("Stuck commands", "卡住的指令数"),
  held_stops: t("Held stops", "被拦截的停机数"),
  failing_receivers: t("Failing channels and pushes", "失败的通知与推送"),
  package_threshold: t("Package usage", "套餐用量"),
  package_expiring: t("Packages expiring", "套餐即将到期"),
  found_live: t("Stopped cards found live", "应停机的卡仍在网"),
} satisfies Terms<Alert["measure"]>;

export const SEVERITIES: Terms<Alert["severity"]> = {
  critical: [t("Critical", "严重"), "bad"],
  warning: [t("Warning", "警告"), "warn"],
  info: [t("Info", "提示"), "info"],
};

export const ALERT_STATES: Terms<Alert["state"]> = {
  firing: [t("Firing", "告警中"), "bad"],
  pending: [t("Pending", "观察中"), "warn"],
  resolved: [t("Resolved", "已恢复"), "good"],
  reported: [t("Reported", "已汇总"), "plain"],
};

export const UNITS: Record<NonNullable<MeasureInfo["unit"]>, { symbol: string; format: (value: number) => string }> = {
  percent: { symbol: "%", format: (value) => `${decimal(value)}%` },
  seconds: { symbol: t("seconds", "秒"), format: duration },
  milliseconds: { symbol: t("milliseconds", "毫秒"), format: millis },
  count: { symbol: t("count", "个"), format: count },
};

/** Looks up what a measure takes and means. */
export function useMeasures() {
  const measures = useQuery("get", "/alerts/measures", {}, { staleTime: Infinity }).data?.items;
  return (measure?: Alert["measure"]) => measures?.find((info) => info.measure === measure);
}

export function useRuleNames() {
  const rules = useQuery("get", "/alerts/rules").data?.items ?? [];
  return Object.fromEntries(rules.map(({ id, name }) => [id, localName(name)]));
}

export function subjectOf({ account, task_type }: Pick<Alert, "account" | "task_type">) {
  return [account, task_type && TASK_TYPES[task_type]].filter(Boolean).join(" · ");
}
