//! Storage failures, sorted by what a caller can do about them.

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Unreachable, read-only or out of space. No other statement would fare better.
    #[error("the database is unavailable: {0}")]
    Unavailable(String),
    /// The transaction lost a race, and may well succeed if run again.
    #[error("the transaction was rolled back: {0}")]
    Contention(String),
    #[error("{0}")]
    Duplicate(String),
    /// Text that the databases cannot hold.
    #[error("text must not contain the NUL character")]
    NulInText,
    /// The database is not one that this release may use.
    #[error("{0}")]
    Refused(String),
    #[error("{0}")]
    Statement(String),
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Runs a transaction again when it was picked as the victim of a deadlock.
pub async fn retrying<T, F>(mut transaction: impl FnMut() -> F) -> Result<T>
where
    F: Future<Output = Result<T>>,
{
    for _ in 0..4 {
        match transaction().await {
            Err(Error::Contention(_)) => {}
            outcome => return outcome,
        }
    }
    transaction().await
}
