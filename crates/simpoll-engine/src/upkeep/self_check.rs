//! Every five minutes: are the limits the table's, and is every counted slot backed by a lease?

use std::{sync::Arc, time::Duration};

use simpoll_coord::SlotStatus;
use simpoll_core::TaskType;
use strum::VariantArray;
use tracing::{error, warn};

use crate::{Engine, Result};

pub(super) const EVERY: Duration = Duration::from_mins(5);
const LOOK_AT_CLOCK: Duration = Duration::from_secs(1);

pub(super) async fn step(engine: Arc<Engine>) -> Result<Duration> {
    let now = engine.now();
    if now < *engine.upkeep.next_self_check.lock() || !engine.upkeep.leads() {
        return Ok(LOOK_AT_CLOCK);
    }
    engine.restore_limits().await?;
    for &task_type in TaskType::VARIANTS {
        let SlotStatus { current, leased, .. } = engine.coordinator.slot_status(task_type).await?;
        if current > leased {
            warn!(%task_type, current_concurrency = current, leased, "a slot count is stuck");
            let reset = engine.coordinator.reset_slots(task_type).await?;
            error!(%task_type, before = reset.before, after = reset.after, "a wrong slot count was reset");
        }
    }
    *engine.upkeep.next_self_check.lock() = now + EVERY;
    Ok(LOOK_AT_CLOCK)
}
