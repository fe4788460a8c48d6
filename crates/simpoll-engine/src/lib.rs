//! The loops of simpoll, and the operations that its API offers.
//!
//! `poll` is the one way that every task takes, `carrier` guards the accounts that it calls,
//! `books` is the transaction in which usage, packages and stops change,
//! `upkeep` keeps derived state true to SQL, and `ops` holds what users can ask for.

mod books;
mod carrier;
mod engine;
mod error;
mod files;
mod monitor;
mod ops;
mod poll;
mod settling;
mod upkeep;

pub use engine::{Engine, Settings};
pub use error::{Error, Result};
pub use files::*;
pub use monitor::*;
pub use ops::*;
