import { api, type QueryOf, type Schema } from "../../api/client";
import { count, list, NONE } from "../../lib/format";
import { t } from "../../lib/language";
import { localName } from "../../lib/shipped";
import { WORDS } from "../../lib/words";
import { Actions } from "../../ui/Actions";
import { exporting } from "../../ui/download";
import { type Conditions, Filters, useFilter } from "../../ui/Filters";
import { List } from "../../ui/List";
import { Page, PageTabs, Panel } from "../../ui/Page";
import { Noted, Pill, Status, When } from "../../ui/values";
import { Channels } from "./Channels";
import { Rules } from "./Rules";
import { silence, Silences } from "./Silences";
import { ALERT_STATES, RULE, SEVERITIES, SEVERITY, subjectOf, UNITS, useMeasures, useRuleNames } from "./terms";

export default function Alerts() {
  return (
    <Page title={t("Alerts", "告警")}>
      <PageTabs
        tabs={{
          history: [t("Alerts", "告警记录"), <History />],
          rules: [t("Rules", "告警规则"), <Rules />],
          channels: [t("Channels", "通知方式"), <Channels />],
          silences: [t("Silences", "静默"), <Silences />],
        }}
      />
    </Page>
  );
}

function History() {
  const infoOf = useMeasures();
  const rules = useRuleNames();
  const conditions: Conditions<QueryOf<"list_alerts">> = {
    state: { label: WORDS.state, of: ALERT_STATES },
    rule_id: { label: RULE, of: rules, typed: true },
  };
  const { filter, noMatch } = useFilter(conditions);
  const valueOf = ({ measure, value }: Schema["Alert"]) => {
    const info = infoOf(measure);
    if (info?.digest) return count(value);
    return info?.unit ? UNITS[info.unit].format(value) : NONE;
  };
  return (
    <Panel flush>
      <Filters conditions={conditions}>
        <Actions of={[exporting("/alerts/export", filter)]} />
      </Filters>
      <List
        source={["alerts", filter]}
        load={(paging) => api.GET("/alerts", { params: { query: { ...filter, ...paging } } })}
        rowKey={(alert) => alert.id}
        columns={[
          [
            RULE,
            (alert) => (
              <Noted note={subjectOf(alert) || list(alert.examples.slice(0, 3))}>{localName(alert.rule_name)}</Noted>
            ),
            "prose",
          ],
          [
            WORDS.state,
            (alert) => (
              <span className="pills">
                <Status of={ALERT_STATES} value={alert.state} />
                {alert.silenced && <Pill>{t("Silenced", "已静默")}</Pill>}
              </span>
            ),
          ],
          [SEVERITY, (alert) => <Status of={SEVERITIES} value={alert.severity} />],
          [t("Value", "触发值"), valueOf, "number"],
          [t("Began", "开始时间"), (alert) => <When at={alert.started_at} />],
          [t("Ended", "结束时间"), (alert) => <When at={alert.ended_at} />],
        ]}
        actions={(alert) => [{ ...silence(t("Silence", "静默"), rules, alert), hidden: !!alert.ended_at }]}
        empty={noMatch ?? t("No alert has fired.", "暂无告警。")}
      />
    </Panel>
  );
}
