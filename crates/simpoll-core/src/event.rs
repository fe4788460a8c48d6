//! What happened to a card: its timeline, and the feed for other software.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr};
use utoipa::ToSchema;

use crate::{Card, CardId, Iccid, PoolId, Time};

#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct Event {
    /// The database gives it.
    pub id: i64,
    pub at: DateTime<Utc>,
    pub kind: EventKind,
    pub card_id: Option<CardId>,
    pub iccid: Option<Iccid>,
    /// Set instead of the card when the event concerns a pool's package.
    pub pool_id: Option<PoolId>,
    /// The name of the token that caused it; null if simpoll acted by itself.
    pub operator: Option<String>,
    #[schema(value_type = HashMap<String, Value>)]
    pub detail: serde_json::Value,
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    Display,
    EnumString,
    IntoStaticStr,
    Serialize,
    Deserialize,
    ToSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum EventKind {
    CardEdited,
    RealNameChanged,
    NetworkStatusChanged,
    UsageTakenBack,
    PackageCreated,
    PackageStarted,
    PackageChanged,
    BalanceAdjusted,
    ThresholdCrossed,
    Exhausted,
    PackageRenewed,
    PackageExpiring,
    PackageExpired,
    PackageVoided,
    PackageDeleted,
    ReasonAdded,
    ReasonCleared,
    StopAdopted,
    PoolChanged,
    CardReplaced,
    ExemptionChanged,
    CommandIssued,
    CommandObserved,
    CommandHeld,
    CommandReleased,
    CommandSent,
    CommandFailed,
    CommandRetried,
    CommandCancelled,
    CommandWithdrawn,
    CommandDropped,
    Stopped,
    Resumed,
    Activated,
    FoundLive,
}

impl Event {
    pub fn about(card: &Card, kind: EventKind, at: Time, detail: serde_json::Value) -> Self {
        let (card_id, iccid) = (Some(card.id), Some(card.iccid.clone()));
        Self { id: 0, at, kind, card_id, iccid, pool_id: None, operator: None, detail }
    }

    pub fn about_pool(pool: PoolId, kind: EventKind, at: Time, detail: serde_json::Value) -> Self {
        let pool_id = Some(pool);
        Self { id: 0, at, kind, card_id: None, iccid: None, pool_id, operator: None, detail }
    }

    pub fn by(self, operator: &str) -> Self {
        Self { operator: Some(operator.into()), ..self }
    }
}
