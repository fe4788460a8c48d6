//! What users can ask for. Each operation validates, writes its audit record in the transaction
//! of its change, and then brings the queues in line.

mod audit;
mod cards;
mod concurrency;
mod configs;
mod page;
mod queues;
mod tokens;

pub use audit::{AuditFilter, AuditRecord};
pub use cards::{CardDetail, CardEdit, CardView, NewCard};
pub use concurrency::Concurrency;
pub use page::{Page, Paging};
pub use queues::{Queues, Readiness};
pub use tokens::{ApiToken, IssuedToken, Tokens};

use crate::{Error, Result};

/// Refuses text that is longer than anyone means it to be.
pub(crate) fn check_length(field: &str, text: Option<&str>, longest: usize) -> Result<()> {
    if text.is_some_and(|text| text.chars().count() > longest) {
        return Err(Error::Invalid(format!("{field} is longer than {longest} characters")));
    }
    Ok(())
}

/// For `#[serde(default, deserialize_with)]`: tells a field set to null from one left out.
pub(crate) fn given<'de, T: serde::Deserialize<'de>, D: serde::Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}
