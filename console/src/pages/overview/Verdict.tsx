import { Link } from "react-router";
import { LIVE, type Schema, useQuery } from "../../api/client";
import { cardCount, count } from "../../lib/format";
import { t } from "../../lib/language";
import { localName } from "../../lib/shipped";
import { ACCOUNT_STATES, labelOf } from "../../lib/terms";
import { Notice } from "../../ui/Notice";
import { subjectOf } from "../alerts/terms";
import { share } from "./measures";

const FRESH_ENOUGH = 95;
const ALERTS_SHOWN = 3;

type Concern = [tone: "bad" | "warn" | "info", text: string, page?: string];

/** The answer to "is my fleet being watched?". It says yes only once every source has answered. */
export function Verdict({ stats }: { stats: Schema["Stats"] }) {
  const alerts = useQuery("get", "/alerts", { params: { query: { state: "firing" } } }, LIVE);
  const accounts = useQuery("get", "/accounts", {}, LIVE);
  const brakes = useQuery("get", "/brakes", {}, LIVE);
  const sources = [alerts, accounts, brakes];

  const concerns = [
    ...pollingConcerns(stats),
    ...brakeConcerns(brakes.data?.items ?? []),
    ...accountConcerns(accounts.data?.items ?? []),
    // Held stops have their own line above.
    ...alertConcerns(alerts.data?.items.filter(({ measure }) => measure !== "held_stops") ?? []),
  ];
  if (sources.some((source) => source.isError)) {
    concerns.push([
      "warn",
      t("Alerts, accounts or held stops could not be read.", "告警、通道或停机保护的状态读取失败。"),
    ]);
  }

  if (concerns.length > 0) {
    return (
      <div className="stack tight">
        {concerns.map(([tone, text, page], index) => (
          <Notice key={index} tone={tone} action={page && <Link to={page}>{t("Open", "查看")} →</Link>}>
            {text}
          </Notice>
        ))}
      </div>
    );
  }
  if (sources.some((source) => source.isPending)) return <Notice>{t("Checking…", "正在检查…")}</Notice>;
  return (
    <Notice tone="good">
      <strong>{t("Your fleet is being watched. ", "轮询运行正常。")}</strong>
      {t(
        "Every account is healthy, no alert is firing and no stop is held.",
        "所有通道可用，没有告警，也没有被拦截的停机。",
      )}
    </Notice>
  );
}

function* pollingConcerns({ workers, total, fill_progress }: Schema["Stats"]): Generator<Concern> {
  if (!workers.some((worker) => worker.polls)) {
    yield ["bad", t("No worker is running, so no card is polled.", "没有运行中的轮询节点，所有卡片都未被轮询。")];
  } else if (total.backlog == null) {
    yield ["bad", t("Redis cannot be reached, so polling has paused.", "无法连接 Redis，轮询已暂停。")];
  } else if (fill_progress < 100) {
    const done = share(fill_progress);
    yield [
      "info",
      t(`Filling the queues: ${done}. Polling already runs.`, `正在加载轮询队列：${done}，轮询已同步进行。`),
    ];
  } else if (total.queued === 0) {
    yield ["warn", t("No config matches any card, so none is polled.", "没有卡片匹配到轮询配置。"), "/configs"];
  } else if ((total.freshness ?? 100) < FRESH_ENOUGH) {
    const fresh = share(total.freshness);
    yield ["warn", t(`Only ${fresh} of cards are checked on time.`, `仅 ${fresh} 的卡按时完成了检查。`), "/configs"];
  }
}

function* brakeConcerns(brakes: Schema["BrakeView"][]): Generator<Concern> {
  const held = brakes.reduce((sum, brake) => sum + brake.held, 0);
  const text = t(
    `The brake holds the stops of ${cardCount(held)}.`,
    `${cardCount(held)}的停机被拦截，等待管理员放行。`,
  );
  if (held > 0) yield ["bad", text, "/stops?tab=brake"];
}

function* accountConcerns(accounts: Schema["AccountView"][]): Generator<Concern> {
  for (const { name, state } of accounts) {
    const label = labelOf(ACCOUNT_STATES, state);
    if (state === "ok" || state === "unknown") continue;
    yield [state === "down" ? "bad" : "warn", t(`Account ${name}: ${label}`, `通道 ${name}：${label}`), "/accounts"];
  }
}

function* alertConcerns(alerts: Schema["Alert"][]): Generator<Concern> {
  for (const alert of alerts.slice(0, ALERTS_SHOWN)) {
    const text = [localName(alert.rule_name), subjectOf(alert)].filter(Boolean).join(" · ");
    yield [alert.severity === "critical" ? "bad" : "warn", t(`Alert: ${text}`, `告警：${text}`), "/alerts"];
  }
  const more = alerts.length - ALERTS_SHOWN;
  if (more > 0)
    yield ["warn", t(`More alerts are firing: ${count(more)}`, `另有 ${count(more)} 条告警未恢复`), "/alerts"];
}
