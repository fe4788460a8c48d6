import { api, bodyOf, type Schema } from "../api/client";
import { dateTime } from "../lib/format";
import { t } from "../lib/language";
import { ROLES, type Terms } from "../lib/terms";
import { WORDS } from "../lib/words";
import { Actions, asking } from "../ui/Actions";
import { Choice } from "../ui/inputs";
import { List } from "../ui/List";
import { Page, Panel } from "../ui/Page";
import { Secret } from "../ui/Secret";
import { Noted } from "../ui/values";

const POWERS = {
  viewer: t("Reads, and changes nothing.", "只能查看，不能修改。"),
  operator: t("Changes cards and packages, stops and resumes.", "可管理卡片和套餐，执行停复机。"),
  admin: t("Also changes limits, configs, alerts and tokens.", "另可修改并发、轮询配置、告警和令牌。"),
} satisfies Terms<Schema["Role"]>;

const CREATE = asking<Schema["NewToken"]>({
  label: t("New token", "新建令牌"),
  role: "admin",
  primary: true,
  confirm: WORDS.create,
  fields: [
    {
      name: "name",
      label: WORDS.name,
      help: t("The audit log shows it.", "将作为操作人记入审计日志。"),
      required: true,
    },
    { name: "role", label: t("Role", "角色"), input: <Choice of={ROLES} />, required: true },
  ],
  initial: { role: "viewer" },
  preview: ({ role }) => role && <div className="muted">{POWERS[role]}</div>,
  submit: async (body) => <Secret>{(await bodyOf(api.POST("/tokens", { body }))).token}</Secret>,
});

export default function Tokens() {
  return (
    <Page
      title={t("Tokens", "访问令牌")}
      about={t("Give each person and each program a token of their own.", "建议为每位同事、每个对接系统单独创建令牌。")}
      actions={<Actions of={[CREATE]} />}
    >
      <Panel flush>
        <List
          source={["tokens"]}
          load={() => api.GET("/tokens")}
          rowKey={(token) => token.name}
          columns={[
            [WORDS.name, (token) => token.name, "prose"],
            [t("Role", "角色"), ({ role }) => <Noted note={POWERS[role]}>{ROLES[role]}</Noted>],
            [WORDS.created, (token) => dateTime(token.created_at)],
          ]}
          actions={({ name }) => [
            asking({
              label: t("Revoke", "吊销"),
              role: "admin",
              danger: true,
              title: t(`Revoke ${name}?`, `吊销“${name}”？`),
              about: t("Whoever uses it is locked out at once.", "吊销后立即失效，且无法恢复。"),
              submit: () => api.DELETE("/tokens/{name}", { params: { path: { name } } }),
            }),
          ]}
          empty={t("No tokens, apart from the one in the config file.", "除配置文件中的令牌外，暂无其他令牌。")}
        />
      </Panel>
    </Page>
  );
}
