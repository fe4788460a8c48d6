//! What carriers say about a card, and what they can be asked to do.

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};
use utoipa::ToSchema;

use crate::Time;

/// One question that a carrier can be asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, VariantArray, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Fact {
    RealName,
    Usage,
    Status,
}

/// What one call revealed: the fact that was asked for, and any that came along.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Facts {
    pub real_name: Option<RealName>,
    pub usage: Option<Reading>,
    pub status: Option<CarrierStatus>,
    /// The card's phone number, if the call had to look it up.
    pub msisdn: Option<String>,
}

/// Whether the card's holder has verified their identity: 0 or 1.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, VariantArray, Serialize, Deserialize,
)]
#[serde(try_from = "i64", into = "i64")]
pub enum RealName {
    #[default]
    Unverified,
    Verified,
}

/// The carrier's running total for a billing cycle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Reading {
    /// Never negative.
    pub used_bytes: i64,
    /// The first day of the cycle that the total belongs to, if the carrier says.
    pub cycle_start: Option<NaiveDate>,
    /// The moment up to which usage is counted, if the carrier says.
    pub as_of: Option<Time>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct CarrierStatus {
    pub network: NetworkStatus,
    /// The carrier's own word or code for it.
    pub code: String,
    /// Set when the carrier has cut off data apart from the status, in its own words.
    pub data_block: Option<String>,
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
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
pub enum NetworkStatus {
    #[default]
    Unknown,
    Inactive,
    Active,
    Stopped,
    Cancelled,
}

/// A change of a card's network status that a carrier can be asked for.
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
pub enum Change {
    Stop,
    Resume,
    Activate,
}

impl From<RealName> for i64 {
    fn from(status: RealName) -> i64 {
        i64::from(status == RealName::Verified)
    }
}

impl TryFrom<i64> for RealName {
    type Error = &'static str;

    fn try_from(number: i64) -> Result<Self, Self::Error> {
        match number {
            0 => Ok(Self::Unverified),
            1 => Ok(Self::Verified),
            _ => Err("a real-name status is 0 or 1"),
        }
    }
}

impl utoipa::PartialSchema for RealName {
    fn schema() -> utoipa::openapi::RefOr<utoipa::openapi::Schema> {
        utoipa::openapi::ObjectBuilder::new()
            .schema_type(utoipa::openapi::Type::Integer)
            .enum_values(Some([0, 1]))
            .description(Some("1 if the holder has verified their identity, else 0."))
            .into()
    }
}

impl ToSchema for RealName {}
