//! The daily sweep and closing reads: a walk that queues the cards which lack the latest statement.
//!
//! The walk keeps no record, since each card's meter says whether it has been served. So it can
//! start afresh at any time, and does so several times a day to make up for lost queues.

use std::{sync::Arc, time::Duration};

use simpoll_coord::{Due, Placement};
use simpoll_core::{Job, Lane, Statement, Time};

use super::Carrier;
use crate::{Engine, Result};

pub(super) const IDS_A_STEP: i64 = 5000;
/// The walk waits while this many cards are queued, so that the queue stays small.
const ENOUGH_QUEUED: u64 = 5000;
const START_AFRESH_AFTER: Duration = Duration::from_hours(6);
const REST: Duration = Duration::from_secs(1);

#[derive(Clone, Copy)]
pub(super) struct Walk {
    statement: Statement,
    began: Time,
    next_id: i64,
}

pub(crate) async fn step(engine: Arc<Engine>) -> Result<Duration> {
    let mut rest = REST;
    for carrier in engine.carriers.values().filter(|_| engine.upkeep.leads()) {
        if let Some(statement) = carrier.statement()
            && walk_on(&engine, carrier, statement).await?
        {
            rest = Duration::from_millis(20);
        }
    }
    Ok(rest)
}

impl Carrier {
    /// `None` if the carrier gives no statements.
    pub(super) fn statement(&self) -> Option<Statement> {
        let daily = self.account.connector.statements()?.daily;
        Some(Statement::latest(daily, self.coordinator.clock().now(), &self.account.calendar))
    }
}

/// Answers whether it took a step.
async fn walk_on(engine: &Engine, carrier: &Carrier, statement: Statement) -> Result<bool> {
    let (account, now) = (&carrier.account, engine.now());
    let current =
        |walk: &Walk| walk.statement == statement && now < walk.began + START_AFRESH_AFTER;
    let walk = carrier.standing.lock().walk.filter(current);
    let walk = walk.unwrap_or(Walk { statement, began: now, next_id: 0 });
    let end = engine.store.read().await?.last_card_id().await?.0 + 1;
    let lane = [Lane { job: Job::Statement, account: account.name.clone() }];
    if walk.next_id >= end || engine.coordinator.backlogs(&lane).await?[0].queued >= ENOUGH_QUEUED {
        return Ok(false);
    }
    let next_id = end.min(walk.next_id + IDS_A_STEP);
    let cards = engine.store.read().await?.meters(&account.name, walk.next_id..next_id).await?;
    let (configs, daily) = (engine.configs(), carrier.sweeps_daily());
    let placements: Vec<_> = (cards.iter())
        .filter(|(_, profile, checks, meter)| {
            configs.interval(Job::CardData, profile, checks).is_some()
                && meter.lacks(statement, &account.calendar)
                // Without a daily sweep, a statement only completes a history that has begun.
                && (daily || meter.usage_cycle.is_some())
        })
        .map(|(id, ..)| (*id, Placement::NoLaterThan(Due::At(now))))
        .collect();
    engine.coordinator.place(&lane[0], &placements).await?;
    carrier.standing.lock().walk = Some(Walk { next_id, ..walk });
    Ok(true)
}
