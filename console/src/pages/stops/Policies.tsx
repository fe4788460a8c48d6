import { api, type Schema } from "../../api/client";
import { AccountChoice } from "../../api/names";
import { bytes, count, NONE } from "../../lib/format";
import { t } from "../../lib/language";
import { ENFORCEMENT, type Terms, YES_OR_NO } from "../../lib/terms";
import { WORDS } from "../../lib/words";
import { asking, deleting } from "../../ui/Actions";
import type { Field } from "../../ui/FormDialog";
import { Choice, SizeInput, WholeNumber } from "../../ui/inputs";
import { List } from "../../ui/List";
import { Panel } from "../../ui/Page";
import { Noted, Status } from "../../ui/values";

type Values = Schema["Policy"] & { scope: Schema["PolicyScope"]; account: string; tag: string };

const SCOPES = { account: WORDS.account, tag: WORDS.tag } satisfies Terms<Schema["PolicyScope"]>;
const INHERITED = { allowClear: true, placeholder: t("Default", "默认") };
const LABELS = {
  enforcement: t("Mode", "执行方式"),
  withoutPackage: t("Stop usage without a package", "无套餐用网即停机"),
  testAllowance: t("Test allowance", "测试流量"),
  unverified: t("Stop when real-name is lost", "实名失效即停机"),
  budget: t("Brake budget an hour", "每小时停机限额"),
};

const RULES: Field<Values>[] = [
  { name: "enforcement", label: LABELS.enforcement, input: <Choice of={ENFORCEMENT} {...INHERITED} />, half: true },
  { name: "stop_unverified", label: LABELS.unverified, input: <Choice of={YES_OR_NO} {...INHERITED} />, half: true },
  {
    name: "stop_without_package",
    label: LABELS.withoutPackage,
    input: <Choice of={YES_OR_NO} {...INHERITED} />,
    half: true,
  },
  { name: "test_allowance_bytes", label: LABELS.testAllowance, input: <SizeInput />, half: true },
  {
    name: "brake_budget",
    label: LABELS.budget,
    input: <WholeNumber min={0} />,
    when: ({ scope }) => scope === "account",
  },
];

export function Policies() {
  const create = asking<Values>({
    label: t("New policy", "新建策略"),
    role: "admin",
    confirm: WORDS.save,
    fields: [
      { name: "scope", label: t("Applies to", "适用范围"), input: <Choice of={SCOPES} />, required: true, half: true },
      {
        name: "account",
        label: WORDS.account,
        input: <AccountChoice />,
        required: true,
        half: true,
        when: ({ scope }) => scope === "account",
      },
      { name: "tag", label: WORDS.tag, required: true, half: true, when: ({ scope }) => scope === "tag" },
      ...RULES,
    ],
    initial: { scope: "account" },
    submit: ({ scope, account, tag, ...body }) =>
      api.PUT("/policies/{scope}/{name}", { params: { path: { scope, name: account ?? tag } }, body }),
  });
  const flag = (value?: boolean | null) => (value == null ? NONE : YES_OR_NO[`${value}`]);
  return (
    <Panel
      flush
      title={t("Policies", "停机策略")}
      about={t(
        "Observe before you enforce, or stop for more reasons, by account or by tag.",
        "可按通道或标签设置：先观察再执行，或启用更多停机条件。",
      )}
      actions={[create]}
    >
      <List
        source={["policies"]}
        load={() => api.GET("/policies")}
        rowKey={({ scope, name }) => `${scope} ${name}`}
        columns={[
          [t("Applies to", "适用范围"), ({ scope, name }) => <Noted note={SCOPES[scope]}>{name}</Noted>],
          [
            LABELS.enforcement,
            ({ policy }) => (policy.enforcement ? <Status of={ENFORCEMENT} value={policy.enforcement} /> : NONE),
          ],
          [LABELS.withoutPackage, ({ policy }) => flag(policy.stop_without_package)],
          [LABELS.testAllowance, ({ policy }) => bytes(policy.test_allowance_bytes)],
          [LABELS.unverified, ({ policy }) => flag(policy.stop_unverified)],
          [LABELS.budget, ({ policy }) => count(policy.brake_budget), "number"],
        ]}
        actions={policyActions}
        empty={t("No policies. The config file's settings apply.", "暂无策略，按配置文件中的设置执行。")}
      />
    </Panel>
  );
}

function policyActions({ scope, name, policy }: Schema["PolicyView"]) {
  const params = { path: { scope, name } };
  return [
    asking<Values>({
      label: WORDS.edit,
      role: "admin",
      title: name,
      confirm: WORDS.save,
      fields: RULES,
      initial: { ...policy, scope },
      submit: (body) => api.PUT("/policies/{scope}/{name}", { params, body }),
    }),
    deleting(
      name,
      "admin",
      t(
        "Its cards are judged again, and those that were only observed may be stopped.",
        "相关卡片将重新判定，原先仅观察的卡可能被停机。",
      ),
      () => api.DELETE("/policies/{scope}/{name}", { params }),
    ),
  ];
}
