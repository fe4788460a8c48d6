//! Spreadsheets and CSV files as people save them.
//!
//! [`read`] streams the rows of a table, and [`Writer`] writes one. Both block, so async callers
//! give them a thread.
//!
//! Every row that holds something is either handed over or rejected with its cause. The exceptions
//! are headers, the titles above them, and the sheets that the [`Summary`] names as skipped.

mod cards;
mod cell;
mod column;
mod error;
pub mod limits;
mod packages;
mod row;
mod source;
mod table;
mod value;
mod write;

pub use cards::CardRow;
pub use cell::Cell;
pub use column::Column;
pub use error::{FileError, Rejection};
pub use packages::PackageRow;
pub use row::{KeptRow, Row};
pub use source::read_text;
pub use table::{Summary, read};
pub use value::{Moment, Size};
pub use write::{Format, Value, Writer};
