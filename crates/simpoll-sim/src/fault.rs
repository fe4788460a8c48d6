//! Faults that can be scripted for one card or for the whole account.

use std::time::Duration;

use serde::Deserialize;

use crate::Kind;

/// What a call gets in place of its answer. A card's fault hits every call that names the card,
/// but the two that spoil a field leave the other rows of a batch alone.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Fault {
    /// No answer until the client hangs up.
    Hang,
    /// The connection closes without an answer.
    Disconnect,
    /// Exactly this status and body.
    Http { status: u16, body: String },
    /// HTTP 200 with a body that is neither JSON nor XML.
    Rubbish,
    /// The field that holds the fact is an empty string.
    EmptyField,
    /// The field that holds the fact is left out.
    MissingField,
    /// The carrier's own "slow down", which for the gateway is 429 with `Retry-After`.
    Throttled {
        #[serde(with = "humantime_serde")]
        retry_after: Duration,
    },
    /// HTTP 503 from a proxy in front of the carrier.
    Unavailable,
    /// The carrier's own answer to bad credentials.
    WrongPassword,
    /// The carrier's own internal error.
    InternalError,
}

/// A fault, and the calls that it hits. A bare [`Fault`] hits all calls until it is cleared.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Script {
    fault: Fault,
    only: Option<Kind>,
    times: Option<u64>,
}

impl Fault {
    pub fn http(status: u16, body: impl Into<String>) -> Self {
        Self::Http { status, body: body.into() }
    }

    pub fn only(self, kind: Kind) -> Script {
        Script::from(self).only(kind)
    }

    pub fn times(self, times: u64) -> Script {
        Script::from(self).times(times)
    }

    pub(crate) fn spoils_a_field(&self) -> bool {
        matches!(self, Self::EmptyField | Self::MissingField)
    }
}

impl Script {
    /// Spares calls of other kinds.
    pub fn only(self, kind: Kind) -> Self {
        Self { only: Some(kind), ..self }
    }

    /// Ends after hitting this many calls.
    pub fn times(self, times: u64) -> Self {
        Self { times: Some(times), ..self }
    }

    /// The fault for a call of this kind, which uses up one of the script's turns.
    pub(crate) fn draw(&mut self, kind: Kind) -> Option<Fault> {
        if !kind.matches(self.only) {
            return None;
        }
        if let Some(times) = &mut self.times {
            *times = times.checked_sub(1)?;
        }
        Some(self.fault.clone())
    }
}

impl From<Fault> for Script {
    fn from(fault: Fault) -> Self {
        Self { fault, only: None, times: None }
    }
}
