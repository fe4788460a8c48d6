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
    /// `None` if the clock is stopped.
    started: Option<Instant>,
    started_at_micros: AtomicI64,
    advanced_micros: AtomicI64,
}

impl Clock {
    /// A clock for tests, which only [`Self::advance`] moves.
    pub fn stopped_at(time: Time) -> Self {
        Self::new(time, None)
    }

    pub fn now(&self) -> Time {
        let micros = self.0.started_at_micros.load(Relaxed)
            + self.0.advanced_micros.load(Relaxed)
            + self.0.started.map_or(0, |started| started.elapsed().as_micros() as i64);
        DateTime::from_timestamp_micros(micros).unwrap_or_default()
    }

    /// Runs ahead of the reference from now on. Tests use it to turn the hour or the month.
    pub fn advance(&self, by: Duration) {
        self.0.advanced_micros.fetch_add(by.as_micros() as i64, Relaxed);
    }

    /// Takes `reference` to be the time at `instant`.
    pub fn set(&self, reference: Time, instant: Instant) {
        self.align(reference, instant, instant);
    }

    /// Takes `reference` to be the time at some instant between `asked` and `answered`. The clock
    /// moves no more than that requires, so a slow answer does not disturb it.
    pub(crate) fn align(&self, reference: Time, asked: Instant, answered: Instant) {
        let Some(started) = self.0.started else { return };
        let start_if_read_at = |instant: Instant| {
            reference.timestamp_micros() - instant.duration_since(started).as_micros() as i64
        };
        self.0.started_at_micros.fetch_max(start_if_read_at(answered), Relaxed);
        self.0.started_at_micros.fetch_min(start_if_read_at(asked), Relaxed);
    }

    fn new(time: Time, started: Option<Instant>) -> Self {
        let started_at_micros = time.timestamp_micros().into();
        Self(Arc::new(Offsets { started, started_at_micros, advanced_micros: 0.into() }))
    }
}

impl Default for Clock {
    fn default() -> Self {
        Self::new(Utc::now(), Some(Instant::now()))
    }
}
