//! The measures over time, for charts.

use chrono::{DateTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};
use simpoll_core::{AccountName, Lane, Measures, TaskType, Time};
use simpoll_store::HistoryStep;
use utoipa::{IntoParams, ToSchema};

use super::record::{last_beat, round_down};
use crate::{Engine, Result};

#[derive(Debug, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct HistoryQuery {
    /// An hour, unless given.
    #[param(inline)]
    pub span: Option<Span>,
    pub task_type: Option<TaskType>,
    pub account: Option<AccountName>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, ToSchema, strum::VariantArray)]
#[serde(rename_all = "snake_case")]
pub enum Span {
    #[default]
    Hour,
    Day,
    /// 30 days.
    Month,
}

#[derive(Debug, Serialize, ToSchema)]
#[schema(as = StatsHistory)]
pub struct History {
    pub step_seconds: u32,
    /// The oldest first. A step in which no worker ran is left out.
    pub points: Vec<Point>,
}

/// Queue figures are averages over the step, and the lag is its longest.
#[derive(Debug, Serialize, ToSchema)]
#[schema(as = StatsPoint)]
pub struct Point {
    /// The start of the step.
    pub at: DateTime<Utc>,
    #[serde(flatten)]
    pub measures: Measures,
}

impl Engine {
    pub async fn stats_history(&self, query: &HistoryQuery) -> Result<History> {
        let (span, now) = (query.span.unwrap_or_default(), self.now());
        let step_seconds = span.step_seconds();
        let steps = self.store.read().await?.history(step_seconds, now - span.length()).await?;
        let wanted = |lane: &Lane| {
            query.task_type.is_none_or(|wanted| wanted == lane.job.task_type())
                && query.account.as_ref().is_none_or(|wanted| *wanted == lane.account)
        };
        let point = |HistoryStep { starts_at, since, activities, .. }| {
            let period = last_beat(now).min(starts_at + span.step()) - since;
            let measures = activities.measure(period.to_std().unwrap_or_default(), wanted);
            Point { at: starts_at, measures }
        };
        Ok(History { step_seconds, points: steps.into_iter().map(point).collect() })
    }
}

impl Span {
    pub(super) fn length(self) -> TimeDelta {
        match self {
            Self::Hour => TimeDelta::hours(1),
            Self::Day => TimeDelta::days(1),
            Self::Month => TimeDelta::days(30),
        }
    }

    pub(super) fn step_seconds(self) -> u32 {
        match self {
            Self::Hour => 10,
            Self::Day => 5 * 60,
            Self::Month => 2 * 3600,
        }
    }

    pub(super) fn step(self) -> TimeDelta {
        TimeDelta::seconds(self.step_seconds().into())
    }

    /// The start of the step that `time` lies in.
    pub(super) fn step_at(self, time: Time) -> Time {
        round_down(time, self.step())
    }
}
