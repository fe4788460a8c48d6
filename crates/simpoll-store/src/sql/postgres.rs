//! PostgreSQL, through a pool of connections that keep their prepared statements.

use std::{error::Error as _, pin::pin, sync::Arc, time::Duration};

use bytes::BytesMut;
use deadpool_postgres::{Hook, HookError, Manager, Object, PoolError, Runtime};
use futures_util::TryStreamExt;
use rustls_platform_verifier::ConfigVerifierExt;
use tokio_postgres::{
    Config, NoTls,
    config::SslMode,
    types::{FromSql, IsNull, ToSql, Type, to_sql_checked},
};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::{EachRow, Row, Value, record::Cells};
use crate::{Error, Result};

const CONNECTIONS: usize = 16;
const PATIENCE: Duration = Duration::from_secs(5);

/// Planning a statement over a thousand ids costs more than running it, so plans are kept; and a
/// kept plan must not scan a table that was small when it was made. A frozen worker loses its locks.
const SESSION: &str = "SET plan_cache_mode = force_generic_plan; SET enable_seqscan = off;
    SET jit = off; SET idle_in_transaction_session_timeout = '15s'";

#[derive(Clone)]
pub(super) struct Pool(deadpool_postgres::Pool);

pub(super) struct Connection {
    client: Option<Object>,
    in_transaction: bool,
}

type WireError = Box<dyn std::error::Error + Send + Sync>;

impl Pool {
    pub async fn open(url: &str, schema: Option<&str>) -> Result<Self> {
        // The driver does not know this mode by name, but it is what `require` does here.
        let url = url.replace("sslmode=verify-full", "sslmode=require");
        let mut config: Config = url.parse().map_err(|error| Error::Refused(describe(&error)))?;
        config
            .application_name("simpoll")
            .connect_timeout(PATIENCE)
            .tcp_user_timeout(3 * PATIENCE)
            .keepalives_idle(2 * PATIENCE)
            .keepalives_interval(PATIENCE);
        // Only a verified certificate is worth having, and only a server that was set up for
        // `sslmode=require` can be expected to show one.
        let manager = match config.get_ssl_mode() {
            SslMode::Require => Manager::new(config, verified_tls()?),
            _ => Manager::new(config, NoTls),
        };
        let schema = schema.map(|name| format!("\"{}\"", name.replace('"', "\"\"")));
        let session: Arc<str> = match &schema {
            Some(schema) => format!("{SESSION}; SET search_path = {schema}").into(),
            None => SESSION.into(),
        };
        let prepare = Hook::async_fn(move |client, _| {
            let session = session.clone();
            Box::pin(
                async move { client.batch_execute(&session).await.map_err(HookError::Backend) },
            )
        });
        let pool = (deadpool_postgres::Pool::builder(manager).max_size(CONNECTIONS))
            .runtime(Runtime::Tokio1)
            .wait_timeout(Some(2 * PATIENCE))
            .create_timeout(Some(PATIENCE))
            .post_create(prepare)
            .build();
        let pool = Self(pool.expect("the timeouts have a runtime"));
        if let Some(schema) = schema {
            pool.create_missing(&schema).await?;
        }
        Ok(pool)
    }

    pub async fn connection(&self) -> Result<Connection> {
        let client = self.0.get().await.map_err(|error| match error {
            PoolError::Backend(error) => Error::Unavailable(describe(&error)),
            other => Error::Unavailable(other.to_string()),
        })?;
        Ok(Connection { client: Some(client), in_transaction: false })
    }

    pub async fn begin(&self) -> Result<Connection> {
        let mut connection = self.connection().await?;
        connection.in_transaction = true;
        connection.script("BEGIN").await?;
        Ok(connection)
    }

    /// A user who was given the schema need not have the right to create one.
    async fn create_missing(&self, schema: &str) -> Result<()> {
        let mut connection = self.connection().await?;
        let current = connection.client().query_one("SELECT current_schema()::text", &[]).await?;
        if current.try_get::<_, Option<&str>>(0)?.is_some() {
            return Ok(());
        }
        match connection.script(&format!("CREATE SCHEMA IF NOT EXISTS {schema}")).await {
            // Another worker got there first.
            Err(Error::Duplicate(_)) => Ok(()),
            outcome => outcome,
        }
    }
}

impl Connection {
    pub async fn run(&mut self, sql: &str, values: &[Value<'_>], each: EachRow<'_>) -> Result<u64> {
        let client = self.client();
        // Updates name the columns that changed, so their variety has no fixed bound.
        if client.statement_cache.size() > 1000 {
            client.statement_cache.clear();
        }
        let statement = client.prepare_cached(sql).await?;
        let mut rows = pin!(client.query_raw(&statement, values).await?);
        while let Some(row) = rows.try_next().await? {
            each(&mut Row::new(&row))?;
        }
        Ok(rows.rows_affected().unwrap_or(0))
    }

    pub async fn script(&mut self, sql: &str) -> Result<()> {
        Ok(self.client().batch_execute(sql).await?)
    }

    pub async fn commit(&mut self) -> Result<()> {
        // PostgreSQL answers a bare COMMIT of a failed transaction with a silent rollback.
        self.script("SELECT; COMMIT").await?;
        self.in_transaction = false;
        Ok(())
    }

    fn client(&self) -> &Object {
        self.client.as_ref().expect("taken only on drop")
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        if let Some(client) = self.client.take_if(|_| self.in_transaction) {
            // A rollback fails only on a dead connection, which the pool then discards.
            tokio::spawn(async move { client.batch_execute("ROLLBACK").await });
        }
    }
}

fn verified_tls() -> Result<MakeRustlsConnect> {
    let config = rustls::ClientConfig::with_platform_verifier()
        .map_err(|error| Error::Refused(format!("TLS cannot be set up: {error}")))?;
    Ok(MakeRustlsConnect::new(config))
}

impl ToSql for Value<'_> {
    fn to_sql(&self, wanted: &Type, out: &mut BytesMut) -> Result<IsNull, WireError> {
        match (self, wanted) {
            (Value::Null, _) => Ok(IsNull::Yes),
            (Value::Bool(flag), _) => flag.to_sql_checked(wanted, out),
            (Value::Integer(number), &Type::INT2) => i16::try_from(*number)?.to_sql(wanted, out),
            (Value::Integer(number), &Type::INT4) => i32::try_from(*number)?.to_sql(wanted, out),
            (Value::Integer(number), _) => number.to_sql_checked(wanted, out),
            (Value::Real(number), _) => number.to_sql_checked(wanted, out),
            (Value::Text(text), _) => text.to_sql_checked(wanted, out),
            (Value::Time(time), _) => time.to_sql_checked(wanted, out),
            (Value::List(values), _) => values.to_sql_checked(wanted, out),
        }
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}

impl<'a> FromSql<'a> for Value<'a> {
    fn from_sql(given: &Type, raw: &'a [u8]) -> Result<Self, WireError> {
        Ok(match *given {
            Type::BOOL => Value::Bool(FromSql::from_sql(given, raw)?),
            Type::INT2 => Value::Integer(i16::from_sql(given, raw)?.into()),
            Type::INT4 => Value::Integer(i32::from_sql(given, raw)?.into()),
            Type::INT8 => Value::Integer(FromSql::from_sql(given, raw)?),
            Type::FLOAT8 => Value::Real(FromSql::from_sql(given, raw)?),
            Type::TIMESTAMPTZ => Value::Time(FromSql::from_sql(given, raw)?),
            Type::TEXT | Type::NAME => Value::Text(<&str>::from_sql(given, raw)?.into()),
            _ => return Err(format!("a column of type {given} needs a cast").into()),
        })
    }

    fn from_sql_null(_: &Type) -> Result<Self, WireError> {
        Ok(Value::Null)
    }

    fn accepts(_: &Type) -> bool {
        true
    }
}

impl Cells for tokio_postgres::Row {
    fn cell(&self, index: usize) -> Result<Value<'_>> {
        Ok(self.try_get(index)?)
    }
}

impl From<tokio_postgres::Error> for Error {
    fn from(error: tokio_postgres::Error) -> Self {
        let message = describe(&error);
        let broken =
            error.is_closed() || error.source().is_some_and(|cause| cause.is::<std::io::Error>());
        match error.code().map(|state| (&state.code()[..2], state.code())) {
            Some((_, "23505")) => Self::Duplicate(message),
            Some(("40", _)) => Self::Contention(message),
            // The connection, resources, shutdown, I/O; and a standby, which is read-only.
            Some(("08" | "53" | "57" | "58", _) | (_, "25006")) => Self::Unavailable(message),
            None if broken => Self::Unavailable(message),
            _ => Self::Statement(message),
        }
    }
}

/// Leaves out the server's details, which may quote a row.
fn describe(error: &tokio_postgres::Error) -> String {
    match (error.as_db_error(), error.source()) {
        (Some(reported), _) => reported.message().into(),
        (None, Some(cause)) => format!("{error}: {cause}"),
        (None, None) => error.to_string(),
    }
}
