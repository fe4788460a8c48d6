//! Measuring the service.
//!
//! A worker counts its checks in memory, and `record` adds them to the history in SQL every two
//! seconds. `stats` reads the last minute of that history, so any process can speak for all, and
//! `history` reads the rest. `metrics` is for Prometheus. `census` keeps the fleet's counts true.

pub(crate) mod census;
mod history;
mod metrics;
pub(crate) mod record;
mod stats;

use std::{sync::Arc, time::Instant};

use parking_lot::Mutex;
use simpoll_core::{Activities, Activity, Lane};

pub use history::{History, HistoryQuery, Span};
pub use stats::{AccountStats, Fleet, LaneStats, Stats, TaskTypeStats};

#[derive(Default)]
pub(crate) struct Monitor {
    since_start: Mutex<Activities>,
    /// What the history in SQL does not have yet.
    unrecorded: Mutex<Activities>,
    /// Locked while it is renewed, so that any number of readers cost as much as one.
    latest: tokio::sync::Mutex<Option<(Instant, Arc<Stats>)>>,
}

impl Monitor {
    /// Takes in a batch of finished checks.
    pub fn add(&self, batch: &[(Lane, Activity)]) {
        for (lane, activity) in batch {
            self.since_start.lock().lane(lane).add(activity);
            self.unrecorded.lock().lane(lane).add(activity);
        }
    }
}
