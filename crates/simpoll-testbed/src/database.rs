//! A PostgreSQL database for one test.

use std::{env, sync::mpsc, thread, time::Duration};

use tokio_postgres::NoTls;
use url::Url;

/// An empty database on the server in `SIMPOLL_TEST_DATABASE_URL`. It is dropped with this value.
pub struct Database {
    server: Url,
    name: String,
}

impl Database {
    pub async fn create() -> Self {
        let server = env::var("SIMPOLL_TEST_DATABASE_URL")
            .expect("SIMPOLL_TEST_DATABASE_URL is not set: run scripts/test");
        let server = Url::parse(&server).expect("SIMPOLL_TEST_DATABASE_URL is not a URL");
        let name = format!("simpoll_test_{:016x}", fastrand::u64(..));
        execute(&server, &format!("CREATE DATABASE {name}"))
            .await
            .expect("cannot create a database at SIMPOLL_TEST_DATABASE_URL");
        Self { server, name }
    }

    pub fn url(&self) -> String {
        self.url_through(self.port())
    }

    /// The server's port.
    pub fn port(&self) -> u16 {
        self.server.port().unwrap_or(5432)
    }

    /// The URL with another port, such as that of a [`crate::Proxy`].
    pub fn url_through(&self, port: u16) -> String {
        let mut url = self.server.clone();
        url.set_path(&self.name);
        url.set_port(Some(port)).expect("SIMPOLL_TEST_DATABASE_URL names no host");
        url.into()
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        let server = self.server.clone();
        let statement = format!("DROP DATABASE {} WITH (FORCE)", self.name);
        let (done, finished) = mpsc::channel();
        thread::spawn(move || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
            done.send(runtime.map(|runtime| runtime.block_on(execute(&server, &statement)))).ok();
        });
        // PostgreSQL may be waiting for a client on the very thread that is blocked here.
        finished.recv_timeout(Duration::from_secs(1)).ok();
    }
}

async fn execute(server: &Url, statement: &str) -> Result<(), tokio_postgres::Error> {
    let (client, connection) = tokio_postgres::connect(server.as_str(), NoTls).await?;
    tokio::spawn(connection);
    client.batch_execute(statement).await
}
