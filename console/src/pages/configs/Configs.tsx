import { Link } from "react-router";
import { api, type Schema, useQuery } from "../../api/client";
import { cardCount, count } from "../../lib/format";
import { t } from "../../lib/language";
import { localName } from "../../lib/shipped";
import { TASK_TYPES } from "../../lib/terms";
import { WORDS } from "../../lib/words";
import { Actions, asking, deleting } from "../../ui/Actions";
import { List } from "../../ui/List";
import { Notice } from "../../ui/Notice";
import { Page, Panel } from "../../ui/Page";
import { Named, Tags } from "../../ui/values";
import { Capacity, FORECAST_PACE, Preview } from "./Forecast";
import { conditionsOf, fromForm, intervalsOf, PRIORITY, type Rule, RULE_FIELDS, toForm } from "./rule";

const CREATE = asking<Rule>({
  label: t("New config", "新建配置"),
  role: "admin",
  primary: true,
  confirm: WORDS.create,
  fields: RULE_FIELDS,
  initial: {
    enabled: true,
    priority: 50,
    real_name_check_interval: 3600,
    card_data_check_interval: 3600,
    package_check_interval: 3600,
  },
  preview: (form) => <Preview rule={fromForm(form)} />,
  submit: (form) => api.POST("/configs", { body: fromForm(form) }),
});

export default function Configs() {
  const forecast = useQuery("get", "/forecast", {}, FORECAST_PACE).data;
  const matched = (id: number) => forecast?.configs.find((config) => config.id === id)?.cards;
  const unmatched = !!forecast?.unmatched_cards && cardCount(forecast.unmatched_cards);
  return (
    <Page
      title={t("Polling configs", "轮询配置")}
      about={t(
        "A card follows the first enabled config whose conditions it meets.",
        "每张卡按优先级匹配第一条符合条件的配置。",
      )}
      actions={<Actions of={[CREATE]} />}
    >
      {unmatched && (
        <Notice tone="warn">
          {t(`Not polled, since no config matches: ${unmatched}.`, `有 ${unmatched}未匹配任何配置，不会被轮询。`)}
        </Notice>
      )}
      <Panel flush>
        <List
          source={["configs"]}
          load={() => api.GET("/configs")}
          rowKey={(config) => config.id}
          columns={[
            [WORDS.name, ({ name, enabled }) => <Named name={localName(name)} enabled={enabled} />, "prose"],
            [PRIORITY, (config) => config.priority],
            [t("Conditions", "匹配条件"), (config) => <Tags tags={conditionsOf(config)} />],
            [TASK_TYPES.realname, (config) => intervalsOf(config).realname],
            [TASK_TYPES.carddata, (config) => intervalsOf(config).carddata],
            [TASK_TYPES.package, (config) => intervalsOf(config).package],
            [
              t("Cards", "匹配卡数"),
              ({ id }) => <Link to={`/cards?matched_config_id=${id}`}>{count(matched(id))}</Link>,
              "number",
            ],
          ]}
          actions={configActions}
          empty={t("There is no config, so no card is polled.", "暂无配置，所有卡片都不会被轮询。")}
        />
      </Panel>
      <Capacity />
    </Page>
  );
}

function configActions({ id, ...rule }: Schema["PollingConfig"]) {
  const params = { path: { id } };
  return [
    asking<Rule>({
      label: WORDS.edit,
      role: "admin",
      title: localName(rule.name),
      confirm: WORDS.save,
      fields: RULE_FIELDS,
      initial: toForm(rule),
      preview: (form) => <Preview id={id} rule={fromForm(form)} />,
      submit: (form) => api.PUT("/configs/{id}", { params, body: fromForm(form) }),
    }),
    deleting(
      localName(rule.name),
      "admin",
      t(
        "Its cards follow the next config that matches, or are no longer polled.",
        "其下的卡将改用下一条匹配的配置；若无匹配则停止轮询。",
      ),
      () => api.DELETE("/configs/{id}", { params }),
    ),
  ];
}
