import { Segmented, Select } from "antd";
import { useState } from "react";
import { type QueryOf, type Schema, useQuery } from "../../api/client";
import { compact, duration, millis } from "../../lib/format";
import { t } from "../../lib/language";
import { WORDS } from "../../lib/words";
import { Chart, type ChartProps } from "../../ui/Chart";
import { Panel } from "../../ui/Page";
import { Empty, Loaded } from "../../ui/states";
import { LABELS, share } from "./measures";

type Span = NonNullable<QueryOf<"get_stats_history">["span"]>;
type Point = Schema["StatsHistory"]["points"][number];

interface Trend {
  label: string;
  format: ChartProps["format"];
  read: (point: Point) => number | null | undefined;
}

const TRENDS: Trend[] = [
  { label: LABELS.rate, format: compact, read: (point) => point.checks_per_second },
  { label: LABELS.freshness, format: share, read: (point) => point.freshness },
  { label: WORDS.backlog, format: compact, read: (point) => point.backlog },
  { label: LABELS.lag, format: duration, read: (point) => point.lag_seconds },
  { label: LABELS.success, format: share, read: (point) => point.success_rate },
  { label: LABELS.latency, format: millis, read: (point) => point.latency_ms?.p95 },
];

const SPANS: { value: Span; label: string }[] = [
  { value: "hour", label: t("Hour", "1 小时") },
  { value: "day", label: t("Day", "24 小时") },
  { value: "month", label: t("30 days", "30 天") },
];

export function Trends() {
  const [span, setSpan] = useState<Span>("hour");
  const [chosen, setChosen] = useState(0);
  const { label, format, read } = TRENDS[chosen]!;
  const history = useQuery(
    "get",
    "/stats/history",
    { params: { query: { span } } },
    { refetchInterval: ({ state }) => 1000 * (state.data?.step_seconds ?? 10) },
  );
  const controls = (
    <>
      <Select
        aria-label={t("Measure", "指标")}
        size="small"
        variant="filled"
        virtual={false}
        popupMatchSelectWidth={false}
        options={TRENDS.map(({ label }, value) => ({ label, value }))}
        value={chosen}
        onChange={setChosen}
      />
      <Segmented aria-label={t("Time span", "时间范围")} size="small" options={SPANS} value={span} onChange={setSpan} />
    </>
  );
  return (
    <Panel title={t("Trend", "趋势")} extra={controls}>
      <Loaded query={history}>
        {(history) =>
          history.points.length === 0 ? (
            <Empty>{t("The first figures are on their way.", "正在采集数据，请稍候。")}</Empty>
          ) : (
            <Chart label={label} kind="line" format={format} points={withGaps(history, read)} />
          )
        }
      </Loaded>
    </Panel>
  );
}

/** A time in which no worker ran breaks the line, instead of being drawn over. */
function withGaps({ points, step_seconds }: Schema["StatsHistory"], read: Trend["read"]) {
  return points.flatMap((point, index): [number, number | null][] => {
    const [time, next] = [Date.parse(point.at), points[index + 1]];
    const stepEnd = time + step_seconds * 1000;
    const value: [number, number | null] = [time, read(point) ?? null];
    return next && Date.parse(next.at) > stepEnd ? [value, [stepEnd, null]] : [value];
  });
}
