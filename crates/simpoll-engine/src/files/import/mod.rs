//! Imports. A thread reads the file into chunks, and each chunk is one transaction.
//!
//! So an import that is cut off leaves whole rows, and importing the file again completes it.

mod cards;
mod packages;
mod reading;
mod run;
mod turn;

use std::sync::Arc;

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};
use simpoll_core::Caller;
use simpoll_sheet::{Column, Row};
use simpoll_store::{Import, ImportId, ImportKind, ImportState, Repeats, RowError};
use tempfile::TempPath;
use tokio::task::JoinHandle;
use utoipa::ToSchema;

use crate::{Engine, Error, Page, Paging, Result};
use turn::Turn;

const ERRORS_SHOWN: u32 = 1000;

/// A running import notes its progress far more often than this, unless its process has died.
const LONGEST_SILENCE: TimeDelta = TimeDelta::minutes(2);

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct ImportReport {
    #[serde(flatten)]
    pub import: Import,
    /// The first 1,000 rejected rows. It is empty while the import runs.
    pub errors: Vec<RowError>,
}

/// It runs on whether or not anybody waits for it.
pub struct StartedImport {
    pub id: ImportId,
    task: JoinHandle<Result<()>>,
}

/// One kind of file.
trait Loader: Send + 'static {
    const KIND: ImportKind;
    const AUDIT_ACTION: &str;
    const COLUMNS: &[Column];
    const CHUNK_ROWS: usize;

    type Item: Send + Sync + 'static;

    /// Runs on the reading thread, and judges whatever needs no database.
    fn parse(engine: &Engine, row: &Row, repeats: &mut Repeats) -> Result<Step<Self::Item>>;

    /// Answers with one outcome for each item.
    fn load(
        engine: &Engine,
        caller: &Caller,
        items: &[Self::Item],
        dry_run: bool,
        turn: &Turn,
    ) -> impl Future<Output = Result<Vec<Outcome>>> + Send;
}

enum Step<Item> {
    Load(Item),
    /// An earlier row said the same.
    Skip,
    Reject(String),
}

enum Outcome {
    Created,
    Updated,
    Unchanged,
    WaitingForCard,
    Rejected(String),
}

impl Engine {
    pub async fn start_import(
        self: Arc<Self>,
        caller: Caller,
        kind: ImportKind,
        file: TempPath,
        dry_run: bool,
    ) -> Result<StartedImport> {
        match kind {
            ImportKind::Cards => run::start::<cards::Cards>(self, caller, file, dry_run).await,
            ImportKind::Packages => {
                run::start::<packages::Packages>(self, caller, file, dry_run).await
            }
        }
    }

    /// The newest first.
    pub async fn imports(&self, paging: &Paging) -> Result<Page<Import>> {
        let (limit, before) = (paging.limit()?, paging.before()?);
        let imports = self.store.read().await?.imports(before, limit + 1).await?;
        let imports = imports.into_iter().map(|import| self.failed_if_silent(import)).collect();
        Ok(Page::cut(imports, limit, |import| import.id.0))
    }

    pub async fn import(&self, id: ImportId) -> Result<ImportReport> {
        let mut db = self.store.read().await?;
        let import = self.failed_if_silent(db.import(id).await?.ok_or(Error::NotFound("import"))?);
        let most = if import.state == ImportState::Running { 0 } else { ERRORS_SHOWN };
        let rejected = db.rejected_rows(id, 0, most).await?;
        Ok(ImportReport { import, errors: rejected.into_iter().map(|row| row.error).collect() })
    }

    fn failed_if_silent(&self, mut import: Import) -> Import {
        if import.state == ImportState::Running && self.now() - import.updated_at > LONGEST_SILENCE
        {
            import.state = ImportState::Failed;
            import.failure = Some("the server stopped; import the file again to finish".into());
        }
        import
    }
}

impl StartedImport {
    pub async fn finish(self) -> Result<()> {
        self.task.await?
    }
}
