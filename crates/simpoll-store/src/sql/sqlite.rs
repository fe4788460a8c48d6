//! SQLite in WAL mode: one writer and a few readers, each used on its caller's thread.

use std::{
    path::{Path, PathBuf},
    rc::Rc,
    sync::Arc,
    time::Duration,
};

use chrono::SecondsFormat;
use rusqlite::{
    ErrorCode, Statement,
    types::{Value as Stored, ValueRef},
};
use tokio::{
    sync::{Mutex, OwnedMutexGuard, OwnedSemaphorePermit, Semaphore},
    task::block_in_place,
};

use super::{EachRow, Row, Value, record::Cells};
use crate::{Error, Result};

const READERS: usize = 16;

#[derive(Clone)]
pub(super) struct Pool {
    file: Arc<PathBuf>,
    writer: Arc<Mutex<rusqlite::Connection>>,
    idle_readers: Arc<parking_lot::Mutex<Vec<rusqlite::Connection>>>,
    reader_permits: Arc<Semaphore>,
}

pub(super) enum Connection {
    Writer(OwnedMutexGuard<rusqlite::Connection>),
    Reader { connection: Option<rusqlite::Connection>, pool: Pool, _permit: OwnedSemaphorePermit },
}

impl Pool {
    pub fn open(file: &Path) -> Result<Self> {
        let settings = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
            PRAGMA cache_size = -65536; PRAGMA wal_autocheckpoint = 10000;
            PRAGMA journal_size_limit = 134217728; PRAGMA temp_store = MEMORY";
        Ok(Self {
            file: Arc::new(file.into()),
            writer: Arc::new(Mutex::new(connect(file, settings)?)),
            idle_readers: Arc::default(),
            reader_permits: Arc::new(Semaphore::new(READERS)),
        })
    }

    pub async fn reader(&self) -> Result<Connection> {
        let permit = self.reader_permits.clone().acquire_owned().await;
        let _permit = permit.expect("the semaphore is never closed");
        let idle = self.idle_readers.lock().pop();
        let connection = idle.map_or_else(|| connect(&self.file, "PRAGMA query_only = ON"), Ok)?;
        Ok(Connection::Reader { connection: Some(connection), pool: self.clone(), _permit })
    }

    pub async fn begin(&self) -> Result<Connection> {
        let mut connection = Connection::Writer(self.writer.clone().lock_owned().await);
        connection.script("BEGIN IMMEDIATE")?;
        Ok(connection)
    }
}

impl Connection {
    /// Runs the statement once for each row. A parameter that has no more values keeps its last.
    pub fn run<'a>(
        &mut self,
        sql: &str,
        parameters: &[impl AsRef<[Value<'a>]>],
        rows: usize,
        each: EachRow<'_>,
    ) -> Result<u64> {
        let sql = (sql.replace('$', "?").replace("= ANY(", "IN rarray("))
            .replace("FOR UPDATE", "")
            .replace("SKIP LOCKED", "");
        let connection = self.inner();
        block_in_place(|| {
            let mut statement = connection.prepare_cached(&sql)?;
            let mut written = 0;
            for row in 0..rows {
                for (values, number) in parameters.iter().zip(1..) {
                    if let Some(value) = values.as_ref().get(row) {
                        bind(&mut statement, number, value)?;
                    }
                }
                let mut rows = statement.raw_query();
                while let Some(row) = rows.next()? {
                    each(&mut Row::new(row))?;
                }
                written += connection.changes();
            }
            Ok(written)
        })
    }

    pub fn script(&mut self, sql: &str) -> Result<()> {
        Ok(block_in_place(|| self.inner().execute_batch(sql))?)
    }

    fn inner(&self) -> &rusqlite::Connection {
        match self {
            Self::Writer(connection) => connection,
            Self::Reader { connection, .. } => connection.as_ref().expect("taken only on drop"),
        }
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        if !self.inner().is_autocommit() {
            // Should this fail, the next BEGIN reports it.
            let _ = self.inner().execute_batch("ROLLBACK");
        }
        if let Self::Reader { connection, pool, .. } = self {
            pool.idle_readers.lock().extend(connection.take());
        }
    }
}

fn connect(file: &Path, settings: &str) -> Result<rusqlite::Connection> {
    let connection = rusqlite::Connection::open(file)?;
    connection.busy_timeout(Duration::from_secs(10))?;
    connection.set_prepared_statement_cache_capacity(256);
    connection.execute_batch(settings)?;
    rusqlite::vtab::array::load_module(&connection)?;
    Ok(connection)
}

fn bind(statement: &mut Statement<'_>, number: usize, value: &Value<'_>) -> rusqlite::Result<()> {
    match value {
        Value::Text(text) => statement.raw_bind_parameter(number, text.as_ref()),
        Value::List(values) => statement
            .raw_bind_parameter(number, Rc::new(values.iter().map(stored).collect::<Vec<_>>())),
        value => statement.raw_bind_parameter(number, stored(value)),
    }
}

fn stored(value: &Value<'_>) -> Stored {
    match value {
        Value::Null => Stored::Null,
        Value::Bool(flag) => Stored::Integer((*flag).into()),
        Value::Integer(number) => Stored::Integer(*number),
        Value::Real(number) => Stored::Real(*number),
        Value::Text(text) => Stored::Text(text.to_string()),
        // A fixed width makes the text sort as the time does.
        Value::Time(time) => Stored::Text(time.to_rfc3339_opts(SecondsFormat::Micros, true)),
        Value::List(_) => unreachable!("lists do not nest"),
    }
}

impl Cells for rusqlite::Row<'_> {
    fn cell(&self, index: usize) -> Result<Value<'_>> {
        Ok(match self.get_ref(index)? {
            ValueRef::Null => Value::Null,
            ValueRef::Integer(number) => Value::Integer(number),
            ValueRef::Real(number) => Value::Real(number),
            ValueRef::Text(bytes) | ValueRef::Blob(bytes) => {
                Value::Text(String::from_utf8_lossy(bytes))
            }
        })
    }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        use ErrorCode::*;
        use rusqlite::ffi::{SQLITE_CONSTRAINT_PRIMARYKEY, SQLITE_CONSTRAINT_UNIQUE};

        let message = error.to_string();
        match error.sqlite_error().map(|error| (error.code, error.extended_code.get())) {
            Some((_, SQLITE_CONSTRAINT_UNIQUE | SQLITE_CONSTRAINT_PRIMARYKEY)) => {
                Self::Duplicate(message)
            }
            Some((DiskFull | SystemIoFailure | CannotOpen | ReadOnly | DatabaseBusy, _)) => {
                Self::Unavailable(message)
            }
            _ => Self::Statement(message),
        }
    }
}
