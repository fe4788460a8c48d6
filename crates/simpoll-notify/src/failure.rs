//! Why a message was not delivered, and what to do about it.

use std::time::Duration;

use crate::{InvalidChannel, message::one_line};

const MESSAGE_BYTES: usize = 300;

/// Its message holds no URL or secret, and can be shown and stored.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub remedy: Remedy,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Remedy {
    /// Try again, leaving the channel alone for at least this long.
    Retry { after: Duration },
    /// Give up on this message. Others may pass.
    DropMessage,
    /// Give up, since nothing will pass until someone corrects the channel's settings.
    FixChannel,
    /// Give up, and send no more: the receiver says that it is gone for good.
    DisableChannel,
}

impl Failure {
    pub(crate) fn new(remedy: Remedy, message: impl Into<String>) -> Self {
        Self { remedy, message: message.into() }
    }

    pub(crate) fn retry(message: impl Into<String>) -> Self {
        Self::new(Remedy::RETRY, message)
    }

    /// Services repeat parts of a request in their errors.
    pub(crate) fn without<'a>(mut self, secrets: impl Iterator<Item = &'a str>) -> Self {
        let hidden = secrets.fold(self.message, |text, secret| text.replace(secret, "***"));
        self.message = one_line(&hidden);
        self.message.truncate(self.message.floor_char_boundary(MESSAGE_BYTES));
        self
    }
}

impl Remedy {
    pub(crate) const RETRY: Self = Self::Retry { after: Duration::ZERO };

    pub(crate) const fn wait_minutes(minutes: u64) -> Self {
        Self::Retry { after: Duration::from_mins(minutes) }
    }
}

impl From<InvalidChannel> for Failure {
    fn from(invalid: InvalidChannel) -> Self {
        Self::new(Remedy::FixChannel, invalid.0)
    }
}
