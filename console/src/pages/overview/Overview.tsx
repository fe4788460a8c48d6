import { useDeferredValue } from "react";
import { Link } from "react-router";
import { LIVE, type Schema, useQuery } from "../../api/client";
import { count, decimal, duration, millis, percent } from "../../lib/format";
import { t } from "../../lib/language";
import { ACCOUNT_STATES, TASK_TYPES } from "../../lib/terms";
import { WORDS } from "../../lib/words";
import { Rows } from "../../ui/List";
import { Page, Panel } from "../../ui/Page";
import { Loaded, Loading } from "../../ui/states";
import { Bar, Facts, Figure, fullness, Noted, Status, When } from "../../ui/values";
import { Capacity } from "../configs/Forecast";
import { FirstSteps } from "./FirstSteps";
import { LABELS, share } from "./measures";
import { Trends } from "./Trends";
import { Verdict } from "./Verdict";

type Props = { stats: Schema["Stats"] };

export default function Overview() {
  const query = useQuery("get", "/stats", {}, LIVE);
  return (
    <Page title={t("Overview", "总览")}>
      <Loaded query={query}>
        {(stats) =>
          stats.fleet.cards === 0 ? (
            <FirstSteps />
          ) : (
            <>
              <Verdict stats={stats} />
              <Headline stats={stats} />
              <Panels stats={stats} />
            </>
          )
        }
      </Loaded>
    </Page>
  );
}

/** They take longer to draw than all above them, so they wait until that is on the screen. */
function Panels(props: Props) {
  const stats = useDeferredValue<Props["stats"] | null>(props.stats, null);
  if (!stats) return <Loading />;
  return (
    <>
      <div className="main-and-side">
        <Trends />
        <Fleet stats={stats} />
      </div>
      <TaskTypes stats={stats} />
      <div className="halves">
        <Accounts stats={stats} />
        <Workers stats={stats} />
      </div>
      <Capacity />
    </>
  );
}

function Headline({ stats: { total } }: Props) {
  return (
    <div className="figures">
      <Figure
        label={LABELS.freshness}
        value={share(total.freshness)}
        note={t("of cards checked on time", "按时完成检查的卡占比")}
      />
      <Figure
        label={LABELS.rate}
        value={total.checks_per_second < 100 ? decimal(total.checks_per_second) : count(total.checks_per_second)}
        note={t(`95% answered in ${millis(total.latency_ms?.p95)}`, `P95 耗时 ${millis(total.latency_ms?.p95)}`)}
      />
      <Figure
        label={WORDS.backlog}
        value={count(total.backlog)}
        note={t(`longest wait ${duration(total.lag_seconds)}`, `最长等待 ${duration(total.lag_seconds)}`)}
      />
      <Figure
        label={LABELS.success}
        value={share(total.success_rate)}
        note={t(`${count(total.failed)} failed in the last minute`, `近一分钟失败 ${count(total.failed)} 次`)}
      />
    </div>
  );
}

function Fleet({ stats: { fleet } }: Props) {
  const parts = [
    [t("Verified", "已实名"), fleet.verified, "real_name_status=1", undefined],
    [t("Stopped", "已停机"), fleet.stopped, "network_status=stopped", "warn"],
    [t("Last check failed", "检查失败"), fleet.failing, "has_error=true", "bad"],
  ] as const;
  return (
    <Panel title={t("Fleet", "卡片概况")}>
      <div className="stack">
        <Figure label={t("Cards", "卡片总数")} value={count(fleet.cards)} />
        {parts.map(([label, cards, filter, tone]) => (
          <div key={filter} className="stack tight">
            <div className="row apart">
              <Link to={`/cards?${filter}`}>{label}</Link>
              <span>
                {count(cards)} <span className="muted">· {percent(cards / fleet.cards)}</span>
              </span>
            </div>
            <Bar share={cards / fleet.cards} tone={tone} label={label} />
          </div>
        ))}
      </div>
    </Panel>
  );
}

function TaskTypes({ stats }: Props) {
  const slots = useQuery("get", "/concurrency", {}, LIVE).data?.items;
  const label = t("Slots in use", "并发占用");
  const slotsOf = ({ task_type }: Schema["TaskTypeStats"]) => {
    const found = slots?.find((item) => item.task_type === task_type);
    const used = (found?.usage_rate ?? 0) / 100;
    return (
      <div className="gauge">
        <Bar share={used} tone={fullness(used) && "warn"} label={label} />
        {count(found?.current_concurrency)} / {count(found?.max_concurrency)}
      </div>
    );
  };
  return (
    <Panel flush title={t("Task types", "轮询任务")} extra={<Link to="/concurrency">{t("Limits", "并发控制")} →</Link>}>
      <Rows
        rows={stats.task_types}
        rowKey={(row) => row.task_type}
        columns={[
          [WORDS.taskType, (row) => TASK_TYPES[row.task_type]],
          [label, slotsOf],
          [LABELS.rate, (row) => decimal(row.checks_per_second), "number"],
          [LABELS.success, (row) => share(row.success_rate), "number"],
          [LABELS.latency, (row) => millis(row.latency_ms?.p95), "number"],
          [WORDS.backlog, (row) => count(row.backlog), "number"],
          [LABELS.lag, (row) => duration(row.lag_seconds), "number"],
          [LABELS.freshness, (row) => share(row.freshness), "number"],
        ]}
        empty={null}
      />
    </Panel>
  );
}

function Accounts({ stats }: Props) {
  const accounts = useQuery("get", "/accounts", {}, LIVE);
  const freshness = (name: string) => stats.accounts.find(({ account }) => account === name)?.freshness;
  return (
    <Panel flush title={t("Accounts", "运营商通道")} extra={<Link to="/accounts">{WORDS.details} →</Link>}>
      <Loaded query={accounts}>
        {({ items }) => (
          <Rows
            rows={items}
            rowKey={(account) => account.name}
            columns={[
              [WORDS.account, (account) => account.name],
              [WORDS.state, (account) => <Status of={ACCOUNT_STATES} value={account.state} />],
              [t("Calls a second", "每秒请求"), (account) => decimal(account.rate), "number"],
              [LABELS.freshness, (account) => share(freshness(account.name)), "number"],
            ]}
            empty={t("No account is configured, so no card can be polled.", "尚未配置通道，无法轮询。")}
          />
        )}
      </Loaded>
    </Panel>
  );
}

function Workers({ stats }: Props) {
  return (
    <Panel title={t("Processes", "运行节点")}>
      <Facts
        of={stats.workers.map(({ name, polls, version, started_at }) => [
          name,
          <Noted
            note={
              <>
                {t("Started ", "启动于 ")}
                <When at={started_at} />
              </>
            }
          >
            {polls ? t("Polling", "轮询中") : t("API only", "仅提供 API")} · v{version}
          </Noted>,
        ])}
      />
    </Panel>
  );
}
