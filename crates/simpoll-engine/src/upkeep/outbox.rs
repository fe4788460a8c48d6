//! Queueing the commands that are overdue, in case a crash or Redis has lost their place.

use std::{sync::Arc, time::Duration};

use simpoll_coord::Placement;
use simpoll_core::{CardId, Job};

use crate::{Engine, Result, settling::Settling};

const STEP: u32 = 2000;
const REST: Duration = Duration::from_secs(1);

pub(super) async fn step(engine: Arc<Engine>) -> Result<Duration> {
    if !engine.upkeep.leads() {
        return Ok(REST);
    }
    let after = std::mem::take(&mut *engine.upkeep.outbox_cursor.lock());
    let mut db = engine.store.read().await?;
    let overdue = db.overdue_commands(engine.now() - REST, after, STEP).await?;
    if overdue.is_empty() {
        return Ok(REST);
    }
    let ids: Vec<CardId> = overdue.iter().map(|&(_, card)| card).collect();
    let cards = db.card_briefs(&ids).await?;
    drop(db);

    let configs = engine.configs();
    let mut settling = Settling::new(&engine, &configs);
    let mut gone = Vec::new();
    for &(due, id) in &overdue {
        let placement = Placement::Within { due, latest: settling.now, even_if_claimed: false };
        match cards.binary_search_by_key(&id, |card| card.id) {
            Ok(at) => settling.place(Job::Command, id, &cards[at].profile, placement),
            Err(_) => gone.push(id),
        }
    }
    settling.try_send().await?;
    if !gone.is_empty() {
        let mut db = engine.store.begin().await?;
        db.forget_cards(&gone).await?;
        db.commit().await?;
    }
    *engine.upkeep.outbox_cursor.lock() =
        overdue.get(STEP as usize - 1).copied().unwrap_or_default();
    Ok(REST)
}
