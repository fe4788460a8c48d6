//! A row of the outbox. A card has at most one, from the wish until the carrier confirms it.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};
use utoipa::ToSchema;

use super::StopReason;
use crate::{CardId, Change, NetworkStatus, Time};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema)]
pub struct Command {
    #[serde(skip)]
    pub card_id: CardId,
    pub change: Change,
    pub state: CommandState,
    /// The first of the reasons that a stop is for, or that a resume follows the end of.
    pub reason: Option<StopReason>,
    pub urgency: Urgency,
    pub idempotency_key: String,
    /// Calls that may have reached the carrier.
    pub sends: u32,
    pub failures: u32,
    pub last_error: Option<String>,
    pub created_at: DateTime<Utc>,
    pub sent_at: Option<DateTime<Utc>>,
    pub accepted_at: Option<DateTime<Utc>>,
    /// When it is next sent or read back. Empty while it is held, observed or cancelled.
    pub due_at: Option<DateTime<Utc>>,
    /// Whether the next step reads the card's status instead of sending.
    #[serde(skip)]
    pub reads_next: bool,
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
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
pub enum CommandState {
    /// Waits for the brake.
    Held,
    /// Would be sent, if the card were not only observed.
    Observed,
    Queued,
    /// The carrier may or may not have got it.
    Sent,
    /// The carrier has said yes, but the card's status does not show it yet.
    Accepted,
    /// It has failed again and again. It is still tried, up to an hour apart.
    Failed,
    /// No longer wanted, but sent. It is watched, to be reversed if it lands.
    Withdrawn,
    Cancelled,
}

/// The most urgent comes first.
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
    Serialize,
    Deserialize,
    ToSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Urgency {
    /// Somebody waits for this one card, or it is running up a bill.
    Prompt,
    /// One of many that an event concerns, such as the members of a pool.
    Soon,
    Bulk,
}

impl Command {
    /// The rank in its queue, if it goes ahead of routine work.
    pub fn rank(&self, now: Time) -> Option<u8> {
        let due = self.due_at.is_some_and(|due| due <= now);
        (due && self.urgency != Urgency::Bulk).then_some(self.urgency as u8)
    }

    pub(super) fn may_land(&self) -> bool {
        self.sends > 0
    }

    pub(super) fn is_fulfilled_by(&self, status: NetworkStatus) -> bool {
        match self.change {
            Change::Stop => status == NetworkStatus::Stopped,
            Change::Resume | Change::Activate => status == NetworkStatus::Active,
        }
    }
}
