//! The thread that turns a file into chunks.

use std::{mem, ops::ControlFlow, path::Path};

use simpoll_sheet::{FileError, KeptRow, Rejection, Row, Summary};
use simpoll_store::Repeats;
use tokio::sync::mpsc;

use super::{Loader, Step};
use crate::{Engine, Error, Result};

/// Long rows make short chunks.
const CHUNK_BYTES: usize = 8 << 20;

pub(super) struct Chunk<Item> {
    pub items: Vec<Item>,
    /// The rows that were not skipped, in order. Each `Ok` stands for the next of `items`.
    pub rows: Vec<Result<KeptRow, Rejection>>,
    pub skipped: u32,
    pub progress: f32,
    bytes: usize,
}

/// Ends early if nobody receives the chunks any more.
pub(super) fn read<L: Loader>(
    engine: &Engine,
    file: &Path,
    chunks: mpsc::Sender<Chunk<L::Item>>,
) -> Result<Summary> {
    let mut repeats = Repeats::new()?;
    let mut chunk = Chunk::new();
    let mut added = Ok(());
    let summary = simpoll_sheet::read(file, L::COLUMNS, |row| {
        added = chunk.add(row, |row| L::parse(engine, row, &mut repeats));
        let is_full = chunk.rows.len() == L::CHUNK_ROWS || chunk.bytes > CHUNK_BYTES;
        if added.is_err()
            || is_full && chunks.blocking_send(mem::replace(&mut chunk, Chunk::new())).is_err()
        {
            return ControlFlow::Break(());
        }
        ControlFlow::Continue(())
    });
    added?;
    let summary = summary.map_err(|error| match error {
        FileError::Io(error) => {
            Error::Unavailable(format!("an upload in TMPDIR cannot be read or copied: {error}"))
        }
        error => Error::Invalid(error.to_string()),
    })?;
    // A receiver that is gone has its own error to report.
    let _ = chunks.blocking_send(chunk);
    Ok(summary)
}

impl<Item> Chunk<Item> {
    fn new() -> Self {
        Self { items: Vec::new(), rows: Vec::new(), skipped: 0, progress: 0.0, bytes: 0 }
    }

    fn add(
        &mut self,
        row: Result<Row, Rejection>,
        parse: impl FnOnce(&Row) -> Result<Step<Item>>,
    ) -> Result<()> {
        let row = match row {
            Ok(row) => {
                self.progress = row.progress();
                match parse(&row)? {
                    Step::Load(item) => {
                        self.items.push(item);
                        Ok(row.keep())
                    }
                    Step::Reject(message) => Err(row.keep().reject(message)),
                    Step::Skip => {
                        self.skipped += 1;
                        return Ok(());
                    }
                }
            }
            Err(rejection) => Err(rejection),
        };
        self.bytes += row.as_ref().map_or_else(Rejection::bytes, KeptRow::bytes);
        self.rows.push(row);
        Ok(())
    }
}
