//! What happened to a card: its timeline, and the feed for other software.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr};
use utoipa::ToSchema;

use crate::{Card, CardId, Iccid, Time};

#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct Event {
    /// The database gives it.
    pub id: i64,
    pub at: DateTime<Utc>,
    pub kind: EventKind,
    pub card_id: Option<CardId>,
    pub iccid: Option<Iccid>,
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
}

impl Event {
    pub fn about(card: &Card, kind: EventKind, at: Time, detail: serde_json::Value) -> Self {
        let (card_id, iccid) = (Some(card.id), Some(card.iccid.clone()));
        Self { id: 0, at, kind, card_id, iccid, operator: None, detail }
    }

    pub fn by(self, operator: &str) -> Self {
        Self { operator: Some(operator.into()), ..self }
    }
}
