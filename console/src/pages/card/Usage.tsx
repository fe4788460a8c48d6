import { Segmented } from "antd";
import dayjs from "dayjs";
import { useState } from "react";
import { LIVE, type Schema, useQuery } from "../../api/client";
import { bytes, SIZE_UNITS } from "../../lib/format";
import { t } from "../../lib/language";
import { Chart } from "../../ui/Chart";
import { Panel } from "../../ui/Page";
import { Empty, Loaded } from "../../ui/states";

const TITLE = t("Daily usage", "每日用量");
const SPANS = [30, 90].map((value) => ({ value, label: t(`${value} days`, `近 ${value} 天`) }));

export function Usage({ iccid }: { iccid: string }) {
  const [days, setDays] = useState(30);
  const usage = useQuery("get", "/cards/{iccid}/usage", { params: { path: { iccid }, query: { limit: days } } }, LIVE);
  return (
    <Panel
      title={TITLE}
      extra={<Segmented aria-label={TITLE} size="small" options={SPANS} value={days} onChange={setDays} />}
    >
      <Loaded query={usage}>
        {({ items }) =>
          items.length === 0 ? (
            <Empty>{t("No usage has been seen.", "暂无用量记录。")}</Empty>
          ) : (
            <Days points={calendar(items, days)} />
          )
        }
      </Loaded>
    </Panel>
  );
}

/** It is drawn in the unit of the busiest day, so that the axis has round numbers. */
function Days({ points }: { points: [day: string, bytes: number][] }) {
  const most = Math.max(...points.map(([, used]) => used));
  const unit = SIZE_UNITS.findLast(({ size }) => size <= most)?.size ?? 1;
  const scaled = points.map(([day, used]): [string, number] => [day, used / unit]);
  return <Chart label={TITLE} kind="bar" format={(value) => bytes(value * unit)} points={scaled} />;
}

/** The API leaves out days without usage. Its days are the account's, which may be ahead of the browser's. */
function calendar(newestFirst: Schema["DayUsage"][], days: number) {
  const used = new Map(newestFirst.map(({ day, used_bytes }) => [day, used_bytes]));
  const last = dayjs().isBefore(newestFirst[0]?.day) ? dayjs(newestFirst[0]?.day) : dayjs();
  return Array.from({ length: days }, (_, index): [string, number] => {
    const day = last.subtract(days - 1 - index, "day").format("YYYY-MM-DD");
    return [day, used.get(day) ?? 0];
  });
}
