//! Restoring limits and queues from SQL when the coordinator has lost them, or may have.

use std::{
    sync::{Arc, atomic::Ordering::Relaxed},
    time::{Duration, Instant},
};

use simpoll_core::TaskType;
use strum::VariantArray;
use tracing::{info, warn};

use crate::{Engine, Result};

const EVERY: Duration = Duration::from_secs(1);
/// Time for other workers to reconnect and reassert their calls in flight.
const GRACE: Duration = Duration::from_secs(2);

pub(super) async fn step(engine: Arc<Engine>) -> Result<Duration> {
    let upkeep = &engine.upkeep;
    if let Err(error) = engine.coordinator.ping().await {
        upkeep.coordinator_is_up.store(false, Relaxed);
        return Err(error.into());
    }
    if !upkeep.coordinator_is_up() {
        engine.restore_limits().await?;
        upkeep.coordinator_is_up.store(true, Relaxed);
        info!("Redis is answering again");
    }
    engine.heal_if_needed().await?;
    if upkeep.sweep_is_owed.swap(false, Relaxed) {
        engine.request_sweep().await.inspect_err(|_| upkeep.owe_sweep())?;
    }
    Ok(EVERY)
}

impl Engine {
    pub(super) async fn heal_if_needed(&self) -> Result<()> {
        if !self.coordinator.needs_healing().await? {
            return Ok(());
        }
        self.restore_limits().await?;
        *self.upkeep.healed.lock() = Some(Instant::now());
        self.request_sweep().await?;
        let processes = self.live_processes().await?;
        let has_peers =
            (processes.iter()).any(|peer| peer.polls && peer.name != self.upkeep.process_name);
        self.coordinator.mark_healed(if has_peers { GRACE } else { Duration::ZERO }).await?;
        // Whatever a sweep queued before the mark may have been lost along with the rest.
        self.request_sweep().await?;
        info!("limits are restored, and queues are filling from the database");
        Ok(())
    }

    /// The table is the truth. Its row stays locked throughout, so no change is undone.
    pub(crate) async fn restore_limits(&self) -> Result<()> {
        for &task_type in TaskType::VARIANTS {
            let mut db = self.store.begin().await?;
            let limit = db.lock_limit(task_type).await?;
            let found = self.coordinator.slot_status(task_type).await?.limit;
            if found != Some(limit) {
                self.coordinator.set_limit(task_type, limit).await?;
            }
            db.commit().await?;
            if let Some(old_value) = found.filter(|found| *found != limit) {
                warn!(%task_type, old_value, new_value = limit, "a limit differed from the table's");
            }
        }
        Ok(())
    }

    async fn request_sweep(&self) -> Result<()> {
        let mut db = self.store.begin().await?;
        db.request_sweep().await?;
        db.commit().await?;
        self.upkeep.sweep_soon();
        Ok(())
    }
}
