//! Applying the alert rules, on the worker that leads.
//!
//! A pass changes alerts and queues their messages in one transaction, under one lock. So however
//! many workers believe that they lead, each message is queued once.

mod measures;
mod pass;
mod rules;

use std::{sync::Arc, time::Duration};

use simpoll_core::{EventKind, Measure};
use simpoll_store::Alerting;

pub use simpoll_store::AlertFilter;

use self::pass::Pass;
use crate::{Engine, Result};

const REST: Duration = Duration::from_secs(3);
const EVENTS_A_PASS: u32 = 5000;

/// Judges the rules on levels. Those whose measure cannot be taken stay as they are.
pub(crate) async fn watch(engine: Arc<Engine>) -> Result<Duration> {
    if !engine.upkeep.leads() {
        return Ok(REST);
    }
    let measured_at = engine.now();
    let samples = engine.measure(engine.measures_due(measured_at).await?).await;

    let mut db = engine.store.begin().await?;
    let stored = db.lock_alerting().await?;
    let now = engine.now();
    // A worker that was frozen must not undo what another has made of newer measurements.
    if stored.measured_at.is_some_and(|other| measured_at < other && other <= now) {
        return Ok(REST);
    }
    db.save_alerting(Alerting { measured_at: Some(measured_at), ..stored }).await?;
    let (mut pass, rules) = Pass::begin(db, now).await?;
    for rule in rules {
        if let Some(samples) = samples.get(&rule.terms.measure) {
            let judged = rule.judge(pass.open(&rule), samples, pass.audience(&rule), now);
            pass.save(&rule, judged).await?;
        }
    }
    pass.commit().await?;
    Ok(REST)
}

/// Gathers new events into digests, and sends those that are complete.
pub(crate) async fn gather(engine: Arc<Engine>) -> Result<Duration> {
    if !engine.upkeep.leads() {
        return Ok(REST);
    }
    let kinds: Vec<EventKind> = Measure::all().filter_map(Measure::event_kind).collect();
    let after = engine.store.read().await?.alerting().await?.after_event;
    let stretch = engine.read_feed(after, &kinds, EVENTS_A_PASS).await?;

    let mut db = engine.store.begin().await?;
    let stored = db.lock_alerting().await?;
    if stored.after_event != after {
        return Ok(REST);
    }
    if stretch.through != after {
        db.save_alerting(Alerting { after_event: stretch.through, ..stored }).await?;
    }
    let now = engine.now();
    let (mut pass, rules) = Pass::begin(db, now).await?;
    for rule in rules.into_iter().filter(|rule| rule.terms.measure.info().digest) {
        let Some(mut digest) = rule.gather(pass.open(&rule).pop(), &stretch.events, now) else {
            continue;
        };
        let mut notice = None;
        if !stretch.has_more {
            let previous = pass.db.last_digest_at(rule.id).await?;
            notice = rule.report(&mut digest, previous, pass.audience(&rule), now);
        }
        pass.save(&rule, vec![(digest, notice)]).await?;
    }
    pass.commit().await?;
    Ok(if stretch.has_more { Duration::ZERO } else { REST })
}
