//! What can happen to a card's packages and stops.

use chrono::{DateTime, Utc};
use serde::Serialize;
use utoipa::ToSchema;

use crate::{Change, NetworkStatus, PackageEdit, PackageId, StopReason};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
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
