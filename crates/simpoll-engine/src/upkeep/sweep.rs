//! The walk over all cards that puts each into its right queues.
//!
//! It hurries when queues were lost or configs changed. Otherwise it strolls, to find the odd card
//! that a crash or other software left in the wrong place.

use std::{sync::Arc, time::Duration};

use simpoll_core::CardId;
use tracing::info;

use crate::{Engine, Result, settling::Settling};

const HURRIED_STEP: u32 = 5000;
/// Ten million cards take under six hours.
const STROLLING_STEP: u32 = 500;
const REST: Duration = Duration::from_secs(1);
/// Whoever found the queues missing fills them for this long, in case the leader has just died.
const STAND_IN_FOR: Duration = Duration::from_secs(10);

pub(super) async fn step(engine: Arc<Engine>) -> Result<Duration> {
    let stands_in =
        engine.upkeep.healed.lock().is_some_and(|healed| healed.elapsed() < STAND_IN_FOR);
    if !engine.upkeep.leads() && !stands_in {
        return Ok(REST);
    }
    let mut db = engine.store.read().await?;
    let sweep = db.sweep().await?;
    let hurried = sweep.ids_left > 0;
    let configs = engine.fresh_configs(&mut db).await?;
    let most = if hurried { HURRIED_STEP } else { STROLLING_STEP };
    let cards = db.card_briefs_after(sweep.after_card, most).await?;
    drop(db);

    let mut settling = Settling::new(&engine, &configs);
    cards.iter().for_each(|card| settling.schedule(card.id, &card.profile, &card.checks));
    settling.try_send().await?;

    let reached = cards.get(most as usize - 1).map(|card| card.id);
    let reached = reached.filter(|reached| !hurried || *reached < sweep.last_card);
    let covered = reached.unwrap_or(sweep.last_card).0 - sweep.after_card.0;
    let ids_left = if hurried { (sweep.ids_left - covered).max(0) } else { 0 };
    let after = reached.unwrap_or(CardId(0));
    if (after, ids_left) != (sweep.after_card, sweep.ids_left) {
        let mut db = engine.store.begin().await?;
        db.advance_sweep(sweep, after, ids_left).await?;
        db.commit().await?;
    }
    if hurried && ids_left == 0 {
        info!("every card is in its queues");
    }
    Ok(if ids_left > 0 { Duration::ZERO } else { REST })
}
