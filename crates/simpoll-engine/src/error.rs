//! Why an operation was refused or failed.

use simpoll_core::{InvalidPackage, Refusal};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The request is at fault. The message names the field.
    #[error("{0}")]
    Invalid(String),
    #[error("{0}")]
    Forbidden(String),
    /// Holds the kind of thing that was looked for.
    #[error("there is no such {0}")]
    NotFound(&'static str),
    #[error("{message}")]
    Conflict { code: &'static str, message: String },
    /// SQL or Redis is down, or the disk is full. The message is for the log, not for the caller.
    #[error("{0}")]
    Unavailable(String),
    /// The message is for the log, not for the caller.
    #[error("{0}")]
    Internal(String),
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl From<simpoll_store::Error> for Error {
    fn from(error: simpoll_store::Error) -> Self {
        use simpoll_store::Error::*;
        match error {
            Unavailable(_) | Contention(_) => Self::Unavailable(error.to_string()),
            NulInText => Self::Invalid(error.to_string()),
            Duplicate(_) | Refused(_) | Statement(_) => Self::Internal(error.to_string()),
        }
    }
}

impl From<InvalidPackage> for Error {
    fn from(error: InvalidPackage) -> Self {
        Self::Invalid(error.to_string())
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        let code = match refusal {
            Refusal::AdministratorsHold => return Self::Forbidden(refusal.to_string()),
            Refusal::OtherReasons(_) | Refusal::MeantToBeStopped(_) => "card_has_stop_reasons",
            Refusal::NotOurStop => "not_our_stop",
            Refusal::Status(_) => "wrong_network_status",
            Refusal::NoSuchCommand => "no_such_command",
        };
        Self::Conflict { code, message: refusal.to_string() }
    }
}

impl From<simpoll_coord::Error> for Error {
    fn from(error: simpoll_coord::Error) -> Self {
        Self::Unavailable(error.to_string())
    }
}

impl From<tokio::task::JoinError> for Error {
    fn from(panic: tokio::task::JoinError) -> Self {
        Self::Internal(panic.to_string())
    }
}
