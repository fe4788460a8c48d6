//! Starts, renewals and expiries at their instant, whatever config a card has.

use std::{sync::Arc, time::Duration};

use simpoll_core::Urgency;

use crate::{Engine, Result, books::Books};

const STEP: u32 = 500;
/// An instant that is set closer than this may be noticed this late.
const LONGEST_REST: Duration = Duration::from_secs(1);

pub(super) async fn step(engine: Arc<Engine>) -> Result<Duration> {
    if !engine.upkeep.leads() {
        return Ok(LONGEST_REST);
    }
    let next = engine.store.read().await?.next_timed_change().await?;
    let now = engine.now();
    if next.is_none_or(|next| next > now) {
        let wait = next.and_then(|next| (next - now).to_std().ok());
        return Ok(wait.unwrap_or(LONGEST_REST).min(LONGEST_REST));
    }
    let mut db = engine.store.begin().await?;
    let mut due = db.owners_due(now, STEP).await?;
    let many = due.cards.len() + due.pools.len() >= STEP as usize;
    let cards = db.lock_cards(&due.cards).await?;
    let mut books = Books::open(&engine, &mut db, cards, &due.pools).await?;
    books.judge_all(if many { Urgency::Bulk } else { Urgency::Soon });
    // Other software may have deleted a card and left its packages.
    due.cards.retain(|&card| books.find(card).is_none());
    db.forget_cards(&due.cards).await?;
    books.commit(db).await?;
    Ok(Duration::ZERO)
}
