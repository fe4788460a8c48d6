//! What decisions need to know about a carrier account.

use std::{fmt, str::FromStr, time::Duration};

use chrono_tz::Tz;
use serde::{Deserialize, Serialize};
use smol_str::SmolStr;
use utoipa::ToSchema;

/// The name of an `[accounts.NAME]` section in the config file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
#[serde(try_from = "SmolStr")]
#[schema(value_type = String, example = "default")]
pub struct AccountName(SmolStr);

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("an account name is 1 to 64 letters, digits, `-` or `_`")]
pub struct InvalidAccountName;

/// How a carrier counts usage over time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Calendar {
    pub timezone: Tz,
    /// 1 to 31. A month that is too short starts its cycle on its last day.
    pub cycle_start_day: u8,
    /// How late the carrier may start a new cycle's count.
    pub rollover_grace: Duration,
    /// How often the carrier's usage figure moves.
    pub usage_refresh: Duration,
}

/// Whether stops and resumes are sent, or only recorded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Enforcement {
    #[default]
    Enforce,
    Observe,
}

impl AccountName {
    const DEFAULT: &str = "default";

    /// Takes text from the database as it is, since other software may have put it there.
    pub fn from_stored(text: &str) -> Self {
        Self(text.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn is_default(&self) -> bool {
        self.0 == Self::DEFAULT
    }
}

/// The account of a card that names none.
impl Default for AccountName {
    fn default() -> Self {
        Self(SmolStr::new_static(Self::DEFAULT))
    }
}

impl FromStr for AccountName {
    type Err = InvalidAccountName;

    fn from_str(text: &str) -> Result<Self, InvalidAccountName> {
        let allowed = |character: char| character.is_alphanumeric() || "-_".contains(character);
        let valid = (1..=64).contains(&text.chars().count()) && text.chars().all(allowed);
        valid.then(|| Self(text.into())).ok_or(InvalidAccountName)
    }
}

impl TryFrom<SmolStr> for AccountName {
    type Error = InvalidAccountName;

    fn try_from(text: SmolStr) -> Result<Self, InvalidAccountName> {
        text.parse()
    }
}

impl fmt::Display for AccountName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}
