//! Adding this worker's activity to the history.

use std::{mem, sync::Arc, time::Duration};

use chrono::TimeDelta;
use simpoll_core::{Activities, Time};
use simpoll_store::HistoryStep;
use strum::VariantArray;

use super::Span;
use crate::{Engine, Result};

/// All workers record at the same beats of the shared clock, so that a step holds whole beats.
const BEAT: TimeDelta = TimeDelta::seconds(2);

pub(crate) async fn step(engine: Arc<Engine>) -> Result<Duration> {
    let beat = last_beat(engine.now());
    let since = beat - BEAT;
    // Once in each of the shortest steps, one worker looks at the queues for all.
    let mut looks = Activities::default();
    if engine.upkeep.leads() && Span::Hour.step_at(since) == since {
        let segments = engine.store.read().await?.segment_counts().await?;
        engine.look_at_queues(&segments, &mut looks).await;
    }
    engine.record_activity(since, looks).await?;
    Ok((beat + BEAT - engine.now()).to_std().unwrap_or_default())
}

/// The time up to which activity has been recorded.
pub(super) fn last_beat(now: Time) -> Time {
    round_down(now, BEAT)
}

pub(super) fn round_down(time: Time, step: TimeDelta) -> Time {
    time - TimeDelta::milliseconds(time.timestamp_millis().rem_euclid(step.num_milliseconds()))
}

impl Engine {
    /// Records what is left when a worker stops.
    pub(crate) async fn record_last_activity(&self) -> Result<()> {
        self.record_activity(last_beat(self.now()), Activities::default()).await
    }

    async fn record_activity(&self, since: Time, mut activities: Activities) -> Result<()> {
        let own = mem::take(&mut *self.monitor.unrecorded.lock());
        activities.add(&own);
        if activities.is_empty() {
            return Ok(());
        }
        let write = async {
            let mut db = self.store.begin().await?;
            for span in Span::VARIANTS {
                let (step_seconds, starts_at) = (span.step_seconds(), span.step_at(since));
                let activities = activities.clone();
                let step = HistoryStep { step_seconds, starts_at, since, activities };
                db.add_to_history(step, starts_at - span.length()).await?;
            }
            db.commit().await
        };
        Ok(write.await.inspect_err(|_| self.monitor.unrecorded.lock().add(&own))?)
    }
}
