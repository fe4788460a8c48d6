//! What an administrator asks to be told about.

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr};
use utoipa::ToSchema;

use super::{Measure, Unit};
use crate::{AccountName, ReceiverId, TaskType};

const LONGEST_SECONDS: u32 = 30 * 86_400;
const SHORTEST_REPEAT_SECONDS: u32 = 60;

crate::id_type!(AlertRuleId);

#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct AlertRule {
    pub id: AlertRuleId,
    #[serde(flatten)]
    pub terms: AlertTerms,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AlertTerms {
    pub name: String,
    #[serde(default = "crate::yes")]
    pub enabled: bool,
    pub measure: Measure,
    /// In the measure's unit. Left out for a measure that has none.
    pub threshold: Option<f64>,
    /// How long the threshold must be passed. A digest waits for a lull of this length.
    #[serde(default)]
    pub for_seconds: u32,
    /// The time between reminders, or the least time between digests. Null for no reminders.
    pub repeat_seconds: Option<u32>,
    #[serde(default)]
    pub severity: Severity,
    /// Null for every task type, each judged by itself.
    pub task_type: Option<TaskType>,
    /// Null for every account, each judged by itself.
    pub account: Option<AccountName>,
    /// The channels to tell. Null for all of them.
    pub channels: Option<Vec<ReceiverId>>,
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    EnumString,
    IntoStaticStr,
    Serialize,
    Deserialize,
    ToSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[schema(as = AlertSeverity)]
pub enum Severity {
    Info,
    #[default]
    Warning,
    Critical,
}

impl AlertTerms {
    /// Refuses a rule that could never fire, or never stop. The message names the field.
    pub fn validate(&self) -> Result<(), String> {
        let (measure, info) = (self.measure, self.measure.info());
        let is_share = info.unit == Some(Unit::Percent) && measure != Measure::Demand;
        let highest = if is_share { 100.0 } else { 1e12 };
        let repeats = SHORTEST_REPEAT_SECONDS..=LONGEST_SECONDS;
        let fits = |threshold| threshold > 0.0 && threshold <= highest;
        Err(if info.unit.is_none() && self.threshold.is_some() {
            format!("{measure} takes no threshold")
        } else if info.unit.is_some() && !self.threshold.is_some_and(fits) {
            format!("{measure} needs a threshold above 0 and up to {highest}")
        } else if self.task_type.is_some() && !info.by_task_type {
            format!("{measure} is not measured by task_type")
        } else if self.account.is_some() && !info.by_account {
            format!("{measure} is not measured by account")
        } else if self.for_seconds > LONGEST_SECONDS {
            format!("for_seconds is at most {LONGEST_SECONDS}")
        } else if self.repeat_seconds.is_some_and(|seconds| !repeats.contains(&seconds)) {
            format!("repeat_seconds must be {SHORTEST_REPEAT_SECONDS} to {LONGEST_SECONDS}")
        } else {
            return Ok(());
        })
    }

    pub fn tells(&self, channel: ReceiverId) -> bool {
        self.channels.as_ref().is_none_or(|channels| channels.contains(&channel))
    }

    /// Whether the alerts of a rule with the terms `before` still stand under these.
    pub fn continues(&self, before: &Self) -> bool {
        self.enabled
            && (self.measure, self.task_type) == (before.measure, before.task_type)
            && self.account == before.account
    }

    /// A measure without a threshold is 1 while its condition holds.
    pub(super) fn is_passed_by(&self, value: f64) -> bool {
        let threshold = self.threshold.unwrap_or(1.0);
        if self.measure.info().fires_below { value < threshold } else { value >= threshold }
    }

    pub(super) fn wait(&self) -> TimeDelta {
        TimeDelta::seconds(self.for_seconds.into())
    }

    pub(super) fn repeat(&self) -> Option<TimeDelta> {
        self.repeat_seconds.map(|seconds| TimeDelta::seconds(seconds.into()))
    }
}
