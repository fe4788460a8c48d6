//! What can happen to a card's packages and stops.

use chrono::{DateTime, Utc};
use serde::Serialize;

use crate::{Change, EventKind, Iccid, NetworkStatus, PackageEdit, PackageId, StopReason};

/// Serializes as the detail of an event.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(untagged)]
pub enum Happening {
    /// The carrier corrected its figure downwards.
    UsageTakenBack {
        bytes: i64,
        cycle_used_bytes: i64,
    },
    PackageCreated {
        package: PackageId,
        name: String,
        allowance_bytes: i64,
        opening_used_bytes: Option<i64>,
    },
    PackageStarted {
        package: PackageId,
    },
    PackageChanged {
        package: PackageId,
        changes: PackageEdit,
    },
    BalanceAdjusted {
        package: PackageId,
        bytes: i64,
        used_bytes: i64,
    },
    ThresholdCrossed {
        package: PackageId,
        percent: u8,
        used_bytes: i64,
        allowance_bytes: i64,
    },
    Exhausted {
        package: PackageId,
        allowance_bytes: i64,
    },
    /// The sizes are those of the period that ended.
    PackageRenewed {
        package: PackageId,
        used_bytes: i64,
        overage_bytes: i64,
    },
    PackageExpiring {
        package: PackageId,
        expires_at: DateTime<Utc>,
    },
    PackageExpired {
        package: PackageId,
    },
    PackageVoided {
        package: PackageId,
    },
    PackageDeleted {
        package: PackageId,
        name: String,
    },
    ReasonAdded {
        reason: StopReason,
        package: Option<PackageId>,
    },
    ReasonCleared {
        reason: StopReason,
    },
    StopAdopted {
        reasons: Vec<StopReason>,
    },
    PoolChanged {
        from: Option<String>,
        to: Option<String>,
    },
    /// It is on the timelines of both cards.
    CardReplaced {
        old: Iccid,
        new: Iccid,
    },
    ExemptionChanged {
        until: Option<DateTime<Utc>>,
    },
    CommandIssued {
        change: Change,
        reason: Option<StopReason>,
    },
    /// It would have been sent, if the card were not only observed.
    CommandObserved {
        change: Change,
        reason: Option<StopReason>,
    },
    CommandSent {
        change: Change,
    },
    CommandFailed {
        change: Change,
        error: String,
    },
    CommandRetried {
        change: Change,
    },
    CommandCancelled {
        change: Change,
    },
    CommandWithdrawn {
        change: Change,
    },
    CommandDropped {
        change: Change,
    },
    /// The carrier has confirmed our stop.
    Stopped {
        reasons: Vec<StopReason>,
    },
    Resumed,
    Activated,
    /// Somebody resumed the card at the carrier while it is meant to be stopped.
    FoundLive {
        reasons: Vec<StopReason>,
    },
    /// The status changed without a command of ours.
    NetworkStatusChanged {
        from: NetworkStatus,
        to: NetworkStatus,
    },
}

impl Happening {
    pub fn kind(&self) -> EventKind {
        match self {
            Self::UsageTakenBack { .. } => EventKind::UsageTakenBack,
            Self::PackageCreated { .. } => EventKind::PackageCreated,
            Self::PackageStarted { .. } => EventKind::PackageStarted,
            Self::PackageChanged { .. } => EventKind::PackageChanged,
            Self::BalanceAdjusted { .. } => EventKind::BalanceAdjusted,
            Self::ThresholdCrossed { .. } => EventKind::ThresholdCrossed,
            Self::Exhausted { .. } => EventKind::Exhausted,
            Self::PackageRenewed { .. } => EventKind::PackageRenewed,
            Self::PackageExpiring { .. } => EventKind::PackageExpiring,
            Self::PackageExpired { .. } => EventKind::PackageExpired,
            Self::PackageVoided { .. } => EventKind::PackageVoided,
            Self::PackageDeleted { .. } => EventKind::PackageDeleted,
            Self::ReasonAdded { .. } => EventKind::ReasonAdded,
            Self::ReasonCleared { .. } => EventKind::ReasonCleared,
            Self::StopAdopted { .. } => EventKind::StopAdopted,
            Self::PoolChanged { .. } => EventKind::PoolChanged,
            Self::CardReplaced { .. } => EventKind::CardReplaced,
            Self::ExemptionChanged { .. } => EventKind::ExemptionChanged,
            Self::CommandIssued { .. } => EventKind::CommandIssued,
            Self::CommandObserved { .. } => EventKind::CommandObserved,
            Self::CommandSent { .. } => EventKind::CommandSent,
            Self::CommandFailed { .. } => EventKind::CommandFailed,
            Self::CommandRetried { .. } => EventKind::CommandRetried,
            Self::CommandCancelled { .. } => EventKind::CommandCancelled,
            Self::CommandWithdrawn { .. } => EventKind::CommandWithdrawn,
            Self::CommandDropped { .. } => EventKind::CommandDropped,
            Self::Stopped { .. } => EventKind::Stopped,
            Self::Resumed => EventKind::Resumed,
            Self::Activated => EventKind::Activated,
            Self::FoundLive { .. } => EventKind::FoundLive,
            Self::NetworkStatusChanged { .. } => EventKind::NetworkStatusChanged,
        }
    }
}
