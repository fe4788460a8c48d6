//! Files that come in and go out, in flat memory. `simpoll_sheet` knows their formats.

mod download;
mod export;
mod forms;
mod import;
mod usage_report;

pub use download::Download;
use export::ListedPackage;
pub use forms::template;
pub use import::{ImportReport, StartedImport};
pub use simpoll_sheet::{Format, limits::FILE_BYTES};
pub use simpoll_store::{Import, ImportId, ImportKind, ImportState};
pub use usage_report::UsageReport;
