//! The decisions of simpoll. Nothing here does I/O, and the time is always an argument.

mod account;
mod facts;
mod iccid;
mod ids;
mod task;

pub use account::{AccountName, Calendar, Enforcement, InvalidAccountName};
pub use facts::{CarrierStatus, Change, Fact, Facts, NetworkStatus, Reading, RealName};
pub use iccid::{Iccid, InvalidIccid};
pub use ids::{CardId, ConfigId, PackageId, PoolId};
pub use task::{Job, Lane, TaskType};

/// An instant on the clock that all workers share.
pub type Time = chrono::DateTime<chrono::Utc>;
