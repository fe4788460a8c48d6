//! One way to talk to both databases.
//!
//! Statements are written for PostgreSQL, within what SQLite understands too. For SQLite, `$1`
//! becomes `?1`, `= ANY($1)` becomes a list lookup and row locks are dropped, since it has one
//! writer at a time. PostgreSQL plans each statement once, without seeing its parameters.

#[macro_use]
mod record;
#[macro_use]
mod value;

mod bulk;
mod copy;
mod filter;
mod grid;
mod postgres;
mod sqlite;

use std::path::Path;

pub use copy::back_up_sqlite;
pub(crate) use filter::and_equal;
pub(crate) use record::{Column, Columns, FromRow, Row, Table};
pub(crate) use value::{Field, Param, Value};

use crate::{Error, Result};

/// A database whose schema is up to date.
#[derive(Clone)]
pub struct Store(Backend);

#[derive(Clone)]
enum Backend {
    Sqlite(sqlite::Pool),
    Postgres(postgres::Pool),
}

/// A connection. If it is in a transaction, dropping it rolls back.
pub struct Db(Connection);

enum Connection {
    Sqlite(sqlite::Connection),
    Postgres(postgres::Connection),
}

pub(crate) type Params<'a> = &'a [&'a dyn Param];

impl Store {
    /// Needs a multi-threaded runtime, as statements run on the caller's thread.
    pub async fn sqlite(file: &Path) -> Result<Self> {
        Self(Backend::Sqlite(sqlite::Pool::open(file)?)).migrated().await
    }

    /// With a `schema`, the tables live there, and it is created if need be.
    pub async fn postgres(url: &str, schema: Option<&str>) -> Result<Self> {
        Self(Backend::Postgres(postgres::Pool::open(url, schema).await?)).migrated().await
    }

    /// A connection for reading only.
    pub async fn read(&self) -> Result<Db> {
        Ok(Db(match &self.0 {
            Backend::Sqlite(pool) => Connection::Sqlite(pool.reader().await?),
            Backend::Postgres(pool) => Connection::Postgres(pool.connection().await?),
        }))
    }

    /// Starts a transaction. SQLite has one at a time, so keep it short and never nest two.
    pub async fn begin(&self) -> Result<Db> {
        Ok(Db(match &self.0 {
            Backend::Sqlite(pool) => Connection::Sqlite(pool.begin().await?),
            Backend::Postgres(pool) => Connection::Postgres(pool.begin().await?),
        }))
    }
}

impl Db {
    pub async fn commit(mut self) -> Result<()> {
        match &mut self.0 {
            Connection::Sqlite(connection) => connection.script("COMMIT"),
            Connection::Postgres(connection) => connection.commit().await,
        }
    }

    pub(crate) fn is_postgres(&self) -> bool {
        matches!(self.0, Connection::Postgres(_))
    }

    pub(crate) async fn all<T: FromRow>(
        &mut self,
        sql: &str,
        params: Params<'_>,
    ) -> Result<Vec<T>> {
        let mut found = Vec::new();
        let mut collect = |row: &mut Row<'_>| T::from_row(row).map(|item| found.push(item));
        self.run(sql, &values(params), &mut collect).await?;
        Ok(found)
    }

    pub(crate) async fn optional<T: FromRow>(
        &mut self,
        sql: &str,
        params: Params<'_>,
    ) -> Result<Option<T>> {
        Ok(self.all(sql, params).await?.pop())
    }

    pub(crate) async fn one<T: FromRow>(&mut self, sql: &str, params: Params<'_>) -> Result<T> {
        let found = self.optional(sql, params).await?;
        found.ok_or_else(|| Error::Statement(format!("no row came from: {sql}")))
    }

    /// Answers with the number of rows that were written.
    pub(crate) async fn execute(&mut self, sql: &str, params: Params<'_>) -> Result<u64> {
        self.run(sql, &values(params), &mut |_| Ok(())).await
    }

    /// Runs several statements as they are written.
    pub(crate) async fn script(&mut self, sql: &str) -> Result<()> {
        match &mut self.0 {
            Connection::Sqlite(connection) => connection.script(sql),
            Connection::Postgres(connection) => connection.script(sql).await,
        }
    }

    async fn run(&mut self, sql: &str, values: &[Value<'_>], each: EachRow<'_>) -> Result<u64> {
        if values.iter().any(Value::holds_nul) {
            return Err(Error::NulInText);
        }
        match &mut self.0 {
            Connection::Sqlite(connection) => {
                connection.run(sql, values.as_chunks::<1>().0, 1, each)
            }
            Connection::Postgres(connection) => connection.run(sql, values, each).await,
        }
    }
}

type EachRow<'a> = &'a mut (dyn FnMut(&mut Row<'_>) -> Result<()> + Send);

fn values<'a>(params: Params<'a>) -> Vec<Value<'a>> {
    params.iter().map(|param| param.to_value()).collect()
}
