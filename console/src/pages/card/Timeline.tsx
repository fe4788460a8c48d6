import { useInfiniteQuery } from "@tanstack/react-query";
import { Button } from "antd";
import { api, bodyOf, LIVE } from "../../api/client";
import { dateTime } from "../../lib/format";
import { t } from "../../lib/language";
import { labelOf, toneOf } from "../../lib/terms";
import { Details } from "../../ui/Details";
import { Panel } from "../../ui/Page";
import { Empty, Loaded } from "../../ui/states";
import { EVENT_KINDS } from "./events";

export function Timeline({ iccid }: { iccid: string }) {
  const timeline = useInfiniteQuery({
    queryKey: ["timeline", iccid],
    queryFn: ({ pageParam: cursor }) =>
      bodyOf(api.GET("/cards/{iccid}/timeline", { params: { path: { iccid }, query: { cursor, limit: 12 } } })),
    initialPageParam: "",
    getNextPageParam: (page) => page.next_cursor,
    select: ({ pages }) => pages.flatMap((page) => page.items),
    ...LIVE,
  });
  return (
    <Panel title={t("Timeline", "卡片动态")}>
      <Loaded query={timeline}>
        {(events) =>
          events.length === 0 ? (
            <Empty>{t("Nothing has happened to this card yet.", "这张卡还没有任何动态。")}</Empty>
          ) : (
            <ol className="timeline">
              {events.map(({ id, kind, at, operator, detail }) => (
                <li key={id} className={toneOf(EVENT_KINDS, kind)}>
                  <div className="row apart">
                    <h3>{labelOf(EVENT_KINDS, kind)}</h3>
                    <span className="muted small">
                      {operator ?? t("automatic", "系统")} · {dateTime(at)}
                    </span>
                  </div>
                  <Details of={detail} empty="" />
                </li>
              ))}
            </ol>
          )
        }
      </Loaded>
      {timeline.hasNextPage && (
        <Button block loading={timeline.isFetchingNextPage} onClick={() => void timeline.fetchNextPage()}>
          {t("Show earlier", "查看更早的动态")}
        </Button>
      )}
    </Panel>
  );
}
