//! The reasons for which a card is meant to be stopped.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};
use utoipa::ToSchema;

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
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
pub enum StopReason {
    Manual,
    Fraud,
    Unpaid,
    Lost,
    /// Another card has taken its place.
    Replaced,
    Exhausted,
    Expired,
    /// It used more than the test allowance without a package.
    NoPackage,
    /// It lost its real-name status.
    Unverified,
}

/// A reason that somebody gave, and that lasts until somebody lifts it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Hold {
    pub reason: StopReason,
    pub note: String,
    pub by: String,
    /// Only an administrator can lift such a hold, unless its reason is `manual`.
    pub by_admin: bool,
    pub at: DateTime<Utc>,
}

impl StopReason {
    /// Automatic reasons come and go with the facts. The others are holds.
    pub fn is_automatic(self) -> bool {
        matches!(self, Self::Exhausted | Self::Expired | Self::NoPackage | Self::Unverified)
    }
}
