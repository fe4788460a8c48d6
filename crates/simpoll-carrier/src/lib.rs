//! Carrier connectors: one trait, and one module per carrier.
//!
//! A connector maps a wire format onto core's types and sorts every failure. It never retries,
//! sleeps or limits; the engine does that once, for all of them.

mod account;
mod carriers;
mod connector;
mod failure;
mod settings;
mod shared;
mod transport;

pub use account::Account;
pub use connector::{Answers, Call, CardRef, Connector, Pacer, Statements, Token, Traits};
pub use failure::{CardFailure, Failure};
pub use settings::{AccountSettings, SettingsError};
pub use transport::{Exchange, record};
