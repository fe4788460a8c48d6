//! Failures, sorted by what the engine must do about them. No message holds a secret.

use std::time::Duration;

use simpoll_core::{CarrierStatus, Change};

/// The failure of a whole call.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    /// Concerns every card of the call, and no other.
    #[error(transparent)]
    Card(#[from] CardFailure),
    /// The carrier refused a batch over some card that it does not name; halves may pass.
    #[error("the carrier refused the batch: {0}")]
    Batch(CardFailure),
    /// The card's fault when alone, the account's when in a run.
    #[error("no answer within {0:?}")]
    Timeout(Duration),
    #[error("the carrier's token has expired")]
    TokenExpired,
    #[error("the carrier asks to slow down: {message}")]
    SlowDown { retry_after: Option<Duration>, message: String },
    #[error("the carrier refused the credentials: {0}")]
    Credentials(String),
    #[error("the carrier is unavailable: {0}")]
    Unavailable(String),
    /// The pacer held the request back, so nothing was sent.
    #[error("the call was held back")]
    HeldBack,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CardFailure {
    #[error("card_not_found: the carrier does not know this card")]
    NotFound,
    #[error("change_too_soon: the carrier refuses another change of this card so soon")]
    TooSoon,
    #[error("{code}: {message}")]
    Refused { code: String, message: String },
    #[error("unreadable answer: {0}")]
    Unreadable(String),
    #[error("the carrier does not offer this")]
    Unsupported,
}

impl Failure {
    /// In a call about several cards, a refusal of "the card" may be about any one of them.
    pub(crate) fn of_batch(self, cards: usize) -> Self {
        match self {
            Self::Card(failure) if cards > 1 => Self::Batch(failure),
            other => other,
        }
    }
}

impl CardFailure {
    pub(crate) fn unreadable(why: impl Into<String>) -> Self {
        Self::Unreadable(why.into())
    }

    pub(crate) fn wrong_status(change: Change, status: &CarrierStatus) -> Self {
        let CarrierStatus { network, code, .. } = status;
        let message = format!("cannot {change} a card that is {network} (carrier status {code})");
        Self::Refused { code: "wrong_status".to_owned(), message }
    }
}
