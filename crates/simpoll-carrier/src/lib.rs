//! Carrier connectors: one trait, and one module per carrier.
//!
//! A connector maps a wire format onto core's types and sorts every failure. It never retries,
//! sleeps or limits; the engine does that once, for all of them.

mod connector;
mod failure;

pub use connector::{Answers, Call, CardRef, Connector, Pacer, Token, Traits};
pub use failure::{CardFailure, Failure};
