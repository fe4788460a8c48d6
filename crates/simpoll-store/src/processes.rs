//! The running processes of an installation, known by their heartbeats.

use chrono::{DateTime, Utc};
use serde::Serialize;
use simpoll_core::Time;
use utoipa::ToSchema;

use crate::{Db, Result, sql::Table};

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Process {
    pub name: String,
    /// False for a process that only serves the API.
    pub polls: bool,
    pub version: String,
    pub started_at: DateTime<Utc>,
    pub seen_at: DateTime<Utc>,
}

record!(Process in "processes" { name, polls, version, started_at, seen_at });

impl Db {
    /// The oldest first.
    pub async fn processes(&mut self) -> Result<Vec<Process>> {
        self.all(&Process::select("ORDER BY started_at, name"), &[]).await
    }

    pub async fn record_heartbeat(&mut self, process: Process) -> Result<()> {
        let clauses = "ON CONFLICT (name) DO UPDATE SET seen_at = excluded.seen_at";
        self.insert_rows(&[process], clauses).await
    }

    pub async fn remove_process(&mut self, name: &str) -> Result<()> {
        self.execute("DELETE FROM processes WHERE name = $1", &[&name]).await.map(drop)
    }

    /// Answers with how many there were. A frozen process may still hold its row's lock.
    pub async fn remove_processes_silent_since(&mut self, since: Time) -> Result<u64> {
        let sql = "DELETE FROM processes WHERE name IN
            (SELECT name FROM processes WHERE seen_at < $1 FOR UPDATE SKIP LOCKED)";
        self.execute(sql, &[&since]).await
    }
}
