//! One time for all workers, whatever their own clocks say.

use std::{
    sync::{
        Arc,
        atomic::{AtomicI64, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use chrono::{DateTime, Utc};
use simpoll_core::Time;

/// Runs on the monotonic clock, and is set from a reference: Redis, or else the system.
#[derive(Clone, Debug)]
pub struct Clock(Arc<Offsets>);

#[derive(Debug)]
struct Offsets {
    started: Instant,
    started_at_micros: AtomicI64,
    advanced_micros: AtomicI64,
}

impl Clock {
    pub fn now(&self) -> Time {
        let micros = self.0.started_at_micros.load(Relaxed)
            + self.0.advanced_micros.load(Relaxed)
            + self.0.started.elapsed().as_micros() as i64;
        DateTime::from_timestamp_micros(micros).unwrap_or_default()
    }

    /// Runs ahead of the reference from now on. Tests use it to turn the hour or the month.
    pub fn advance(&self, by: Duration) {
        self.0.advanced_micros.fetch_add(by.as_micros() as i64, Relaxed);
    }

    /// Takes `reference` to be the time at `instant`.
    pub fn set(&self, reference: Time, instant: Instant) {
        let elapsed = instant.duration_since(self.0.started).as_micros() as i64;
        self.0.started_at_micros.store(reference.timestamp_micros() - elapsed, Relaxed);
    }
}

impl Default for Clock {
    fn default() -> Self {
        Self(Arc::new(Offsets {
            started: Instant::now(),
            started_at_micros: Utc::now().timestamp_micros().into(),
            advanced_micros: 0.into(),
        }))
    }
}
