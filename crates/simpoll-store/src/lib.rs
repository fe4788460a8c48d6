//! SQL storage. It is the truth; queues, slots and caches are derived from it.
//!
//! Every query is a method of [`Db`], written once for SQLite and PostgreSQL; see [`sql`].

#[macro_use]
mod sql;

mod accounts;
mod admitted;
mod alerts;
mod audit;
mod brakes;
mod card_counts;
mod card_search;
mod cards;
mod cleanup;
mod commands;
mod configs;
mod error;
mod events;
mod feed;
mod imports;
mod limits;
mod lively;
mod migrate;
mod orders;
mod packages;
mod pools;
mod processes;
mod receivers;
mod repeats;
mod reviews;
mod sample;
mod statements;
mod stats_history;
mod sweep;
mod tokens;
mod triggers;
mod usage;

pub use accounts::{AccountPause, Traffic, TrafficReport};
pub use admitted::CardCount;
pub use alerts::{AlertFilter, Alerting};
pub use audit::{AuditFilter, AuditRecord};
pub use card_counts::{CardCounts, Segment, SegmentCount};
pub use card_search::FoundCards;
pub use cleanup::{CleanupRun, KEPT_TABLES, Progress, Records, Retention};
pub use commands::CommandFilter;
pub use error::{Error, Result, retrying};
pub use imports::{
    Import, ImportCounts, ImportId, ImportKind, ImportState, Names, RejectedRow, RowError,
};
pub use orders::PlacedOrder;
pub use packages::DueOwners;
pub use pools::Pool;
pub use processes::Process;
pub use receivers::{Delivery, DeliveryState, Purpose, Receiver};
pub use repeats::{FirstSeen, Repeats};
pub use reviews::{Review, Subject};
pub use sample::Sample;
pub use sql::{Db, Store, back_up_sqlite};
pub use stats_history::HistoryStep;
pub use sweep::Sweep;
pub use tokens::ApiToken;
pub use triggers::{TriggerFailure, WaitingCard};
