//! The walk over all cards that puts each into its right queues.
//!
//! It hurries when queues were lost or configs changed. Otherwise it strolls, to find the odd card
//! that a crash or other software left in the wrong place.

use std::{sync::Arc, time::Duration};

use futures_util::{TryFutureExt, future::try_join};
use simpoll_core::{CardBrief, CardId, Configs};
use tracing::info;

use crate::{Engine, Result, settling::Settling};

/// So many pages, of so many cards.
const HURRIED_STEP: (u32, u32) = (20, 4000);
/// Ten million cards take under six hours.
const STROLLING_STEP: (u32, u32) = (1, 500);
const REST: Duration = Duration::from_secs(1);
/// Whoever found the queues missing fills them for this long, in case the leader has just died.
const STAND_IN_FOR: Duration = Duration::from_secs(10);

pub(super) async fn step(engine: Arc<Engine>) -> Result<Duration> {
    let stands_in =
        engine.upkeep.healed.lock().is_some_and(|healed| healed.elapsed() < STAND_IN_FOR);
    if !engine.upkeep.leads() && !stands_in {
        return Ok(REST);
    }
    let sweep = engine.store.read().await?.sweep().await?;
    let hurried = sweep.ids_left > 0;
    let (pages, size) = if hurried { HURRIED_STEP } else { STROLLING_STEP };
    let reached = walk(&engine, sweep.after_card, pages, size).await?;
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

/// Reads each page while the one before it is queued. Answers with the last card, unless the
/// fleet ended first.
async fn walk(engine: &Engine, after: CardId, pages: u32, size: u32) -> Result<Option<CardId>> {
    let (mut page, mut left) = (read(engine, after, size).await?, pages);
    loop {
        left -= 1;
        let (configs, cards) = page;
        let mut settling = Settling::new(engine, &configs);
        cards.iter().for_each(|card| settling.schedule(card.id, &card.profile, &card.checks));
        let sent = settling.try_send().err_into();
        match cards.get(size as usize - 1).map(|card| card.id) {
            Some(last) if left > 0 => ((), page) = try_join(sent, read(engine, last, size)).await?,
            last => return sent.await.map(|()| last),
        }
    }
}

async fn read(engine: &Engine, after: CardId, most: u32) -> Result<(Arc<Configs>, Vec<CardBrief>)> {
    let mut db = engine.store.read().await?;
    Ok((engine.fresh_configs(&mut db).await?, db.card_briefs_after(after, most).await?))
}
