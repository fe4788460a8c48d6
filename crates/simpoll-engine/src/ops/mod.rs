//! What users can ask for. Each operation validates, writes its audit record in the transaction
//! of its change, and then brings the queues in line.

mod accounts;
mod audit;
mod bulk;
mod card_changes;
mod card_views;
mod cards;
mod commands;
mod concurrency;
mod configs;
mod history;
mod orders;
mod packages;
mod page;
mod policies;
mod pools;
mod queues;
mod sales;
mod stops;
mod tokens;

pub use accounts::{AccountState, AccountView};
pub use audit::{AuditFilter, AuditRecord};
pub(crate) use bulk::Chosen;
pub use bulk::{BulkDelete, BulkEdit, BulkOutcome, CardCount};
pub(crate) use card_changes::CardChange;
pub use card_views::CardView;
pub use cards::{CardDetail, CardEdit, NewCard};
pub use commands::{BrakeView, CommandFilter, CommandView, Release, Released};
pub use concurrency::Concurrency;
pub use history::Days;
pub use orders::{BulkOrder, BulkSale, Order, Sale};
pub(crate) use packages::views as package_views;
pub use packages::{Adjustment, PackageFilter, PackageView};
pub use page::{Page, Paging};
pub use policies::PolicyView;
pub use pools::{Members, PoolFilter, PoolSettings, PoolView};
pub use queues::{Queues, Readiness};
pub use stops::{Exemption, Remark, Replacement, ResumeRequest, StopRequest};
pub use tokens::{ApiToken, IssuedToken, Tokens};

use simpoll_core::Tags;

use crate::{Error, Result};

/// The cards that one transaction of a bulk action takes.
const BULK_STEP: u32 = 500;

fn check_reason(reason: Option<&str>) -> Result<()> {
    check_length("reason", reason, 2000)
}

/// Refuses text that is longer than anyone means it to be.
pub(crate) fn check_length(field: &str, text: Option<&str>, longest: usize) -> Result<()> {
    if text.is_some_and(|text| text.chars().count() > longest) {
        return Err(Error::Invalid(format!("{field} is longer than {longest} characters")));
    }
    Ok(())
}

/// Refuses a name that is blank, or too long to show.
pub(crate) fn check_name(name: &str) -> Result<()> {
    if name.trim().is_empty() {
        return Err(Error::Invalid("name must not be empty".into()));
    }
    check_length("name", Some(name), 200)
}

/// For `#[serde(default, deserialize_with)]`: tells a field set to null from one left out.
pub(crate) fn given<'de, T: serde::Deserialize<'de>, D: serde::Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}

/// A rule about a tag that no card can have would silently match nothing.
fn check_tag(tag: &str) -> Result<()> {
    match Tags::try_from(vec![tag.to_owned()]) {
        Ok(tags) if tags.contains(tag) => Ok(()),
        Ok(_) => Err(Error::Invalid("a tag has no space at either end".into())),
        Err(error) => Err(Error::Invalid(error.to_string())),
    }
}
