//! A folder, a simulated carrier and, for a cluster, a database and a Redis of the test's own.

use std::{fs, path::PathBuf};

use redis::FromRedisValue;
use simpoll_sim::{Settings, Simulator};
use simpoll_testbed::{Database, Proxy, Redis};
use tempfile::TempDir;
use tokio_postgres::{NoTls, SimpleQueryMessage};

pub const ADMIN_TOKEN: &str = "test-admin-token";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Deployment {
    Embedded,
    Cluster,
}

pub struct Installation {
    /// Account `default` is a gateway account on it.
    pub carrier: Simulator,
    /// Goes at the end of `[accounts.default]`: more keys for it, or further accounts.
    pub more_config: String,
    pub folder: TempDir,
    pub cluster: Option<Cluster>,
}

/// The product reaches both servers through proxies, which a test can cut.
pub struct Cluster {
    pub database: Database,
    pub database_proxy: Proxy,
    pub redis: Redis,
    pub redis_proxy: Proxy,
}

impl Installation {
    pub async fn new(on: Deployment) -> Self {
        let mut cluster = None;
        if on == Deployment::Cluster {
            let (database, redis) = tokio::join!(Database::create(), Redis::start());
            let (database_proxy, redis_proxy) =
                (Proxy::to(database.port()).await, Proxy::to(redis.port()).await);
            cluster = Some(Cluster { database, database_proxy, redis, redis_proxy });
        }
        let carrier = Simulator::start(Settings::default()).await;
        Self { carrier, more_config: String::new(), folder: TempDir::new().unwrap(), cluster }
    }

    pub fn with_config(self, more_config: &str) -> Self {
        Self { more_config: more_config.into(), ..self }
    }

    pub fn cluster(&self) -> &Cluster {
        self.cluster.as_ref().expect("this test needs a cluster")
    }

    pub fn write_config(&self) -> PathBuf {
        let mut text = format!("listen = '127.0.0.1:0'\nadmin_token = '{ADMIN_TOKEN}'\n");
        if let Some(Cluster { database, database_proxy, redis_proxy, .. }) = &self.cluster {
            text += &format!("database_url = '{}'\n", database.url_through(database_proxy.port()));
            text += &format!("redis_url = 'redis://127.0.0.1:{}'\n", redis_proxy.port());
        }
        text += &format!(
            "[accounts.default]\nconnector = 'gateway'\nbase_url = '{}'\n",
            self.carrier.url()
        );
        let path = self.folder.path().join("simpoll.toml");
        fs::write(&path, text + &self.more_config).unwrap();
        path
    }

    /// Runs a statement as other software would. Answers with the first column, as text.
    pub async fn sql(&self, sql: &str) -> Vec<String> {
        let Some(cluster) = &self.cluster else {
            let file = self.folder.path().join("simpoll-data/simpoll.db");
            return tokio::task::block_in_place(|| sqlite(&file, sql));
        };
        let (client, connection) =
            tokio_postgres::connect(&cluster.database.url(), NoTls).await.unwrap();
        tokio::spawn(connection);
        let first_column = |message| match message {
            SimpleQueryMessage::Row(row) => Some(row.get(0).unwrap_or("NULL").to_owned()),
            _ => None,
        };
        client.simple_query(sql).await.unwrap().into_iter().filter_map(first_column).collect()
    }

    /// Inserts this many test cards as other software would, numbered from 0.
    pub async fn insert_cards(&self, count: usize) {
        self.sql(&format!(
            "WITH RECURSIVE n (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i + 1 < {count})
             INSERT INTO iot_cards (iccid)
             SELECT '89860' || substr(CAST(1000000000000000 + i AS TEXT), 2) FROM n"
        ))
        .await;
    }

    /// Makes the database refuse updates of a table's rows that meet a condition on `OLD` and `NEW`.
    pub async fn refuse_updates(&self, table: &str, condition: &str) {
        let trigger = format!(
            "CREATE TRIGGER refuse BEFORE UPDATE ON {table} FOR EACH ROW WHEN ({condition})"
        );
        self.sql(&match self.cluster {
            None => format!("{trigger} BEGIN SELECT RAISE(ABORT, 'refused'); END"),
            Some(_) => format!(
                "CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''refused''; END';
                 {trigger} EXECUTE FUNCTION refuse()"
            ),
        })
        .await;
    }

    /// Sends a command, such as `GET key`, through a plain Redis client.
    pub fn redis<T: FromRedisValue>(&self, command: &str) -> T {
        let mut connection = redis::Client::open(self.cluster().redis.url()).unwrap();
        let words: Vec<&str> = command.split(' ').collect();
        redis::cmd(words[0]).arg(&words[1..]).query(&mut connection).unwrap()
    }
}

fn sqlite(file: &std::path::Path, sql: &str) -> Vec<String> {
    use rusqlite::types::Value;

    let connection = rusqlite::Connection::open(file).unwrap();
    connection.busy_timeout(std::time::Duration::from_secs(60)).unwrap();
    let mut statement = connection.prepare(sql).unwrap();
    let rows = statement.query_map([], |row| {
        Ok(match row.get(0)? {
            Value::Integer(number) => number.to_string(),
            Value::Text(text) => text,
            other => format!("{other:?}").to_uppercase(),
        })
    });
    rows.unwrap().map(Result::unwrap).collect()
}
