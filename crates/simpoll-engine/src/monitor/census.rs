//! Keeping the fleet's counts short and true.
//!
//! simpoll counts its own changes as it makes them. A census finds what other software has done.

use std::{sync::Arc, time::Duration};

use chrono::TimeDelta;
use tracing::info;

use crate::{Engine, Result};

const REST: Duration = Duration::from_secs(5);
/// The time between two censuses grows with their cost: ten million cards get one in 5.5 hours.
const MILLISECONDS_PER_CARD: i64 = 2;
const SHORTEST_GAP: TimeDelta = TimeDelta::seconds(10);

pub(crate) async fn step(engine: Arc<Engine>) -> Result<Duration> {
    if !engine.upkeep.leads() {
        return Ok(REST);
    }
    let mut db = engine.store.read().await?;
    let needs_folding = db.card_counts_need_folding().await?;
    let cards: i64 = db.segment_counts().await?.iter().map(|found| found.counts.cards).sum();
    let gap = TimeDelta::milliseconds(cards * MILLISECONDS_PER_CARD).max(SHORTEST_GAP);
    let last = db.last_census().await?;
    let differences = if engine.now() >= last + gap { Some(db.take_census().await?) } else { None };
    drop(db);

    if let Some(differences) = differences {
        let mut db = engine.store.begin().await?;
        db.apply_census(&differences, last, engine.now()).await?;
        db.commit().await?;
        if !differences.is_empty() {
            info!(segments = differences.len(), "the fleet's counts were corrected");
        }
    }
    if needs_folding {
        let mut db = engine.store.begin().await?;
        db.fold_card_counts().await?;
        db.commit().await?;
    }
    Ok(REST)
}
