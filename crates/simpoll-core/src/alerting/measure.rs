//! What a rule can watch.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};
use utoipa::ToSchema;

use crate::EventKind;

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Display,
    EnumString,
    IntoStaticStr,
    VariantArray,
    Serialize,
    Deserialize,
    ToSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[schema(as = AlertMeasure)]
pub enum Measure {
    /// The share of the last minute's checks that failed.
    FailureRate,
    /// How long the card that has waited longest is overdue.
    Lag,
    /// Cards that are due.
    Backlog,
    /// The 95th percentile of the last minute's calls.
    Latency,
    /// The share of cards checked within their interval.
    Freshness,
    /// The share of a task type's slots that are taken.
    Saturation,
    /// The calls that the configs demand, as a share of what the limits allow.
    Demand,
    AccountDown,
    RedisDown,
    /// Stops and resumes that have failed again and again.
    StuckCommands,
    /// Stops that the brake holds.
    HeldStops,
    /// Channels and subscriptions whose last delivery failed.
    FailingReceivers,
    /// Packages that cross one of their own thresholds, at the rule's percentage or above.
    PackageThreshold,
    PackageExpiring,
    /// Cards found live at the carrier while they are meant to be stopped.
    FoundLive,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = AlertUnit)]
pub enum Unit {
    Percent,
    Seconds,
    Milliseconds,
    Count,
}

#[derive(Clone, Copy, Debug, Serialize, ToSchema)]
#[schema(as = AlertMeasureInfo)]
pub struct MeasureInfo {
    pub measure: Measure,
    /// Of the threshold. Null if the measure takes none.
    #[schema(required)]
    pub unit: Option<Unit>,
    /// Whether a rule fires below its threshold, instead of at or above it.
    pub fires_below: bool,
    /// Whether a rule can be narrowed to a task type.
    pub by_task_type: bool,
    pub by_account: bool,
    /// Whether it gathers events into digests, instead of firing and resolving.
    pub digest: bool,
}

impl Measure {
    pub fn all() -> impl Iterator<Item = Self> {
        Self::VARIANTS.iter().copied()
    }

    pub fn info(self) -> MeasureInfo {
        let (unit, by_task_type, by_account) = match self {
            Self::FailureRate | Self::Freshness | Self::Demand => (Some(Unit::Percent), true, true),
            Self::Lag => (Some(Unit::Seconds), true, true),
            Self::Backlog => (Some(Unit::Count), true, true),
            Self::Latency => (Some(Unit::Milliseconds), true, true),
            Self::Saturation => (Some(Unit::Percent), true, false),
            Self::AccountDown => (None, false, true),
            Self::StuckCommands | Self::HeldStops => (Some(Unit::Count), false, true),
            Self::FailingReceivers => (Some(Unit::Count), false, false),
            Self::PackageThreshold => (Some(Unit::Percent), false, false),
            Self::RedisDown | Self::PackageExpiring | Self::FoundLive => (None, false, false),
        };
        let (fires_below, digest) = (self == Self::Freshness, self.event_kind().is_some());
        MeasureInfo { measure: self, unit, fires_below, by_task_type, by_account, digest }
    }

    /// The events that a digest gathers.
    pub fn event_kind(self) -> Option<EventKind> {
        match self {
            Self::PackageThreshold => Some(EventKind::ThresholdCrossed),
            Self::PackageExpiring => Some(EventKind::PackageExpiring),
            Self::FoundLive => Some(EventKind::FoundLive),
            _ => None,
        }
    }
}
