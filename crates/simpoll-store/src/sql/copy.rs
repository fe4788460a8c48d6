//! Copies of a whole SQLite database: into another file, or into PostgreSQL.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    path::Path,
};

use rusqlite::{Connection, OpenFlags};

use super::{Db, Field, FromRow, Row, Store, Value};
use crate::{Error, Result};

const ROWS_AT_ONCE: i64 = 2000;

/// A table's name, and its columns with their types in PostgreSQL.
struct Layout {
    table: String,
    columns: Vec<(String, String)>,
}

/// It is equal for equal rows, in whatever order they come.
#[derive(Default, PartialEq)]
struct Digest {
    rows: u64,
    sum_of_hashes: u64,
}

/// Writes a consistent copy of a database that may be in use to a new or empty file, and checks it.
/// It blocks, and leaves the source's schema as it is.
pub fn back_up_sqlite(source: &Path, copy: &Path) -> Result<()> {
    let source = Connection::open_with_flags(source, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    source.execute("VACUUM INTO ?1", [copy.to_string_lossy()])?;
    let verdict: String =
        Connection::open(copy)?.query_row("PRAGMA quick_check", [], |row| row.get(0))?;
    if verdict != "ok" {
        return Err(Error::Statement(format!("the copy is damaged: {verdict}")));
    }
    Ok(())
}

impl Store {
    /// Copies every table from SQLite, which nobody may be writing to, into an unused PostgreSQL
    /// database. It commits only if all that it reads back is equal. `progress` is told each table
    /// and its rows so far; the answer has their totals.
    pub async fn copy_to(
        &self,
        target: &Store,
        mut progress: impl FnMut(&str, u64),
    ) -> Result<Vec<(String, u64)>> {
        let (mut source, mut target) = (self.read().await?, target.begin().await?);
        target.script("SET LOCAL enable_seqscan = on; LOCK TABLE iot_cards, audit_log").await?;
        let in_use = "SELECT EXISTS (SELECT FROM iot_cards) OR EXISTS (SELECT FROM audit_log)
            OR EXISTS (SELECT FROM processes)";
        if target.one(in_use, &[]).await? {
            return Err(Error::Refused(
                "simpoll has already been used in the target; give an empty database or schema"
                    .into(),
            ));
        }
        let mut tables = source.table_names().await?;
        tables.retain(|table| !table.starts_with("sqlite_"));
        tables.sort();
        let mut copied = Vec::new();
        for table in tables {
            let layout = Layout::of(table, &mut source, &mut target).await?;
            let written = layout.copy(&mut source, &mut target, &mut progress).await?;
            if layout.digest(&mut target).await? != written {
                return Err(Error::Statement(format!("the copy of {} differs", layout.table)));
            }
            layout.continue_ids(&mut source, &mut target).await?;
            copied.push((layout.table, written.rows));
        }
        target.commit().await?;
        Ok(copied)
    }
}

impl Layout {
    async fn of(table: String, source: &mut Db, target: &mut Db) -> Result<Self> {
        let names: Vec<String> =
            source.all("SELECT name FROM pragma_table_info($1)", &[&table]).await?;
        let sql = "SELECT attname, format_type(atttypid, NULL) FROM pg_attribute
            WHERE attrelid = to_regclass($1) AND attname::text = ANY($2)";
        let columns: Vec<_> = target.all(sql, &[&table, &&names[..]]).await?;
        if columns.len() != names.len() {
            return Err(Error::Refused(format!(
                "the table {table}, or one of its columns, is not simpoll's; move it elsewhere first"
            )));
        }
        Ok(Self { table, columns })
    }

    async fn copy(
        &self,
        source: &mut Db,
        target: &mut Db,
        progress: &mut impl FnMut(&str, u64),
    ) -> Result<Digest> {
        let (table, names) = (&self.table, self.names());
        let arrays = self.columns.iter().zip(1..).map(|((_, kind), n)| format!("${n}::{kind}[]"));
        let arrays = arrays.collect::<Vec<_>>().join(", ");
        let insert = format!("INSERT INTO {table} ({names}) SELECT * FROM unnest({arrays})");
        let select = format!(
            "SELECT {names}, rowid FROM {table} WHERE rowid > $1 ORDER BY rowid LIMIT {ROWS_AT_ONCE}"
        );
        // The migrations have put their first rows there.
        target.script(&format!("TRUNCATE {table}")).await?;
        let (mut digest, mut after) = (Digest::default(), i64::MIN);
        loop {
            let mut arrays = vec![Vec::new(); self.columns.len()];
            let params = [Value::Integer(after)];
            let mut gather = |row: &mut Row<'_>| {
                let values = self.read(row, &mut digest)?;
                arrays.iter_mut().zip(values).for_each(|(array, value)| array.push(value));
                after = i64::from_row(row)?;
                Ok(())
            };
            source.run(&select, &params, &mut gather).await?;
            if arrays[0].is_empty() {
                return Ok(digest);
            }
            let arrays: Vec<_> = arrays.into_iter().map(Value::List).collect();
            target.run(&insert, &arrays, &mut |_| Ok(())).await?;
            progress(table, digest.rows);
        }
    }

    async fn digest(&self, db: &mut Db) -> Result<Digest> {
        let mut digest = Digest::default();
        let select = format!("SELECT {} FROM {}", self.names(), self.table);
        db.run(&select, &[], &mut |row| self.read(row, &mut digest).map(drop)).await?;
        Ok(digest)
    }

    /// The ids of deleted rows must not be given out again either.
    async fn continue_ids(&self, source: &mut Db, target: &mut Db) -> Result<()> {
        let sql = "SELECT seq FROM sqlite_sequence WHERE name = $1 AND seq > 0";
        if let Some(last) = source.optional::<i64>(sql, &[&self.table]).await? {
            let sql = "SELECT setval(pg_get_serial_sequence($1, 'id'), $2)";
            target.execute(sql, &[&self.table, &last]).await?;
        }
        Ok(())
    }

    /// The row's values as PostgreSQL has them, from either database.
    fn read(&self, row: &mut Row<'_>, digest: &mut Digest) -> Result<Vec<Value<'static>>> {
        let mut hasher = DefaultHasher::new();
        let mut values = Vec::with_capacity(self.columns.len());
        for (name, kind) in &self.columns {
            let value = typed(row.next_value()?, kind, &mut hasher);
            values.push(value.ok_or_else(|| {
                Error::Statement(format!("{}.{name} holds a value that is no {kind}", self.table))
            })?);
        }
        digest.rows += 1;
        digest.sum_of_hashes = digest.sum_of_hashes.wrapping_add(hasher.finish());
        Ok(values)
    }

    fn names(&self) -> String {
        self.columns.iter().map(|(name, _)| format!("\"{name}\"")).collect::<Vec<_>>().join(", ")
    }
}

/// SQLite keeps flags as integers and times as text.
fn typed(value: Value<'_>, kind: &str, hasher: &mut DefaultHasher) -> Option<Value<'static>> {
    fn read<T: Field + Hash>(value: Value<'_>, hasher: &mut DefaultHasher) -> Option<T> {
        T::from_value(value).inspect(|read| read.hash(hasher))
    }
    (value == Value::Null).hash(hasher);
    Some(match kind {
        _ if value == Value::Null => Value::Null,
        "boolean" => Value::Bool(read(value, hasher)?),
        "smallint" | "integer" | "bigint" => Value::Integer(read(value, hasher)?),
        "timestamp with time zone" => Value::Time(read(value, hasher)?),
        "double precision" => {
            Value::Real(f64::from_value(value).inspect(|real| real.to_bits().hash(hasher))?)
        }
        _ => Value::Text(read::<String>(value, hasher)?.into()),
    })
}
