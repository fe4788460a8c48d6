import { Link } from "react-router";
import { api, type QueryOf, type Schema } from "../../api/client";
import { AccountChoice } from "../../api/names";
import { bytes, cardCount } from "../../lib/format";
import { t } from "../../lib/language";
import { WORDS } from "../../lib/words";
import { type Action, Actions, asking, deleting } from "../../ui/Actions";
import { exporting } from "../../ui/download";
import { type Conditions, Filters, useFilter } from "../../ui/Filters";
import type { Field } from "../../ui/FormDialog";
import { IccidsInput } from "../../ui/inputs";
import { List } from "../../ui/List";
import { Page, Panel } from "../../ui/Page";
import { sellPackage } from "./forms";
import { Allowance } from "./PackageList";

const CONDITIONS: Conditions<QueryOf<"list_pools">> = { name: { label: WORDS.name } };

const SETTINGS: Field<Schema["PoolSettings"]>[] = [
  { name: "name", label: WORDS.name, required: true },
  {
    name: "account",
    label: t("Billing cycle of", "账期跟随的通道"),
    help: t("Monthly packages renew on this account's cycle day.", "按月套餐在该通道的账期起始日重置。"),
    input: <AccountChoice />,
  },
];

export default function Pools() {
  const { filter, noMatch } = useFilter(CONDITIONS);
  const create = asking({
    label: t("New pool", "新建流量池"),
    role: "operator",
    primary: true,
    confirm: WORDS.create,
    fields: SETTINGS,
    submit: (body) => api.POST("/pools", { body }),
  });
  return (
    <Page
      title={t("Pools", "流量池")}
      about={t("Cards that share their packages.", "池内的卡共享套餐流量。")}
      actions={<Actions of={[exporting("/pools/export", filter), create]} />}
    >
      <Panel flush>
        <Filters conditions={CONDITIONS} />
        <List
          source={["pools", filter]}
          load={(paging) => api.GET("/pools", { params: { query: { ...filter, ...paging } } })}
          rowKey={(pool) => pool.id}
          columns={[
            [WORDS.name, (pool) => pool.name, "prose"],
            [t("Members", "成员"), (pool) => <Link to={`/cards?pool_id=${pool.id}`}>{cardCount(pool.members)}</Link>],
            [WORDS.used, (pool) => <Allowance used={pool.used_bytes} of={pool.allowance_bytes} />],
            [WORDS.remaining, (pool) => bytes(pool.remaining_bytes), "number"],
            [WORDS.account, (pool) => pool.account],
            [
              t("Packages", "套餐"),
              ({ name }) => <Link to={`/packages?${new URLSearchParams({ pool: name })}`}>{t("Show", "查看")}</Link>,
            ],
          ]}
          actions={poolActions}
          empty={noMatch ?? t("No pools yet.", "暂无流量池。")}
        />
      </Panel>
    </Page>
  );
}

function poolActions(pool: Schema["PoolView"]): Action[] {
  const params = { path: { id: pool.id } };
  const members = (label: string, path: "/pools/{id}/members" | "/pools/{id}/members/remove") =>
    asking<Schema["Members"]>({
      label,
      role: "operator",
      about: pool.name,
      fields: [{ name: "iccids", label: "ICCID", input: <IccidsInput />, required: true }],
      preview: ({ iccids }) => iccids && <div className="muted">{cardCount(iccids.length)}</div>,
      submit: (body) => api.POST(path, { params, body }),
    });
  return [
    sellPackage(t("Top up", "充值"), { pool: pool.name }),
    members(t("Add cards", "添加卡片"), "/pools/{id}/members"),
    members(t("Remove cards", "移出卡片"), "/pools/{id}/members/remove"),
    asking({
      label: WORDS.edit,
      role: "operator",
      confirm: WORDS.save,
      fields: SETTINGS,
      initial: pool,
      submit: (_, body) => api.PATCH("/pools/{id}", { params, body }),
    }),
    deleting(
      pool.name,
      "operator",
      t("The pool must be empty. Its packages go with it.", "须先移出全部卡片；池内套餐将一并删除。"),
      () => api.DELETE("/pools/{id}", { params }),
    ),
  ];
}
