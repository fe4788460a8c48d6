//! Each process says in SQL that it lives. That also probes the database, and settles who leads.

use std::{
    sync::{Arc, atomic::Ordering::Relaxed},
    time::Duration,
};

use simpoll_store::{ImportState, Process, Subject};
use tokio::{task::JoinSet, time::timeout};
use tracing::{info, warn};

use crate::{Engine, Error, Result};

const EVERY: Duration = Duration::from_secs(1);
const PATIENCE: Duration = Duration::from_secs(10);
/// A process that has been silent for this long is taken for dead.
const SILENCE: Duration = Duration::from_secs(8);

pub(super) async fn step(engine: Arc<Engine>) -> Result<Duration> {
    let too_slow = || Err(Error::Unavailable("the database does not answer".into()));
    let outcome = timeout(PATIENCE, engine.beat()).await.unwrap_or_else(|_| too_slow());
    if !engine.upkeep.database_is_up.swap(outcome.is_ok(), Relaxed) && outcome.is_ok() {
        info!("the database is answering again");
    }
    outcome.map(|()| EVERY)
}

impl Engine {
    /// The oldest first.
    pub async fn live_processes(&self) -> Result<Vec<Process>> {
        let mut processes = self.store.read().await?.processes().await?;
        let since = self.now() - SILENCE;
        processes.retain(|process| process.seen_at >= since);
        Ok(processes)
    }

    pub(crate) async fn join(&self, alone: bool) -> Result<()> {
        if alone {
            let mut db = self.store.begin().await?;
            for process in db.processes().await? {
                db.remove_process(&process.name).await?;
            }
            db.commit().await?;
        }
        // The config file may have switched an account between observing and enforcing.
        let mut db = self.store.begin().await?;
        db.request_reviews(&[Subject::Commands], false).await?;
        db.commit().await?;
        self.upkeep.review_soon();
        self.beat().await?;
        self.restore_limits().await?;
        self.heal_if_needed().await
    }

    pub(crate) async fn leave(&self, mut duties: JoinSet<()>) {
        duties.shutdown().await;
        if let Err(error) = self.record_last_activity().await {
            warn!(%error, "the last checks are missing from the statistics");
        }
        let goodbye = async {
            let mut db = self.store.begin().await?;
            db.remove_process(&self.upkeep.process_name).await?;
            // An import that is cut off may have stored cards that it has not queued.
            let imports = db.imports(i64::MAX, 100).await?;
            let importing = imports.iter().any(|import| {
                import.state == ImportState::Running && import.updated_at >= self.upkeep.started_at
            });
            if importing || self.upkeep.sweep_is_owed.load(Relaxed) {
                db.request_sweep().await?;
            }
            db.commit().await
        };
        if let Err(error) = goodbye.await {
            warn!(%error, "this process could not sign off; it will be taken for dead");
        }
    }

    async fn beat(&self) -> Result<()> {
        let upkeep = &self.upkeep;
        let mut db = self.store.begin().await?;
        let now = self.now();
        db.record_heartbeat(Process {
            name: upkeep.process_name.clone(),
            polls: upkeep.polls,
            version: env!("CARGO_PKG_VERSION").into(),
            started_at: upkeep.started_at,
            seen_at: now,
        })
        .await?;
        // It may have died between storing a card and queueing it.
        if db.remove_processes_silent_since(now - SILENCE).await? > 0 {
            db.request_sweep().await?;
        }
        self.fresh_configs(&mut db).await?;
        self.exchange_account_news(&mut db).await?;
        db.commit().await?;
        let leader = self.live_processes().await?.into_iter().find(|process| process.polls);
        upkeep
            .leads
            .store(leader.is_some_and(|leader| leader.name == upkeep.process_name), Relaxed);
        Ok(())
    }
}
