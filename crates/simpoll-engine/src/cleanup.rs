//! Removing old records: daily or on request, a batch at a time, by the worker that leads.

use std::{
    collections::BTreeMap,
    sync::Arc,
    time::{Duration, Instant},
};

use chrono::{DateTime, TimeDelta, Utc};
use serde::Serialize;
use serde_json::json;
use simpoll_core::{Caller, Time};
pub use simpoll_store::{CleanupRun, Records, Retention};
use simpoll_store::{Db, KEPT_TABLES};
use strum::VariantArray;
use tracing::info;
use utoipa::ToSchema;

use crate::{Engine, Error, Page, Paging, Result};

const EVERY: TimeDelta = TimeDelta::days(1);
const IDLE_REST: Duration = Duration::from_secs(2);
/// After a batch, the database is left alone for this many times as long as the batch took.
const REST_FACTOR: u32 = 4;
const MOST_DAYS: u32 = 36_500;
const PREVIEW_BATCHES: usize = 50;
const PREVIEW_ROWS: u32 = 50_000;

#[derive(Debug, Serialize, ToSchema)]
pub struct Cleanup {
    pub items: Vec<RetentionView>,
    pub kept_tables: Vec<KeptTable>,
    pub next_run_at: DateTime<Utc>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct RetentionView {
    pub records: Records,
    pub enabled: bool,
    pub days: u32,
    pub default_days: u32,
    pub least_days: u32,
    pub tables: Vec<&'static str>,
}

/// A table that is never cleaned up.
#[derive(Debug, Serialize, ToSchema)]
pub struct KeptTable {
    pub table: &'static str,
    pub reason: &'static str,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct CleanupPreview {
    pub records: Records,
    pub older_than: DateTime<Utc>,
    /// The rows that a run would remove now.
    pub rows: u64,
    /// False if counting stopped early, so that there may be more.
    pub exact: bool,
}

pub(crate) async fn step(engine: Arc<Engine>) -> Result<Duration> {
    if !engine.upkeep.leads() {
        return Ok(IDLE_REST);
    }
    let is_due = |(started, running): (Time, bool)| running || engine.now() - started >= EVERY;
    if !is_due(engine.store.read().await?.last_cleanup().await?) {
        return Ok(IDLE_REST);
    }
    let mut db = engine.store.begin().await?;
    let began = Instant::now();
    match db.lock_cleanup().await? {
        Some(run) => engine.advance_cleanup(&mut db, run).await?,
        None if is_due(db.last_cleanup().await?) => {
            drop(engine.begin_cleanup(&mut db, None).await?)
        }
        None => {}
    }
    db.commit().await?;
    Ok(began.elapsed() * REST_FACTOR)
}

impl Engine {
    pub async fn cleanup(&self) -> Result<Cleanup> {
        let mut db = self.store.read().await?;
        let mut items = Vec::new();
        for &records in Records::VARIANTS {
            items.push(RetentionView::new(records, db.retention(records).await?));
        }
        let kept_tables = KEPT_TABLES.iter().map(|&(table, reason)| KeptTable { table, reason });
        let next_run_at = db.last_cleanup().await?.0 + EVERY;
        Ok(Cleanup { items, kept_tables: kept_tables.collect(), next_run_at })
    }

    pub async fn set_retention(
        &self,
        caller: &Caller,
        records: Records,
        retention: Retention,
    ) -> Result<RetentionView> {
        check_days(records, retention.days)?;
        let mut db = self.store.begin().await?;
        db.lock_cleanup().await?;
        let detail = json!({ "before": db.retention(records).await?, "after": retention });
        db.set_retention(records, retention).await?;
        self.audit(&mut db, caller, "retention.update", records, detail).await?;
        db.commit().await?;
        Ok(RetentionView::new(records, retention))
    }

    /// `days` tries out another retention time.
    pub async fn preview_cleanup(
        &self,
        records: Records,
        days: Option<u32>,
    ) -> Result<CleanupPreview> {
        let mut db = self.store.read().await?;
        let retention = match days {
            Some(days) => Retention { enabled: true, days },
            None => db.retention(records).await?,
        };
        check_days(records, retention.days)?;
        let older_than = self.cutoff(retention);
        let (mut rows, mut next) = (0, retention.enabled.then_some(0));
        let is_few = |rows| rows < u64::from(PREVIEW_ROWS);
        for _ in 0..PREVIEW_BATCHES {
            let Some(after) = next.filter(|_| is_few(rows)) else { break };
            let counted = db.count_expired(records, older_than, after, PREVIEW_ROWS).await?;
            (rows, next) = (rows + counted.rows, counted.next);
        }
        Ok(CleanupPreview { records, older_than, rows, exact: next.is_none() && is_few(rows) })
    }

    /// Answers with the run that is going on, if there is one.
    pub async fn start_cleanup(&self, caller: &Caller) -> Result<CleanupRun> {
        let mut db = self.store.begin().await?;
        if let Some(running) = db.lock_cleanup().await? {
            return Ok(running);
        }
        let run = self.begin_cleanup(&mut db, Some(caller.name.clone())).await?;
        self.audit(&mut db, caller, "cleanup.start", run.id, json!({})).await?;
        db.commit().await?;
        Ok(run)
    }

    /// The newest first.
    pub async fn cleanup_runs(&self, paging: &Paging) -> Result<Page<CleanupRun>> {
        let (limit, before) = (paging.limit()?, paging.before()?);
        let runs = self.store.read().await?.cleanup_runs(before, limit + 1).await?;
        Ok(Page::cut(runs, limit, |run| run.id))
    }

    pub async fn cleanup_run(&self, id: i64) -> Result<CleanupRun> {
        self.store.read().await?.cleanup_run(id).await?.ok_or(Error::NotFound("cleanup run"))
    }

    async fn begin_cleanup(&self, db: &mut Db, operator: Option<String>) -> Result<CleanupRun> {
        let run = CleanupRun {
            id: 0,
            operator,
            started_at: self.now(),
            finished_at: None,
            working_on: Records::VARIANTS.first().copied(),
            after_key: 0,
            removed: BTreeMap::new(),
        };
        Ok(db.insert_cleanup_run(run).await?)
    }

    /// The run's place is saved with each batch, so any worker can take it up.
    async fn advance_cleanup(&self, db: &mut Db, mut run: CleanupRun) -> Result<()> {
        if let Some(records) = run.working_on {
            let retention = db.retention(records).await?;
            let mut next = None;
            if retention.enabled {
                let batch =
                    db.remove_expired(records, self.cutoff(retention), run.after_key).await?;
                *run.removed.entry(records).or_default() += batch.rows;
                next = batch.next;
            }
            run.after_key = next.unwrap_or(0);
            if next.is_none() {
                run.working_on = Records::VARIANTS.iter().copied().find(|&later| later > records);
            }
        }
        if run.working_on.is_none() {
            run.finished_at = Some(self.now());
            info!(run = run.id, rows = run.removed.values().sum::<u64>(), "cleanup finished");
        }
        Ok(db.update_cleanup_run(&run).await?)
    }

    fn cutoff(&self, retention: Retention) -> Time {
        self.now() - TimeDelta::days(retention.days.into())
    }
}

impl RetentionView {
    fn new(records: Records, Retention { enabled, days }: Retention) -> Self {
        let (default_days, least_days) = (records.default_days(), records.least_days());
        Self { records, enabled, days, default_days, least_days, tables: records.tables() }
    }
}

fn check_days(records: Records, days: u32) -> Result<()> {
    let least = records.least_days();
    if !(least..=MOST_DAYS).contains(&days) {
        return Err(Error::Invalid(format!("days must be {least} to {MOST_DAYS} for {records}")));
    }
    Ok(())
}
