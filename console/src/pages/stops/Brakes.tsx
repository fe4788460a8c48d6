import { api, bodyOf, type Schema } from "../../api/client";
import { cardCount, count } from "../../lib/format";
import { t } from "../../lib/language";
import { STOP_REASONS } from "../../lib/terms";
import { WORDS } from "../../lib/words";
import { asking } from "../../ui/Actions";
import { List } from "../../ui/List";
import { Notice } from "../../ui/Notice";
import { Panel } from "../../ui/Page";
import { Pill } from "../../ui/values";

export function Brakes() {
  return (
    <Panel
      flush
      title={t("The brake", "批量停机保护")}
      about={t(
        "When automatic stops pass an account's hourly budget, further ones wait for an administrator.",
        "一小时内的自动停机超过通道限额后，后续停机会被拦截，须由管理员放行。",
      )}
    >
      <List
        source={["brakes"]}
        load={() => api.GET("/brakes")}
        rowKey={(brake) => `${brake.account} ${brake.stop_reason}`}
        columns={[
          [WORDS.account, (brake) => brake.account],
          [WORDS.stopReason, (brake) => STOP_REASONS[brake.stop_reason]],
          [
            t("Stops in the last hour", "近一小时停机"),
            (brake) => `${count(brake.stops_last_hour)} / ${count(brake.budget)}`,
          ],
          [
            t("Held", "已拦截"),
            ({ held }) => <Pill tone={held ? "warn" : "good"}>{held ? cardCount(held) : t("None", "无")}</Pill>,
          ],
        ]}
        actions={(brake) => [release(brake)]}
        empty={t("No automatic stops lately.", "近期没有自动停机。")}
      />
    </Panel>
  );
}

function release({ account, stop_reason, held }: Schema["BrakeView"]) {
  return asking<Pick<Schema["CardFilter"], "search" | "tag"> & Schema["Remark"]>({
    label: t("Release", "放行"),
    role: "admin",
    danger: true,
    hidden: held === 0,
    title: t(`Stop up to ${cardCount(held)}?`, `放行后最多停机 ${cardCount(held)}`),
    about: t(
      "Each card is judged again first, so correct any mistake before you release the rest.",
      "放行时会逐卡重新判定。如有误判，请先修正套餐再放行。",
    ),
    fields: [
      { name: "search", label: t("Only this card", "仅限此卡"), half: true },
      { name: "tag", label: t("Only this tag", "仅限此标签"), half: true },
      { name: "reason", label: WORDS.note },
    ],
    async submit({ reason, ...filter }) {
      const body = { account, stop_reason, filter, reason };
      const { released, spared } = await bodyOf(api.POST("/brakes/release", { body }));
      return (
        <Notice tone="good">
          {t(
            `Released ${cardCount(released)}; ${cardCount(spared)} no longer needed a stop.`,
            `已放行 ${cardCount(released)}，另有 ${cardCount(spared)}无需再停机。`,
          )}
        </Notice>
      );
    },
  });
}
