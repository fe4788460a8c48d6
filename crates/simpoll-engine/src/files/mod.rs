//! Files that come in and go out, in flat memory. `simpoll_sheet` knows their formats.

mod import;

pub use import::{ImportReport, StartedImport};
pub use simpoll_sheet::limits::FILE_BYTES;
pub use simpoll_store::{Import, ImportId, ImportKind, ImportState};
