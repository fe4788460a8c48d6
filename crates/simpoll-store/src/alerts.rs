//! Alert rules, alerts and silences.

use serde::Deserialize;
use simpoll_core::{
    Alert, AlertId, AlertRule, AlertRuleId, AlertState, AlertSubject, AlertTerms, Measure,
    ReceiverId, Severity, Silence, SilenceId, SilenceTerms, Time,
};
use utoipa::IntoParams;

use crate::{
    Db, Result,
    sql::{Param, Table, and_equal},
};

#[derive(Debug, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct AlertFilter {
    pub state: Option<AlertState>,
    pub rule_id: Option<AlertRuleId>,
}

/// How far the rules have been applied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Alerting {
    pub measured_at: Option<Time>,
    pub after_event: i64,
}

id_fields!(AlertId, AlertRuleId, SilenceId);
name_fields!(AlertState, Measure, Severity);
json_fields!(Vec<ReceiverId>, Vec<String>);
record!(Alerting in "alerting" { measured_at, after_event });
record!(AlertTerms {
    name,
    enabled,
    measure,
    threshold,
    for_seconds,
    repeat_seconds,
    severity,
    task_type,
    account,
    channels,
});
record!(AlertRule in "alert_rules" { id, terms });
record!(AlertSubject { task_type, account });
record!(Alert in "alerts" {
    id, rule_id, rule_name, measure, severity, threshold, subject, state, value, examples, silenced,
    started_at, fired_at, notified_at, ended_at, grew_at,
});
record!(SilenceTerms { rule_id, task_type, account, starts_at, ends_at, reason });
record!(Silence in "alert_silences" { id, operator, terms });

impl Db {
    pub async fn alerting(&mut self) -> Result<Alerting> {
        self.one(&Alerting::select("WHERE id = 1"), &[]).await
    }

    /// Comes before any change of a rule, a channel, an alert or a silence.
    pub async fn lock_alerting(&mut self) -> Result<Alerting> {
        self.one(&Alerting::select("WHERE id = 1 FOR UPDATE"), &[]).await
    }

    pub async fn save_alerting(&mut self, alerting: Alerting) -> Result<()> {
        let sql = "UPDATE alerting SET measured_at = $1, after_event = $2 WHERE id = 1";
        self.execute(sql, &[&alerting.measured_at, &alerting.after_event]).await.map(drop)
    }

    pub async fn alert_rules(&mut self) -> Result<Vec<AlertRule>> {
        self.all(&AlertRule::select("ORDER BY id"), &[]).await
    }

    pub async fn alert_rule(&mut self, id: AlertRuleId) -> Result<Option<AlertRule>> {
        self.optional(&AlertRule::select("WHERE id = $1"), &[&id]).await
    }

    pub async fn insert_alert_rule(&mut self, terms: AlertTerms) -> Result<AlertRule> {
        let rule = AlertRule { id: AlertRuleId::default(), terms };
        Ok(AlertRule { id: self.insert(&rule).await?, ..rule })
    }

    pub async fn update_alert_rule(&mut self, rule: &AlertRule) -> Result<()> {
        self.update_rows(std::slice::from_ref(rule)).await.map(drop)
    }

    pub async fn delete_alert_rule(&mut self, id: AlertRuleId) -> Result<()> {
        self.execute("DELETE FROM alert_rules WHERE id = $1", &[&id]).await.map(drop)
    }

    /// The newest first.
    pub async fn alerts(
        &mut self,
        filter: &AlertFilter,
        before: i64,
        most: u32,
    ) -> Result<Vec<Alert>> {
        let AlertFilter { state, rule_id } = filter;
        let mut params: Vec<&dyn Param> = vec![&before, &most];
        let conditions = and_equal(&[("state", state), ("rule_id", rule_id)], &mut params);
        let clauses = format!("WHERE id < $1{conditions} ORDER BY id DESC LIMIT $2");
        self.all(&Alert::select(&clauses), &params).await
    }

    pub async fn open_alerts(&mut self) -> Result<Vec<Alert>> {
        self.all(&Alert::select("WHERE state IN ('pending', 'firing')"), &[]).await
    }

    pub async fn last_digest_at(&mut self, rule: AlertRuleId) -> Result<Option<Time>> {
        let sql = "SELECT ended_at FROM alerts WHERE rule_id = $1 AND state = 'reported'
            ORDER BY id DESC LIMIT 1";
        self.optional(sql, &[&rule]).await
    }

    /// Gives a new alert its id, and drops a false start.
    pub async fn save_alert(&mut self, alert: &mut Alert) -> Result<()> {
        if alert.is_false_start() {
            self.execute("DELETE FROM alerts WHERE id = $1", &[&alert.id]).await?;
        } else if alert.id == AlertId::default() {
            alert.id = self.insert(alert).await?;
        } else {
            self.update_rows(std::slice::from_ref(alert)).await?;
        }
        Ok(())
    }

    /// The newest first.
    pub async fn silences(&mut self, before: i64, most: u32) -> Result<Vec<Silence>> {
        let clauses = "WHERE id < $1 ORDER BY id DESC LIMIT $2";
        self.all(&Silence::select(clauses), &[&before, &most]).await
    }

    pub async fn silences_ending_after(&mut self, now: Time) -> Result<Vec<Silence>> {
        self.all(&Silence::select("WHERE ends_at > $1"), &[&now]).await
    }

    pub async fn insert_silence(&mut self, silence: Silence) -> Result<Silence> {
        Ok(Silence { id: self.insert(&silence).await?, ..silence })
    }

    /// Answers false if there is no such silence.
    pub async fn end_silence(&mut self, id: SilenceId, now: Time) -> Result<bool> {
        let sql = "UPDATE alert_silences
            SET ends_at = CASE WHEN ends_at > $2 THEN $2 ELSE ends_at END WHERE id = $1";
        Ok(self.execute(sql, &[&id, &now]).await? == 1)
    }
}
