//! Spending live calls where money is at stake.
//!
//! Where a daily sweep covers every card anyway, live calls may be far too few for all that are
//! due. Then half of them go to the due cards with the least allowance left, and the other half to
//! the queue as it is, so that no card waits for ever.

use std::{
    collections::BinaryHeap,
    sync::Arc,
    time::{Duration, Instant},
};

use simpoll_coord::Placement;
use simpoll_core::{CardId, Job, Lane};
use tokio::time::sleep;

use super::{Carrier, statements::IDS_A_STEP};
use crate::{Engine, Result};

const REST: Duration = Duration::from_secs(5);
/// Behind whatever people have asked for.
const FIRST_RANK: u8 = 128;
const MOST_CARDS: usize = 50_000;

pub(crate) async fn step(engine: Arc<Engine>) -> Result<Duration> {
    let began = Instant::now();
    for carrier in engine.carriers.values().filter(|_| engine.upkeep.leads()) {
        let Some(spacing) = carrier.spacing().filter(|_| carrier.sweeps_daily()) else { continue };
        let lane = [Lane { job: Job::CardData, account: carrier.account.name.clone() }];
        let due = engine.coordinator.backlogs(&lane).await?[0].due;
        if due as f64 <= REST.div_duration_f64(spacing) || carrier.is_paused() {
            continue;
        }
        let mut nearest = nearest_their_limit(&engine, carrier).await?;
        // The next look comes after a rest, and takes as long as this one.
        let calls_until_then = (REST + began.elapsed()).div_duration_f64(spacing);
        nearest.truncate((calls_until_then / 2.0).ceil() as usize);
        let hurry = |(bytes_left, card): (i64, CardId)| {
            let rank = FIRST_RANK + bytes_left.ilog2() as u8;
            (card, Placement::Urge { rank, only_if_due: true })
        };
        let placements: Vec<_> = nearest.into_iter().map(hurry).collect();
        engine.coordinator.place(&lane[0], &placements).await?;
    }
    Ok(REST)
}

/// The due cards that have any bytes left, those with the fewest first.
async fn nearest_their_limit(engine: &Engine, carrier: &Carrier) -> Result<Vec<(i64, CardId)>> {
    let (name, configs) = (&carrier.account.name, engine.configs());
    let last_id = engine.store.read().await?.last_card_id().await?.0;
    let mut nearest = BinaryHeap::new();
    for first in (0..=last_id).step_by(IDS_A_STEP as usize) {
        let (began, now) = (Instant::now(), engine.now());
        let cards = engine.store.read().await?.bytes_left(name, first..first + IDS_A_STEP).await?;
        for (card, profile, checks, bytes_left) in cards {
            let window = configs.window(Job::CardData, &profile, &checks, now);
            if bytes_left > 0 && window.is_some_and(|window| window.due <= now) {
                nearest.push((bytes_left, card));
            }
            if nearest.len() > MOST_CARDS {
                nearest.pop();
            }
        }
        // The walk takes a tenth of one database connection's time.
        sleep(began.elapsed() * 9).await;
    }
    Ok(nearest.into_sorted_vec())
}
