//! Finding the repeated rows of a file too large to remember in memory.

use rusqlite::{Connection, params};

use crate::Result;

/// The keys seen so far, in a temporary file that goes away with this value. Its methods block.
pub struct Repeats(Connection);

/// What is known of the first row that had a key.
pub struct FirstSeen {
    pub row: i64,
    pub fingerprint: i64,
}

impl Repeats {
    pub fn new() -> Result<Self> {
        // SQLite takes an empty path for a private file.
        let connection = Connection::open("")?;
        connection.execute_batch(
            "PRAGMA journal_mode = OFF; PRAGMA cache_size = -16384;
             CREATE TABLE seen (key BLOB PRIMARY KEY, row, fingerprint) WITHOUT ROWID;
             BEGIN",
        )?;
        Ok(Self(connection))
    }

    /// `None` if the key is new.
    pub fn note(&mut self, key: &[u8], row: i64, fingerprint: i64) -> Result<Option<FirstSeen>> {
        let insert = "INSERT OR IGNORE INTO seen VALUES (?1, ?2, ?3)";
        if self.0.prepare_cached(insert)?.execute(params![key, row, fingerprint])? == 1 {
            return Ok(None);
        }
        let mut select =
            self.0.prepare_cached("SELECT row, fingerprint FROM seen WHERE key = ?1")?;
        let (row, fingerprint) = select.query_row([key], |found| found.try_into())?;
        Ok(Some(FirstSeen { row, fingerprint }))
    }
}
