import { api, type Schema } from "../../api/client";
import { useCan } from "../../api/roles";
import { bytes, count } from "../../lib/format";
import { t } from "../../lib/language";
import type { Terms } from "../../lib/terms";
import { WORDS } from "../../lib/words";
import { asking } from "../../ui/Actions";
import { List } from "../../ui/List";
import { Page, PageTabs, Panel } from "../../ui/Page";
import { Noted, Status, When } from "../../ui/values";
import { COUNTS, rejectedRows } from "./Report";
import { Upload } from "./Upload";

const KINDS = { cards: t("Cards", "卡片"), packages: t("Packages", "套餐") } satisfies Terms<Schema["ImportKind"]>;

const STATES: Terms<Schema["ImportState"]> = {
  running: [t("Running", "进行中"), "info"],
  done: [t("Done", "已完成"), "good"],
  failed: [t("Failed", "失败"), "bad"],
};

export default function Imports() {
  const can = useCan();
  return (
    <Page
      title={t("Import", "批量导入")}
      about={t(
        "Bring the spreadsheet as your carrier sent it. You see what would change before anything does.",
        "运营商提供的表格可直接上传，确认预览结果后才会写入。",
      )}
    >
      {can("operator") && (
        <PageTabs
          tabs={{
            cards: [KINDS.cards, <Upload kind="cards" />],
            packages: [
              KINDS.packages,
              <>
                <Upload kind="packages" />
                <Parked />
              </>,
            ],
          }}
        />
      )}
      <History />
    </Page>
  );
}

function History() {
  return (
    <Panel title={t("Earlier imports", "导入记录")} flush>
      <List
        source={["imports"]}
        load={(query) => api.GET("/imports", { params: { query } })}
        rowKey={(item) => item.id}
        columns={[
          [WORDS.kind, (item) => KINDS[item.kind] + (item.dry_run ? t(" (preview)", "（预览）") : "")],
          [
            WORDS.state,
            (item) => (
              <Noted note={item.failure}>
                <Status of={STATES} value={item.state} />
              </Noted>
            ),
            "prose",
          ],
          [COUNTS.created, (item) => count(item.created), "number"],
          [COUNTS.updated, (item) => count(item.updated), "number"],
          [COUNTS.unchanged, (item) => count(item.unchanged), "number"],
          [COUNTS.rejected, (item) => count(item.rejected), "number"],
          [
            WORDS.time,
            (item) => (
              <Noted note={item.operator}>
                <When at={item.started_at} />
              </Noted>
            ),
          ],
        ]}
        actions={(item) => [rejectedRows(item)]}
        empty={t("Nothing has been imported yet.", "暂无导入记录。")}
      />
    </Panel>
  );
}

function Parked() {
  const drop = asking({
    label: t("Drop them all", "全部丢弃"),
    role: "operator",
    danger: true,
    about: t("Their cards will arrive without these packages.", "丢弃后，这些卡导入时将不再自动订购套餐。"),
    submit: () => api.DELETE("/packages/parked"),
  });
  return (
    <Panel
      flush
      title={t("Packages that wait for their card", "等待卡片的套餐")}
      about={t("Each is added as soon as its card is imported.", "对应的卡片导入后会自动订购。")}
      actions={[drop]}
    >
      <List
        source={["parked"]}
        load={(query) => api.GET("/packages/parked", { params: { query } })}
        rowKey={(order) => JSON.stringify(order)}
        columns={[
          ["ICCID", (order) => <span className="iccid">{order.iccid}</span>],
          [WORDS.package, (order) => order.name, "prose"],
          [WORDS.allowance, (order) => bytes(order.allowance_bytes), "number"],
        ]}
        empty={t("None waits.", "没有等待中的套餐。")}
      />
    </Panel>
  );
}
