// What the configs demand of the carriers, against what the limits allow.

import { useEffect, useState } from "react";
import { type Schema, useQuery } from "../../api/client";
import { cardCount, compact, count, duration, percent } from "../../lib/format";
import { t } from "../../lib/language";
import { TASK_TYPES } from "../../lib/terms";
import { WORDS } from "../../lib/words";
import { Rows } from "../../ui/List";
import { Notice } from "../../ui/Notice";
import { Panel } from "../../ui/Page";
import { explain, Loaded } from "../../ui/states";
import { Bar, fullness, Noted } from "../../ui/values";
import type { Rule } from "./rule";

type Lane = Schema["Forecast"]["items"][number];

export const FORECAST_PACE = { refetchInterval: 15_000 };

const LOAD = t("Load", "负载");

const demand = ({ demanded_rate: rate }: Lane) => (rate > 0 && rate < 0.01 ? "< 0.01" : compact(rate));

export function Capacity() {
  const forecast = useQuery("get", "/forecast", {}, FORECAST_PACE);
  return (
    <Panel
      flush
      title={t("Capacity forecast", "容量预估")}
      about={t(
        "The calls a second that the configs demand, against what the limits allow.",
        "轮询配置所需的每秒请求数，与当前限额可支撑的量对比。",
      )}
    >
      <Loaded query={forecast}>
        {({ items }) => (
          <Rows
            rows={items}
            rowKey={laneName}
            columns={[
              [WORDS.taskType, laneName],
              [t("Demand / capacity", "需求 / 容量"), (lane) => `${demand(lane)} / ${compact(lane.capacity)}`],
              [
                LOAD,
                ({ load }) => (
                  <div className="gauge">
                    <Bar share={load ?? 0} tone={fullness(load ?? 0)} label={LOAD} />
                    {percent(load)}
                  </div>
                ),
              ],
              [
                t("Interval to expect", "预计实际间隔"),
                (lane) => <Noted note={advice(lane)}>{duration(lane.expected_interval)}</Noted>,
                "prose",
              ],
            ]}
            empty={t("No config asks for any call yet.", "目前没有需要轮询的卡。")}
          />
        )}
      </Loaded>
    </Panel>
  );
}

/** What saving a config would do. It waits for a pause in typing. */
export function Preview({ id, rule }: { id?: number; rule: Rule }) {
  const typed = JSON.stringify({ ...rule, name: "preview" });
  const [settled, setSettled] = useState(typed);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(typed), 400);
    return () => clearTimeout(timer);
  }, [typed]);
  const body = { id, config: JSON.parse(settled) as Rule };
  const { data, error } = useQuery("post", "/configs/preview", { body }, { placeholderData: (last) => last });

  if (error) return <Notice tone="warn">{explain(error)}</Notice>;
  if (!data) return <Notice>{t("Working out what this would do…", "正在预估影响…")}</Notice>;
  const cards = cardCount(data.configs.find((config) => (config.id ?? undefined) === id)?.cards ?? 0);
  const overloaded = data.items.filter(isOverloaded);
  return (
    <Notice tone={overloaded.length > 0 || data.unmatched_cards > 0 ? "warn" : "info"}>
      {t(
        `It would match ${data.estimated ? "about " : ""}${cards}. `,
        `保存后将匹配${data.estimated ? "约" : ""} ${cards}。`,
      )}
      {data.unmatched_cards > 0 &&
        t(
          `Left with no config: ${cardCount(data.unmatched_cards)}.`,
          `另有 ${cardCount(data.unmatched_cards)}不匹配任何配置。`,
        )}
      {overloaded.map((lane) => (
        <div key={laneName(lane)}>{shortfall(lane)}</div>
      ))}
    </Notice>
  );
}

function isOverloaded({ load }: Lane) {
  return (load ?? 0) > 1;
}

function shortfall(lane: Lane) {
  const [wanted, expected] = [lane.interval, lane.expected_interval].map(duration);
  return t(
    `${laneName(lane)}: cards would be checked every ${expected}, not every ${wanted}. ${advice(lane)}`,
    `${laneName(lane)}：容量不足，实际间隔约 ${expected}，达不到设定的 ${wanted}。${advice(lane)}`,
  );
}

function laneName({ account, task_type }: Lane) {
  return `${account} · ${TASK_TYPES[task_type]}`;
}

function advice(lane: Lane) {
  if (!isOverloaded(lane) || !lane.bottleneck) return "";
  const limit =
    lane.bottleneck === "slots"
      ? t("the concurrency limit", "并发上限")
      : t(`the account's ${lane.bottleneck}`, `通道的 ${lane.bottleneck} `);
  return t(
    `Raise ${limit} to ${count(lane.needed)}, or poll less often.`,
    `建议将${limit}调至 ${count(lane.needed)}，或放宽轮询间隔。`,
  );
}
