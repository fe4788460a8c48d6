import { type Key, useState } from "react";
import { Link } from "react-router";
import { api, type Schema, useQuery } from "../../api/client";
import { bytes, cardCount, list, NONE } from "../../lib/format";
import { t } from "../../lib/language";
import { NETWORK, REAL_NAME, STOP_REASONS } from "../../lib/terms";
import { WORDS } from "../../lib/words";
import { Actions, asking } from "../../ui/Actions";
import { exporting } from "../../ui/download";
import { Filters, useFilter } from "../../ui/Filters";
import type { Field } from "../../ui/FormDialog";
import { type Column, List } from "../../ui/List";
import { Page, Panel } from "../../ui/Page";
import { CardLink, Noted, Pill, Status, Tags, When } from "../../ui/values";
import { CARD_FIELDS } from "../card/actions";
import { bulkActions, usageReport } from "./bulk";
import { type CardFilter, useCardConditions } from "./conditions";

const ADD = asking<Schema["NewCard"]>({
  label: t("Add a card", "添加卡片"),
  role: "operator",
  primary: true,
  confirm: t("Add", "添加"),
  fields: [{ name: "iccid", label: "ICCID", required: true }, ...(CARD_FIELDS as Field<Schema["NewCard"]>[])],
  submit: (body) => api.POST("/cards", { body }),
});

const COLUMNS: Column<Schema["CardView"]>[] = [
  [
    WORDS.card,
    (card) => (
      <Noted note={card.msisdn}>
        <CardLink iccid={card.iccid} />
      </Noted>
    ),
  ],
  [
    WORDS.network,
    (card) => (
      <Noted note={list(card.stop_reasons.map((reason) => STOP_REASONS[reason]))}>
        <Status of={NETWORK} value={card.network_status} />
      </Noted>
    ),
  ],
  [WORDS.realName, (card) => <Status of={REAL_NAME} value={card.real_name_status} />],
  [t("Used this cycle", "本周期已用"), (card) => bytes(card.cycle_used_bytes), "number"],
  [WORDS.remaining, (card) => <Noted note={card.pool}>{bytes(card.remaining_bytes)}</Noted>, "number"],
  [WORDS.account, (card) => card.account],
  [t("Last check", "最近检查"), (card) => <LastCheck card={card} />],
  [
    t("Tags and note", "标签 / 备注"),
    ({ tags, note }) =>
      tags.length > 0 ? (
        <Noted note={note}>
          <Tags tags={tags} />
        </Noted>
      ) : (
        (note ?? NONE)
      ),
    "prose",
  ],
];

export default function Cards() {
  const conditions = useCardConditions();
  const { filter, noMatch } = useFilter(conditions);
  return (
    <Page
      title={t("Cards", "卡片")}
      actions={<Actions of={[usageReport(filter), exporting("/cards/export", filter), ADD]} />}
    >
      <Panel flush>
        <Filters conditions={conditions} />
        <Results key={JSON.stringify(filter)} filter={filter} noMatch={noMatch} />
      </Panel>
    </Page>
  );
}

function Results({ filter, noMatch }: { filter: CardFilter; noMatch?: string }) {
  const [selected, setSelected] = useState<Key[]>([]);
  const total = useQuery("get", "/cards/count", { params: { query: filter } }).data;
  const matching = total && (total.exact ? "" : t("at least ", "至少 ")) + cardCount(total.count);
  const actions =
    selected.length > 0
      ? bulkActions({ iccids: selected.map(String) }, cardCount(selected.length), () => setSelected([]))
      : bulkActions({ filter }, matching ?? "");

  return (
    <>
      {!!total?.count && (
        <div className="selection">
          <strong>
            {selected.length > 0
              ? t(`${cardCount(selected.length)} selected`, `已选 ${cardCount(selected.length)}`)
              : t(`In all: ${matching}`, `合计：${matching}`)}
          </strong>
          <Actions of={actions} quiet />
        </div>
      )}
      <List
        source={["cards", filter]}
        load={(paging) => api.GET("/cards", { params: { query: { ...filter, ...paging } } })}
        rowKey={(card) => card.iccid}
        columns={COLUMNS}
        selection={{ keys: selected, onChange: setSelected }}
        empty={
          noMatch ?? (
            <>
              <div>{t("No cards yet.", "还没有卡片。")}</div>
              <Link to="/import">{t("Import a spreadsheet", "导入表格")}</Link>
            </>
          )
        }
      />
    </>
  );
}

function LastCheck({ card }: { card: Schema["CardView"] }) {
  if (card.last_error) {
    return (
      <span title={card.last_error}>
        <Pill tone="bad">{t("Failed", "失败")}</Pill>
      </span>
    );
  }
  const times = [card.last_realname_check_at, card.last_card_data_check_at].filter(Boolean);
  return <When at={times.sort().at(-1)} />;
}
