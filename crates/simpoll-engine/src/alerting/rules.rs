//! What users do with alert rules, alerts and silences.

use chrono::{SubsecRound, TimeDelta};
use serde_json::json;
use simpoll_core::{
    Alert, AlertRule, AlertRuleId, AlertTerms, Caller, Silence, SilenceId, SilenceTerms,
};
use simpoll_store::{AlertFilter, Db, Purpose};

use crate::{
    Engine, Error, Page, Paging, Result,
    ops::{check_length, check_name},
};

const MOST_RULES: usize = 200;
const MOST_SILENCES: usize = 1000;
const FURTHEST_SILENCE: TimeDelta = TimeDelta::days(366);

impl Engine {
    /// The newest first.
    pub async fn alerts(&self, filter: &AlertFilter, paging: &Paging) -> Result<Page<Alert>> {
        let (limit, before) = (paging.limit()?, paging.before()?);
        let alerts = self.store.read().await?.alerts(filter, before, limit + 1).await?;
        Ok(Page::cut(alerts, limit, |alert| alert.id.0))
    }

    pub async fn alert_rules(&self) -> Result<Vec<AlertRule>> {
        Ok(self.store.read().await?.alert_rules().await?)
    }

    pub async fn alert_rule(&self, id: AlertRuleId) -> Result<AlertRule> {
        find_rule(&mut self.store.read().await?, id).await
    }

    pub async fn create_alert_rule(&self, caller: &Caller, terms: AlertTerms) -> Result<AlertRule> {
        let mut db = self.begin_alerting_change().await?;
        self.check_alert_terms(&mut db, &terms).await?;
        if db.alert_rules().await?.len() >= MOST_RULES {
            return Err(Error::Invalid(format!("there can be at most {MOST_RULES} alert rules")));
        }
        let rule = db.insert_alert_rule(terms).await?;
        self.audit(&mut db, caller, "alert_rule.create", rule.id, json!({ "after": rule })).await?;
        db.commit().await?;
        Ok(rule)
    }

    pub async fn replace_alert_rule(&self, caller: &Caller, rule: AlertRule) -> Result<AlertRule> {
        let mut db = self.begin_alerting_change().await?;
        let before = find_rule(&mut db, rule.id).await?;
        self.check_alert_terms(&mut db, &rule.terms).await?;
        if !rule.terms.continues(&before.terms) {
            self.end_alerts(&mut db, rule.id).await?;
        }
        db.update_alert_rule(&rule).await?;
        let detail = json!({ "before": before, "after": rule });
        self.audit(&mut db, caller, "alert_rule.update", rule.id, detail).await?;
        db.commit().await?;
        Ok(rule)
    }

    pub async fn delete_alert_rule(&self, caller: &Caller, id: AlertRuleId) -> Result<()> {
        let mut db = self.begin_alerting_change().await?;
        let detail = json!({ "before": find_rule(&mut db, id).await? });
        self.end_alerts(&mut db, id).await?;
        db.delete_alert_rule(id).await?;
        self.audit(&mut db, caller, "alert_rule.delete", id, detail).await?;
        Ok(db.commit().await?)
    }

    /// The newest first.
    pub async fn silences(&self, paging: &Paging) -> Result<Page<Silence>> {
        let (limit, before) = (paging.limit()?, paging.before()?);
        let silences = self.store.read().await?.silences(before, limit + 1).await?;
        Ok(Page::cut(silences, limit, |silence| silence.id.0))
    }

    pub async fn create_silence(
        &self,
        caller: &Caller,
        mut terms: SilenceTerms,
    ) -> Result<Silence> {
        let now = self.now();
        let starts_at = terms.starts_at.unwrap_or(now).max(now).trunc_subsecs(3);
        (terms.starts_at, terms.ends_at) = (Some(starts_at), terms.ends_at.trunc_subsecs(3));
        if terms.ends_at <= starts_at || terms.ends_at > now + FURTHEST_SILENCE {
            let problem = "ends_at must be in the future, after starts_at, and within a year";
            return Err(Error::Invalid(problem.into()));
        }
        check_length("reason", Some(&terms.reason), 1000)?;
        terms.account.iter().try_for_each(|account| self.check_account(account))?;
        let mut db = self.begin_alerting_change().await?;
        if let Some(id) = terms.rule_id
            && db.alert_rule(id).await?.is_none()
        {
            return Err(Error::Invalid(format!("rule_id: there is no alert rule {id}")));
        }
        if db.silences_ending_after(now).await?.len() >= MOST_SILENCES {
            return Err(Error::Invalid(format!("there can be at most {MOST_SILENCES} silences")));
        }
        let (id, operator) = (SilenceId::default(), caller.name.clone());
        let silence = db.insert_silence(Silence { id, operator, terms }).await?;
        let detail = json!({ "after": silence });
        self.audit(&mut db, caller, "silence.create", silence.id, detail).await?;
        db.commit().await?;
        Ok(silence)
    }

    pub async fn end_silence(&self, caller: &Caller, id: SilenceId) -> Result<()> {
        let mut db = self.begin_alerting_change().await?;
        if !db.end_silence(id, self.now()).await? {
            return Err(Error::NotFound("silence"));
        }
        self.audit(&mut db, caller, "silence.end", id, json!({})).await?;
        Ok(db.commit().await?)
    }

    pub(crate) async fn begin_alerting_change(&self) -> Result<Db> {
        let mut db = self.store.begin().await?;
        db.lock_alerting().await?;
        Ok(db)
    }

    async fn check_alert_terms(&self, db: &mut Db, terms: &AlertTerms) -> Result<()> {
        check_name(&terms.name)?;
        terms.validate().map_err(Error::Invalid)?;
        terms.account.iter().try_for_each(|account| self.check_account(account))?;
        let mut unnamed = db.receivers(Purpose::Channel).await?;
        for id in terms.channels.iter().flatten() {
            let unknown = || Error::Invalid(format!("channels: {id} is unknown, or there twice"));
            unnamed.remove(unnamed.iter().position(|it| it.id == *id).ok_or_else(unknown)?);
        }
        Ok(())
    }

    /// Nobody is told, since nothing has got better.
    async fn end_alerts(&self, db: &mut Db, rule: AlertRuleId) -> Result<()> {
        for mut alert in db.open_alerts().await?.into_iter().filter(|it| it.rule_id == rule) {
            alert.end(self.now());
            db.save_alert(&mut alert).await?;
        }
        Ok(())
    }
}

async fn find_rule(db: &mut Db, id: AlertRuleId) -> Result<AlertRule> {
    db.alert_rule(id).await?.ok_or(Error::NotFound("alert rule"))
}
