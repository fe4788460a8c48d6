//! One import from its start to its end, with the record that anybody can watch.

use std::{pin::pin, sync::Arc, time::Duration};

use futures_util::{StreamExt, stream};
use serde_json::json;
use simpoll_core::Caller;
use simpoll_sheet::Rejection;
use simpoll_store::{Import, ImportState, Names, RejectedRow, RowError};
use tempfile::TempPath;
use tokio::{
    sync::mpsc,
    task::spawn_blocking,
    time::{Instant, timeout_at},
};
use tokio_util::sync::CancellationToken;
use tracing::{error, info};

use super::{
    Loader, Outcome, StartedImport, Turn,
    reading::{self, Chunk},
};
use crate::{Engine, Error, Result};

const SAVE_EVERY: Duration = Duration::from_millis(500);
/// While one is written, the next is prepared and the last is queued.
const CHUNKS_AT_ONCE: usize = 3;

/// Rejected rows beyond these limits are only counted.
const REJECTED_ROWS_KEPT: u32 = 100_000;
const REJECTED_BYTES_KEPT: usize = 128 << 20;
const MESSAGE_BYTES: usize = 500;

struct Run {
    engine: Arc<Engine>,
    caller: Caller,
    import: Import,
    unsaved: Vec<RejectedRow>,
    rejected_bytes: usize,
}

pub(super) async fn start<L: Loader>(
    engine: Arc<Engine>,
    caller: Caller,
    file: TempPath,
    dry_run: bool,
) -> Result<StartedImport> {
    let mut import = Import {
        id: Default::default(),
        kind: L::KIND,
        dry_run,
        operator: caller.name.clone(),
        state: ImportState::Running,
        progress: 0,
        started_at: engine.now(),
        updated_at: engine.now(),
        counts: Default::default(),
        unknown_columns: Names::default(),
        skipped_sheets: Names::default(),
        failure: None,
    };
    let mut db = engine.store.begin().await?;
    import.id = db.insert_import(&import).await?;
    db.commit().await?;

    let id = import.id;
    let mut run = Run { engine, caller, import, unsaved: Vec::new(), rejected_bytes: 0 };
    let task = tokio::spawn(async move {
        let outcome = run.load::<L>(file).await;
        run.conclude(L::AUDIT_ACTION, outcome).await
    });
    Ok(StartedImport { id, task })
}

impl Run {
    async fn load<L: Loader>(&mut self, file: TempPath) -> Result<()> {
        let (sender, mut chunks) = mpsc::channel(1);
        let engine = self.engine.clone();
        let reader = tokio::spawn(async move {
            let _turn = engine.import_turns.clone().acquire_owned().await;
            spawn_blocking(move || reading::read::<L>(&engine, &file, sender)).await
        });
        let (engine, caller, dry_run) =
            (self.engine.clone(), self.caller.clone(), self.import.dry_run);
        let load = |(chunk, turn): (Chunk<L::Item>, Turn)| {
            let (engine, caller) = (engine.clone(), caller.clone());
            tokio::spawn(async move {
                let outcomes = L::load(&engine, &caller, &chunk.items, dry_run, &turn).await;
                // A chunk that had nothing to write must not let the next overtake the last.
                turn.wait().await;
                outcomes.map(|outcomes| (chunk, outcomes))
            })
        };
        let chunks = stream::poll_fn(move |context| chunks.poll_recv(context));
        // A failure starts no further chunk, but those under way may commit, and so are counted.
        let (failed, mut failure) = (CancellationToken::new(), None);
        let chunks = chunks.take_until(failed.cancelled()).zip(stream::iter(Turn::in_order()));
        let mut loaded = pin!(chunks.map(load).buffered(CHUNKS_AT_ONCE).map(|task| task?));
        let mut next_save = Instant::now() + SAVE_EVERY;
        loop {
            let mut step = match timeout_at(next_save, loaded.next()).await {
                Ok(Some(load)) => load.map(|(chunk, outcomes)| self.count(chunk, outcomes)),
                Ok(None) => break,
                // The import waits for its turn, or for a large workbook's first row.
                Err(_) => Ok(()),
            };
            if Instant::now() >= next_save {
                step = step.and(self.save(None).await);
                next_save = Instant::now() + SAVE_EVERY;
            }
            if let Err(error) = step {
                failed.cancel();
                failure.get_or_insert(error);
            }
        }
        failure.map_or(Ok(()), Err)?;
        let summary = reader.await???;
        self.import.unknown_columns = Names(summary.unknown_columns);
        self.import.skipped_sheets = Names(summary.skipped_sheets);
        Ok(())
    }

    fn count<Item>(&mut self, chunk: Chunk<Item>, outcomes: Vec<Outcome>) {
        let mut outcomes = outcomes.into_iter();
        for row in chunk.rows {
            let counts = &mut self.import.counts;
            match row {
                Ok(row) => match outcomes.next().expect("every item has an outcome") {
                    Outcome::Created => counts.created += 1,
                    Outcome::Updated => counts.updated += 1,
                    Outcome::Unchanged => counts.unchanged += 1,
                    Outcome::WaitingForCard => counts.waiting_for_card += 1,
                    Outcome::Rejected(message) => self.reject(row.reject(message)),
                },
                Err(rejection) => self.reject(rejection),
            }
        }
        self.import.counts.unchanged += chunk.skipped;
        self.import.progress = self.import.progress.max((chunk.progress * 99.0) as u8);
    }

    fn reject(&mut self, rejection: Rejection) {
        self.import.counts.rejected += 1;
        self.rejected_bytes += rejection.bytes();
        if self.import.counts.rejected > REJECTED_ROWS_KEPT
            || self.rejected_bytes > REJECTED_BYTES_KEPT
        {
            return;
        }
        let Rejection { sheet, row, message, header, cells } = rejection;
        let storable =
            |text: &str| text[..text.floor_char_boundary(MESSAGE_BYTES)].replace('\0', "");
        self.unsaved.push(RejectedRow {
            id: 0,
            import_id: self.import.id,
            at: self.import.started_at,
            error: RowError {
                sheet: sheet.as_deref().map(storable),
                row: row as i64,
                message: storable(&message),
            },
            header: Names(header.to_vec()),
            cells: Names(cells),
        });
    }

    async fn conclude(mut self, audit_action: &str, outcome: Result<()>) -> Result<()> {
        let import = &mut self.import;
        if let Err(error) = &outcome {
            import.state = ImportState::Failed;
            import.failure = Some(match error {
                Error::Unavailable(_) | Error::Internal(_) => {
                    error!(import_id = import.id.0, %error, "an import failed");
                    "the server failed; see its log, and import the file again to finish".into()
                }
                refusal => refusal.to_string(),
            });
        } else {
            (import.state, import.progress) = (ImportState::Done, 100);
            info!(import_id = import.id.0, dry_run = import.dry_run, counts = ?import.counts, "a file was imported");
        }
        let counts = import.counts;
        let audit_action = Some(audit_action).filter(|_| !import.dry_run);
        let saved = self.save(audit_action).await;
        match outcome {
            Err(Error::Invalid(cause)) if !self.import.dry_run && counts != Default::default() => {
                let id = self.import.id;
                Err(Error::Invalid(format!(
                    "{cause}. The rows before that are in; see import {id}"
                )))
            }
            outcome => outcome.and(saved),
        }
    }

    async fn save(&mut self, audit_action: Option<&str>) -> Result<()> {
        let Self { engine, caller, import, unsaved, .. } = self;
        import.updated_at = engine.now();
        let mut db = engine.store.begin().await?;
        db.save_import(import, unsaved).await?;
        if let Some(action) = audit_action {
            engine
                .audit(&mut db, caller, action, import.id, json!({ "after": import.counts }))
                .await?;
        }
        db.commit().await?;
        unsaved.clear();
        Ok(())
    }
}
