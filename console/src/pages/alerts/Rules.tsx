import { InputNumber, Switch } from "antd";
import { api, type Schema, useQuery } from "../../api/client";
import { AccountChoice } from "../../api/names";
import { duration, every, NONE } from "../../lib/format";
import { t } from "../../lib/language";
import { localName } from "../../lib/shipped";
import { TASK_TYPES } from "../../lib/terms";
import { WORDS } from "../../lib/words";
import { asking, deleting } from "../../ui/Actions";
import type { Dialog, Field } from "../../ui/FormDialog";
import { Choice, DurationInput } from "../../ui/inputs";
import { List } from "../../ui/List";
import { Panel } from "../../ui/Page";
import { Named, Noted, Status } from "../../ui/values";
import { MEASURES, RULE, SEVERITIES, SEVERITY, subjectOf, UNITS, useMeasures } from "./terms";

type Terms = Schema["AlertTerms"];

const LASTING = t("Lasting", "持续时间");
const REMINDERS = t("Reminders", "重复提醒");

export function Rules() {
  const infoOf = useMeasures();
  const fields = useFields();
  const conditionOf = ({ measure, threshold }: Terms) => {
    const info = infoOf(measure);
    const limit =
      info?.unit && threshold != null ? ` ${info.fires_below ? "<" : "≥"} ${UNITS[info.unit].format(threshold)}` : "";
    return MEASURES[measure] + limit;
  };
  const create = asking<Terms>({
    label: t("New rule", "新建规则"),
    role: "admin",
    confirm: WORDS.create,
    fields,
    initial: { enabled: true, measure: "failure_rate", severity: "warning", for_seconds: 300 },
    submit: (terms) => api.POST("/alerts/rules", { body: complete(terms) }),
  });
  return (
    <Panel flush title={t("Rules", "告警规则")} actions={[create]}>
      <List
        source={["alert rules"]}
        load={() => api.GET("/alerts/rules")}
        rowKey={(rule) => rule.id}
        columns={[
          [RULE, (rule) => <Named name={localName(rule.name)} enabled={rule.enabled} />, "prose"],
          [t("Fires when", "触发条件"), (rule) => <Noted note={subjectOf(rule)}>{conditionOf(rule)}</Noted>],
          [LASTING, (rule) => duration(rule.for_seconds)],
          [REMINDERS, (rule) => (rule.repeat_seconds ? every(rule.repeat_seconds) : NONE)],
          [SEVERITY, (rule) => <Status of={SEVERITIES} value={rule.severity ?? "warning"} />],
        ]}
        actions={(rule) => ruleActions(rule, fields)}
        empty={t("There is no rule, so nothing raises an alert.", "暂无规则，不会产生任何告警。")}
      />
    </Panel>
  );
}

function ruleActions(rule: Schema["AlertRule"], fields: Dialog<Terms>["fields"]) {
  const params = { path: { id: rule.id } };
  return [
    asking<Terms>({
      label: WORDS.edit,
      role: "admin",
      title: localName(rule.name),
      confirm: WORDS.save,
      fields,
      initial: rule,
      submit: (terms) => api.PUT("/alerts/rules/{id}", { params, body: complete(terms) }),
    }),
    deleting(localName(rule.name), "admin", t("It raises no more alerts.", "删除后不再产生此类告警。"), () =>
      api.DELETE("/alerts/rules/{id}", { params }),
    ),
  ];
}

/** In the form, choosing no channel means all of them. */
function complete(terms: Terms): Terms {
  return { ...terms, channels: terms.channels?.length ? terms.channels : null };
}

function useFields(): Field<Terms>[] {
  const infoOf = useMeasures();
  const channels = useQuery("get", "/alerts/channels").data?.items ?? [];
  const each = { allowClear: true, placeholder: t("Each by itself", "全部，分别判断") };
  const thresholds = Object.entries(UNITS).map(([unit, { symbol }]): Field<Terms> => ({
    name: "threshold",
    label: t(`Threshold (${symbol})`, `阈值（${symbol}）`),
    input: <InputNumber className="wide" min={0} controls={false} />,
    required: true,
    half: true,
    when: ({ measure }) => infoOf(measure)?.unit === unit,
  }));
  return [
    { name: "name", label: WORDS.name, required: true, half: true },
    { name: "severity", label: SEVERITY, input: <Choice of={SEVERITIES} />, half: true },
    { name: "measure", label: t("Measure", "指标"), input: <Choice of={MEASURES} />, half: true },
    ...thresholds,
    { name: "for_seconds", label: LASTING, input: <DurationInput />, required: true, half: true },
    { name: "repeat_seconds", label: t("Remind every", "重复提醒间隔"), input: <DurationInput />, half: true },
    {
      name: "task_type",
      label: WORDS.taskType,
      input: <Choice of={TASK_TYPES} {...each} />,
      half: true,
      when: ({ measure }) => infoOf(measure)?.by_task_type,
    },
    {
      name: "account",
      label: WORDS.account,
      input: <AccountChoice {...each} />,
      half: true,
      when: ({ measure }) => infoOf(measure)?.by_account,
    },
    {
      name: "channels",
      label: t("Channels", "通知方式"),
      input: (
        <Choice
          of={Object.fromEntries(channels.map(({ id, name }) => [id, name]))}
          mode="multiple"
          placeholder={t("All", "全部")}
        />
      ),
      half: true,
    },
    { name: "enabled", label: WORDS.enabled, input: <Switch />, half: true },
  ];
}
