//! The loops of simpoll, and the operations that its API offers.
//!
//! `poll` is the one way that every task takes, `carrier` guards the accounts that it calls,
//! `books` is the transaction in which usage, packages and stops change,
//! `alerting` applies the alert rules, `delivery` sends alerts and the events of the `feed`,
//! `triggers` puts checks ahead of routine ones,
//! `upkeep` keeps derived state true to SQL, and `ops` holds what users can ask for.

mod alerting;
mod books;
mod carrier;
mod cleanup;
mod delivery;
mod engine;
mod error;
mod feed;
mod files;
mod forecast;
mod monitor;
mod ops;
mod poll;
mod settling;
mod triggers;
mod upkeep;

pub use alerting::AlertFilter;
pub use cleanup::{Cleanup, CleanupPreview, CleanupRun, Records, Retention, RetentionView};
pub use delivery::{
    AlertChannel, ChannelTerms, Delivery, Purpose, Subscription, SubscriptionTerms, TestOutcome,
};
pub use engine::{Engine, Settings};
pub use error::{Error, Result};
pub use feed::{FeedFilter, FeedPage};
pub use files::*;
pub use forecast::{ConfigPreview, ConfigShare, Forecast, LaneForecast};
pub use monitor::*;
pub use ops::*;
pub use triggers::*;
