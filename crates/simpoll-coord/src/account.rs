//! What the workers share about a carrier account.

use secrecy::SecretString;
use serde::{Deserialize, Serialize};
use simpoll_core::Time;
use strum::{EnumString, IntoStaticStr};
use utoipa::ToSchema;

/// No call starts before `until`. The hold then stays on record until a call succeeds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[schema(as = AccountHold)]
pub struct Hold {
    pub cause: HoldCause,
    #[schema(value_type = String, format = DateTime)]
    pub until: Time,
    /// Holds in a row, from which the backoff grows.
    pub strikes: u32,
    pub message: String,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr, Serialize, Deserialize, ToSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum HoldCause {
    /// The carrier asked us to slow down.
    Throttled,
    /// The breaker is open.
    Down,
}

/// A carrier's access token. Workers share it, since fetching another may invalidate it.
#[derive(Clone, Debug)]
pub struct SharedToken {
    pub secret: SecretString,
    pub expires_at: Time,
}
