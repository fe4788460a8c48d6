//! What a package is sold as, and which terms make sense.

use chrono::{DateTime, Datelike, Utc};
use serde::{Deserialize, Deserializer, Serialize};
use strum::{Display, EnumString, IntoStaticStr};
use utoipa::ToSchema;

use crate::{CardId, PackageId, PoolId, Time};

/// The largest integer that every JSON reader keeps exact: 8 pebibytes.
const LARGEST_SIZE: i64 = (1 << 53) - 1;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Terms {
    #[serde(default)]
    #[schema(max_length = 200)]
    pub name: String,
    #[schema(minimum = 1)]
    pub allowance_bytes: i64,
    pub period: Period,
    /// For a `cycle` package that renews on a day of its own instead of the account's.
    #[schema(minimum = 1, maximum = 31)]
    pub cycle_day: Option<u8>,
    #[serde(default)]
    pub on_exhausted: OnExhausted,
    /// Percentages of the allowance that raise an event. The default is 80 and 100.
    pub thresholds: Option<Vec<u8>>,
    /// The default is now.
    pub starts_at: Option<DateTime<Utc>>,
    /// Makes the package wait for something, instead of `starts_at`.
    pub starts_on: Option<StartsOn>,
    /// Makes the package wait until this one, of the same card or pool, has ended.
    pub starts_after: Option<PackageId>,
    pub expires_at: Option<DateTime<Utc>>,
    /// Days of 24 hours from the start, instead of `expires_at`.
    #[schema(minimum = 1, maximum = 36600)]
    pub valid_days: Option<u16>,
    /// Cycles from the start, instead of `expires_at`. The cycle that it starts in is the first.
    #[schema(minimum = 1, maximum = 1200)]
    pub valid_cycles: Option<u16>,
    /// What another system has counted so far. No usage from before now is charged on top of it.
    #[schema(minimum = 0)]
    pub opening_used_bytes: Option<i64>,
}

/// What can be changed after a sale. A field that is left out stays as it is.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PackageEdit {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub allowance_bytes: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub on_exhausted: Option<OnExhausted>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub thresholds: Option<Vec<u8>>,
    /// Only until the package has started. It then no longer waits for anything else.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub starts_at: Option<DateTime<Utc>>,
    /// `null` makes the package last for ever.
    #[serde(default, deserialize_with = "given", skip_serializing_if = "Option::is_none")]
    pub expires_at: Option<Option<DateTime<Utc>>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Owner {
    Card(CardId),
    Pool(PoolId),
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Display,
    EnumString,
    IntoStaticStr,
    Serialize,
    Deserialize,
    ToSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Period {
    /// Renews every month.
    Cycle,
    /// Runs until it is used up or expires.
    #[default]
    Once,
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Display,
    EnumString,
    IntoStaticStr,
    Serialize,
    Deserialize,
    ToSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum OnExhausted {
    #[default]
    Stop,
    Alert,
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
    Serialize,
    Deserialize,
    ToSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum StartsOn {
    Verification,
    FirstUsage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct InvalidPackage(pub(super) &'static str);

impl Terms {
    pub fn check(&self, now: Time) -> Result<(), InvalidPackage> {
        check_basics(&self.name, self.allowance_bytes, self.thresholds.as_deref().unwrap_or(&[]))?;
        check_span(self.starts_at, self.expires_at)?;
        self.opening_used_bytes.map_or(Ok(()), check_used_bytes)?;
        let starts =
            [self.starts_at.is_some(), self.starts_on.is_some(), self.starts_after.is_some()];
        let ends =
            [self.expires_at.is_some(), self.valid_days.is_some(), self.valid_cycles.is_some()];
        let at_most_one = |given: [bool; 3]| given.into_iter().filter(|&given| given).count() <= 1;
        require(at_most_one(starts), "give only one of starts_at, starts_on and starts_after")?;
        require(at_most_one(ends), "give only one of expires_at, valid_days and valid_cycles")?;
        require(self.cycle_day.is_none_or(|day| (1..=31).contains(&day)), "cycle_day is 1 to 31")?;
        require(
            self.cycle_day.is_none() || self.period == Period::Cycle,
            "only a cycle package has a cycle_day",
        )?;
        require(
            self.valid_days.is_none_or(|days| (1..=36_600).contains(&days)),
            "valid_days is 1 to 36600",
        )?;
        require(
            self.valid_cycles.is_none_or(|cycles| (1..=1200).contains(&cycles)),
            "valid_cycles is 1 to 1200",
        )?;
        // A package that is born expired stops its card, so a slip of the year must not make one.
        let historical = self.starts_at.is_some() || self.opening_used_bytes.is_some();
        require(
            historical || self.expires_at.is_none_or(|expiry| expiry > now),
            "expires_at has passed; to record a package that has ended, give its starts_at too",
        )
    }
}

pub(super) fn check_basics(
    name: &str,
    allowance_bytes: i64,
    thresholds: &[u8],
) -> Result<(), InvalidPackage> {
    require(name.chars().count() <= 200, "a name has at most 200 characters")?;
    require(!name.contains('\0'), "a name cannot hold a NUL character")?;
    require((1..=LARGEST_SIZE).contains(&allowance_bytes), "allowance_bytes is 1 byte to 8 PiB")?;
    require(
        thresholds.len() <= 20 && thresholds.iter().all(|percent| (1..=100).contains(percent)),
        "thresholds are at most 20 percentages from 1 to 100",
    )
}

pub(super) fn check_span(start: Option<Time>, end: Option<Time>) -> Result<(), InvalidPackage> {
    require(
        [start, end].iter().flatten().all(|time| (1970..=9000).contains(&time.year())),
        "starts_at and expires_at lie in the years 1970 to 9000",
    )?;
    require(
        start.zip(end).is_none_or(|(start, end)| start < end),
        "expires_at must be after starts_at",
    )
}

pub(super) fn check_used_bytes(bytes: i64) -> Result<(), InvalidPackage> {
    require((0..=LARGEST_SIZE).contains(&bytes), "used bytes are 0 to 8 PiB")
}

pub(super) fn require(holds: bool, otherwise: &'static str) -> Result<(), InvalidPackage> {
    holds.then_some(()).ok_or(InvalidPackage(otherwise))
}

/// Tells a `null` from a field that was left out.
fn given<'de, D: Deserializer<'de>>(value: D) -> Result<Option<Option<Time>>, D::Error> {
    Option::deserialize(value).map(Some)
}
