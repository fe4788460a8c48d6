import { Switch } from "antd";
import { api, bodyOf, type QueryOf, type Schema } from "../api/client";
import { count, dateTime, list, NONE } from "../lib/format";
import { t } from "../lib/language";
import { labelOf } from "../lib/terms";
import { WORDS } from "../lib/words";
import { Actions, asking } from "../ui/Actions";
import { Details } from "../ui/Details";
import { exporting } from "../ui/download";
import { type Conditions, Filters, useFilter } from "../ui/Filters";
import type { Field } from "../ui/FormDialog";
import { Choice } from "../ui/inputs";
import { List } from "../ui/List";
import { Page, PageTabs, Panel } from "../ui/Page";
import { Secret } from "../ui/Secret";
import { CardLink, Named, Status } from "../ui/values";
import { Health, newSecret, receiverActions } from "./alerts/receivers";
import { EVENT_KINDS } from "./card/events";

type Terms = Schema["SubscriptionTerms"];

const EVENTS = t("Events", "事件类型");
const ALL = t("All", "全部");
const URL_FIELD = { name: "url", label: t("Address", "推送地址") } as const;

const FIELDS: Field<Terms>[] = [
  { name: "name", label: WORDS.name, required: true },
  { name: "kinds", label: EVENTS, input: <Choice of={EVENT_KINDS} mode="multiple" placeholder={ALL} /> },
  { name: "enabled", label: WORDS.enabled, input: <Switch /> },
];

const CREATE = asking<Terms>({
  label: t("New subscription", "新建订阅"),
  role: "admin",
  confirm: WORDS.create,
  about: t("Its signing secret is shown once it is made.", "创建后将显示用于验签的密钥。"),
  fields: FIELDS.toSpliced(1, 0, { ...URL_FIELD, required: true }),
  initial: { enabled: true, kinds: [] },
  async submit(terms) {
    const secret = newSecret();
    await api.POST("/events/subscriptions", { body: { ...terms, secret } });
    return <Secret>{secret}</Secret>;
  },
});

export default function Events() {
  return (
    <Page
      title={t("Events", "事件推送")}
      about={t(
        "What happens to cards, for your shop or back office.",
        "将实名、用尽、停复机等事件推送给商城或业务系统。",
      )}
    >
      <PageTabs
        tabs={{
          subscriptions: [t("Subscriptions", "订阅"), <Subscriptions />],
          feed: [t("Feed", "事件流水"), <Feed />],
        }}
      />
    </Page>
  );
}

function Subscriptions() {
  return (
    <Panel
      flush
      title={t("Subscriptions", "订阅")}
      about={t(
        "Each event is pushed at least once, signed as Standard Webhooks.",
        "每个事件至少推送一次，按 Standard Webhooks 规范签名。",
      )}
      actions={[CREATE]}
    >
      <List
        source={["subscriptions"]}
        load={() => api.GET("/events/subscriptions")}
        rowKey={(item) => item.id}
        columns={[
          [WORDS.name, (item) => <Named {...item} />, "prose"],
          [EVENTS, (item) => list(item.kinds.map((kind) => labelOf(EVENT_KINDS, kind))) || ALL, "prose"],
          [WORDS.state, (item) => <Health of={item} />, "prose"],
          [WORDS.backlog, (item) => count(item.pending + item.behind), "number"],
        ]}
        actions={(item) => receiverActions("/events/subscriptions/{id}", item, edit(item))}
        empty={t("Nobody has subscribed.", "暂无订阅。")}
      />
    </Panel>
  );
}

function edit(item: Schema["Subscription"]) {
  const help = t("Blank keeps the present one.", "留空表示不修改。");
  return asking<Terms>({
    label: WORDS.edit,
    role: "admin",
    title: item.name,
    confirm: WORDS.save,
    fields: [...FIELDS, { ...URL_FIELD, help }, { name: "secret", label: t("Signing secret", "签名密钥"), help }],
    initial: item,
    submit: (body) => api.PUT("/events/subscriptions/{id}", { params: { path: { id: item.id } }, body }),
  });
}

const CONDITIONS: Conditions<QueryOf<"list_events">> = { kinds: { label: EVENTS, of: EVENT_KINDS } };

function Feed() {
  const { filter, noMatch } = useFilter(CONDITIONS);
  // The feed has a cursor even at its end, where later events will be found.
  const load = async (paging: QueryOf<"list_events">) => {
    const page = await bodyOf(api.GET("/events", { params: { query: { ...filter, ...paging } } }));
    return { data: { items: page.items, next_cursor: page.has_more ? page.next_cursor : null } };
  };
  return (
    <Panel flush>
      <Filters conditions={CONDITIONS}>
        <span className="muted">{t("Oldest first, as subscribers get them", "按推送顺序，从早到晚排列")}</span>
        <Actions of={[exporting("/events/export", filter)]} />
      </Filters>
      <List
        source={["events", filter]}
        load={load}
        rowKey={(event) => event.id}
        columns={[
          [WORDS.time, (event) => dateTime(event.at)],
          [EVENTS, (event) => <Status of={EVENT_KINDS} value={event.kind} />],
          [WORDS.card, ({ iccid }) => (iccid ? <CardLink iccid={iccid} /> : NONE)],
          [WORDS.details, (event) => <Details of={event.detail} />, "prose"],
        ]}
        empty={noMatch ?? t("Nothing has happened yet.", "暂无事件。")}
      />
    </Panel>
  );
}
