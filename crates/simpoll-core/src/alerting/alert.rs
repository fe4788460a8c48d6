//! Alerts, and the silences that keep them from being sent.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr};
use utoipa::ToSchema;

use super::{AlertRule, AlertRuleId, Measure, Severity};
use crate::{AccountName, TaskType, Time};

crate::id_type!(AlertId);
crate::id_type!(SilenceId);

/// It repeats its rule's terms, so that history outlasts a change of the rule.
#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct Alert {
    pub id: AlertId,
    pub rule_id: AlertRuleId,
    pub rule_name: String,
    pub measure: Measure,
    pub severity: Severity,
    pub threshold: Option<f64>,
    #[serde(flatten)]
    pub subject: AlertSubject,
    pub state: AlertState,
    /// The last value that passed the threshold. For a digest, the number of events.
    pub value: f64,
    /// The first few cards and pools of a digest.
    pub examples: Vec<String>,
    /// Whether a silence covered it when it was last judged.
    pub silenced: bool,
    pub started_at: DateTime<Utc>,
    pub fired_at: Option<DateTime<Utc>>,
    /// When channels were last told.
    pub notified_at: Option<DateTime<Utc>>,
    pub ended_at: Option<DateTime<Utc>>,
    /// When a digest last grew.
    #[serde(skip)]
    pub grew_at: Option<Time>,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr, Serialize, Deserialize, ToSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum AlertState {
    /// It has not lasted long enough yet, or it is a digest that is still gathering.
    Pending,
    Firing,
    Resolved,
    /// A finished digest.
    Reported,
}

/// What was measured. A part is null where the measure has no such part.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, ToSchema)]
pub struct AlertSubject {
    pub task_type: Option<TaskType>,
    pub account: Option<AccountName>,
}

#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct Silence {
    pub id: SilenceId,
    /// The name of the token that made it.
    pub operator: String,
    #[serde(flatten)]
    pub terms: SilenceTerms,
}

/// It covers the alerts that meet all of `rule_id`, `task_type` and `account` that are given.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SilenceTerms {
    pub rule_id: Option<AlertRuleId>,
    pub task_type: Option<TaskType>,
    pub account: Option<AccountName>,
    /// Now, if left out.
    pub starts_at: Option<DateTime<Utc>>,
    pub ends_at: DateTime<Utc>,
    pub reason: String,
}

impl Alert {
    pub(super) fn pending(rule: &AlertRule, subject: AlertSubject, now: Time) -> Self {
        Self {
            id: AlertId::default(),
            rule_id: rule.id,
            rule_name: rule.terms.name.clone(),
            measure: rule.terms.measure,
            severity: rule.terms.severity,
            threshold: rule.terms.threshold,
            subject,
            state: AlertState::Pending,
            value: 0.0,
            examples: Vec::new(),
            silenced: false,
            started_at: now,
            fired_at: None,
            notified_at: None,
            ended_at: None,
            grew_at: None,
        }
    }

    pub fn end(&mut self, now: Time) {
        (self.state, self.ended_at) = (AlertState::Resolved, Some(now));
    }

    /// It ended without ever firing, and so leaves no history.
    pub fn is_false_start(&self) -> bool {
        self.ended_at.is_some() && self.fired_at.is_none()
    }

    /// Takes up any change of the rule and the silences.
    pub(super) fn follow(&mut self, rule: &AlertRule, silences: &[Silence], now: Time) {
        self.rule_name.clone_from(&rule.terms.name);
        (self.severity, self.threshold) = (rule.terms.severity, rule.terms.threshold);
        self.silenced = silences.iter().any(|silence| silence.terms.covers(self, now));
    }
}

impl AlertSubject {
    pub(super) fn is_within(
        &self,
        task_type: Option<TaskType>,
        account: Option<&AccountName>,
    ) -> bool {
        (task_type.is_none() || task_type == self.task_type)
            && (account.is_none() || account == self.account.as_ref())
    }
}

impl SilenceTerms {
    fn covers(&self, alert: &Alert, now: Time) -> bool {
        self.starts_at.is_none_or(|start| start <= now)
            && now < self.ends_at
            && self.rule_id.is_none_or(|rule| rule == alert.rule_id)
            && alert.subject.is_within(self.task_type, self.account.as_ref())
    }
}
