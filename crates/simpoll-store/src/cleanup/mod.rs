//! Retention times, and the runs that apply them.

mod batch;
mod plans;

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use simpoll_core::Time;
use utoipa::ToSchema;

pub use batch::Progress;
pub use plans::{KEPT_TABLES, Records};

use crate::{Db, Result, sql::Table};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Retention {
    /// False keeps the records for ever.
    #[serde(default = "simpoll_core::yes")]
    pub enabled: bool,
    pub days: u32,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct CleanupRun {
    pub id: i64,
    /// The name of the token that asked for it; null for the daily run.
    pub operator: Option<String>,
    pub started_at: DateTime<Utc>,
    pub finished_at: Option<DateTime<Utc>>,
    /// Null once it has finished.
    pub working_on: Option<Records>,
    #[serde(skip)]
    pub after_key: i64,
    /// Rows removed so far, by kind of record.
    #[schema(value_type = HashMap<String, u64>)]
    pub removed: BTreeMap<Records, u64>,
}

struct RetentionRow {
    records: Records,
    retention: Retention,
}

name_fields!(Records);
json_fields!(BTreeMap<Records, u64>);
record!(Retention { enabled, days });
record!(RetentionRow in "retention" { records, retention });
record!(CleanupRun in "cleanup_runs" {
    id, operator, started_at, finished_at, working_on, after_key, removed,
});

impl Db {
    pub async fn retention(&mut self, records: Records) -> Result<Retention> {
        let sql = "SELECT enabled, days FROM retention WHERE records = $1";
        let default = Retention { enabled: true, days: records.default_days() };
        Ok(self.optional(sql, &[&records]).await?.unwrap_or(default))
    }

    pub async fn set_retention(&mut self, records: Records, retention: Retention) -> Result<()> {
        let clauses =
            "ON CONFLICT (records) DO UPDATE SET enabled = excluded.enabled, days = excluded.days";
        self.insert_rows(&[RetentionRow { records, retention }], clauses).await
    }

    /// When the last run began, or else the installation; and whether that run is still going.
    pub async fn last_cleanup(&mut self) -> Result<(Time, bool)> {
        let sql = "SELECT last_started_at, coalesce(
            (SELECT finished_at IS NULL FROM cleanup_runs ORDER BY id DESC LIMIT 1), FALSE)
            FROM cleanup WHERE id = 1";
        self.one(sql, &[]).await
    }

    /// Makes those who start or advance a run take turns. Answers with the run that is going on.
    pub async fn lock_cleanup(&mut self) -> Result<Option<CleanupRun>> {
        self.one::<i64>("SELECT id FROM cleanup WHERE id = 1 FOR UPDATE", &[]).await?;
        Ok(self.cleanup_runs(i64::MAX, 1).await?.pop().filter(|run| run.finished_at.is_none()))
    }

    /// The newest first.
    pub async fn cleanup_runs(&mut self, before: i64, most: u32) -> Result<Vec<CleanupRun>> {
        let clauses = "WHERE id < $1 ORDER BY id DESC LIMIT $2";
        self.all(&CleanupRun::select(clauses), &[&before, &most]).await
    }

    pub async fn cleanup_run(&mut self, id: i64) -> Result<Option<CleanupRun>> {
        self.optional(&CleanupRun::select("WHERE id = $1"), &[&id]).await
    }

    pub async fn insert_cleanup_run(&mut self, run: CleanupRun) -> Result<CleanupRun> {
        self.execute("UPDATE cleanup SET last_started_at = $1", &[&run.started_at]).await?;
        Ok(CleanupRun { id: self.insert(&run).await?, ..run })
    }

    pub async fn update_cleanup_run(&mut self, run: &CleanupRun) -> Result<()> {
        self.update_rows(std::slice::from_ref(run)).await.map(drop)
    }
}
