import dayjs from "dayjs";
import { api, type Schema } from "../../api/client";
import { AccountChoice } from "../../api/names";
import { dateTime } from "../../lib/format";
import { t } from "../../lib/language";
import { TASK_TYPES, type Terms } from "../../lib/terms";
import { WORDS } from "../../lib/words";
import { asking } from "../../ui/Actions";
import { Choice, DurationInput, TimeInput } from "../../ui/inputs";
import { List } from "../../ui/List";
import { Panel } from "../../ui/Page";
import { Noted } from "../../ui/values";
import { RULE, subjectOf, useRuleNames } from "./terms";

type Values = Omit<Schema["SilenceTerms"], "ends_at"> & { seconds: number };

const ALL = { allowClear: true, placeholder: t("All", "全部") };
const STARTS = t("Starts", "开始时间");

export function Silences() {
  const rules = useRuleNames();
  return (
    <Panel
      flush
      title={t("Silences", "静默")}
      about={t("Silenced alerts are still recorded, but nobody is told.", "静默期间告警照常记录，但不发送通知。")}
      actions={[silence(t("New silence", "新建静默"), rules)]}
    >
      <List
        source={["silences"]}
        load={(query) => api.GET("/alerts/silences", { params: { query } })}
        rowKey={(item) => item.id}
        columns={[
          [
            RULE,
            (item) => (
              <Noted note={subjectOf(item)}>
                {item.rule_id ? (rules[item.rule_id] ?? `#${item.rule_id}`) : ALL.placeholder}
              </Noted>
            ),
            "prose",
          ],
          [STARTS, (item) => dateTime(item.starts_at)],
          [t("Ends", "结束时间"), (item) => dateTime(item.ends_at)],
          [WORDS.reason, (item) => <Noted note={item.operator}>{item.reason}</Noted>, "prose"],
        ]}
        actions={({ id, ends_at }) => [
          asking({
            label: t("End now", "提前结束"),
            role: "operator",
            hidden: dayjs().isAfter(ends_at),
            about: t("Alerts that still fire are sent.", "结束后，仍未恢复的告警将发送通知。"),
            submit: () => api.DELETE("/alerts/silences/{id}", { params: { path: { id } } }),
          }),
        ]}
        empty={t("Nothing is silenced.", "暂无静默。")}
      />
    </Panel>
  );
}

export function silence(label: string, rules: Terms, like?: Schema["Alert"]) {
  return asking<Values>({
    label,
    role: "operator",
    fields: [
      { name: "rule_id", label: RULE, input: <Choice of={rules} {...ALL} /> },
      { name: "account", label: WORDS.account, input: <AccountChoice {...ALL} />, half: true },
      { name: "task_type", label: WORDS.taskType, input: <Choice of={TASK_TYPES} {...ALL} />, half: true },
      { name: "seconds", label: t("For", "时长"), input: <DurationInput />, required: true, half: true },
      {
        name: "starts_at",
        label: t("From (blank is now)", "开始时间（留空为现在）"),
        input: <TimeInput />,
        half: true,
      },
      { name: "reason", label: WORDS.reason, required: true },
    ],
    initial: { ...like, seconds: 7200 },
    submit({ seconds, ...terms }) {
      const ends_at = dayjs(terms.starts_at ?? undefined)
        .add(seconds, "second")
        .toISOString();
      return api.POST("/alerts/silences", { body: { ...terms, ends_at } });
    },
  });
}
