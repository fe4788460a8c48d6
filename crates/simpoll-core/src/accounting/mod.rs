//! From a carrier's readings to the balances of packages. `docs/accounting.md` has the rules.
//!
//! Wherever a case is ambiguous this code counts less, since a wrong stop is worse than a late one.

mod charges;
mod cycle;
mod ledger;
mod meter;
mod package;
mod statement;
mod terms;
mod wallet;

pub use ledger::{Booking, Cover, Ledger};
pub use meter::{DayUsage, HistoryChange, Meter, MeterMemory};
pub use package::{Package, PackageState};
pub use statement::Statement;
pub use terms::{InvalidPackage, OnExhausted, Owner, PackageEdit, Period, StartsOn, Terms};
pub use wallet::Wallet;
