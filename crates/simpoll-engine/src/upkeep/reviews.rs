//! Judging many cards again: the members of a pool whose packages changed, or those whose
//! enforcement may have. Whoever asks for a review starts on it; the leader sees to the rest.

use std::{
    sync::{Arc, atomic::Ordering::Relaxed},
    time::Duration,
};

use simpoll_core::Urgency;

use crate::{Engine, Result, books::Books};

const STEP: u32 = 500;
const REST: Duration = Duration::from_secs(1);

pub(super) async fn step(engine: Arc<Engine>) -> Result<Duration> {
    if !engine.upkeep.reviewing.swap(false, Relaxed) && !engine.upkeep.leads() {
        return Ok(REST);
    }
    let Some(review) = engine.store.read().await?.next_review().await? else { return Ok(REST) };
    engine.upkeep.reviewing.store(true, Relaxed);
    let mut db = engine.store.begin().await?;
    let ids = db.cards_to_review(&review, STEP).await?;
    let cards = db.lock_cards(&ids).await?;
    let mut books = Books::open(&engine, &mut db, cards, &[]).await?;
    books.judge_all(if review.urgent { Urgency::Soon } else { Urgency::Bulk });
    let closed = books.close(&mut db).await?;
    db.advance_review(&review, ids.get(STEP as usize - 1).copied()).await?;
    engine.commit_closed(db, &closed).await?;
    Ok(Duration::ZERO)
}
