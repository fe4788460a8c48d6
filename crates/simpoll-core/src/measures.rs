//! The figures that operators read, worked out from activity.

use std::time::Duration;

use serde::Serialize;
use utoipa::ToSchema;

use crate::{Activities, Job, Lane, Latencies, QueueLooks};

/// How some lanes did over a period. A figure is null when there is nothing to take it from.
#[derive(Clone, Debug, Default, PartialEq, Serialize, ToSchema)]
pub struct Measures {
    pub checks_per_second: f64,
    pub succeeded: u64,
    pub failed: u64,
    /// In percent.
    pub success_rate: Option<f64>,
    /// Of carrier calls, failed ones included.
    pub latency_ms: Option<Latency>,
    pub queued: Option<u64>,
    /// Cards that are due and waiting.
    pub backlog: Option<u64>,
    /// How long the oldest of them has waited.
    pub lag_seconds: Option<f64>,
    /// In percent: the cards whose recurring checks are neither overdue nor failing.
    pub freshness: Option<f64>,
}

/// Percentiles are up to 15% too high, and never too low.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, ToSchema)]
pub struct Latency {
    pub mean: f64,
    pub p50: f64,
    pub p95: f64,
    pub p99: f64,
}

impl Activities {
    /// The measures of the `wanted` lanes together, given that this all happened in `period`.
    pub fn measure(&self, period: Duration, wanted: impl Fn(&Lane) -> bool) -> Measures {
        let mut measures = Measures::default();
        let mut latencies = Latencies::default();
        let (mut fresh, mut watched) = (0.0, 0.0);
        for (lane, activity) in self.iter().filter(|(lane, _)| wanted(lane)) {
            measures.succeeded += activity.succeeded;
            measures.failed += activity.failed;
            if lane.job.calls_carrier() {
                latencies.add(&activity.latencies);
            }
            let QueueLooks { looks, queued, due, lag_ms, .. } = activity.queue;
            if looks == 0 {
                continue;
            }
            *measures.queued.get_or_insert(0) += queued.div_ceil(looks);
            *measures.backlog.get_or_insert(0) += due.div_ceil(looks);
            let lag = measures.lag_seconds.get_or_insert(0.0);
            *lag = lag.max(lag_ms as f64 / 1000.0);
            if Job::RECURRING.contains(&lane.job) {
                fresh += activity.queue.fresh as f64 / looks as f64;
                watched += queued as f64 / looks as f64;
            }
        }
        let checks = (measures.succeeded + measures.failed) as f64;
        Measures {
            checks_per_second: (checks * 1000.0 / period.as_secs_f64().max(1.0)).round() / 1000.0,
            success_rate: percent(measures.succeeded as f64, checks),
            latency_ms: Latency::of(&latencies),
            freshness: percent(fresh, watched),
            ..measures
        }
    }
}

impl Latency {
    pub fn of(latencies: &Latencies) -> Option<Self> {
        let millis = |time: Duration| time.as_micros() as f64 / 1000.0;
        let percentile = |percent| latencies.percentile(percent).map(millis);
        let mean = millis(latencies.mean()?);
        Some(Self { mean, p50: percentile(50)?, p95: percentile(95)?, p99: percentile(99)? })
    }
}

/// Rounded down, so that 100 means all.
fn percent(part: f64, whole: f64) -> Option<f64> {
    // 0.57 times 10,000 falls just short of 5700 in floating point.
    const NUDGE: f64 = 1e-9;
    (whole > 0.0).then(|| (part / whole * 10_000.0 + NUDGE).floor() / 100.0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{AccountName, Activity};

    const MINUTE: Duration = Duration::from_secs(60);

    fn look(all: &mut Activities, job: Job, [queued, due, failing, lag]: [u64; 4]) {
        let queue = QueueLooks::one(queued, due, failing, Duration::from_secs(lag));
        let lane = Lane { job, account: AccountName::default() };
        all.lane(&lane).add(&Activity { queue, ..Activity::default() });
    }

    #[test]
    fn queues_are_averaged_over_time_and_added_over_lanes() {
        let mut all = Activities::default();
        look(&mut all, Job::RealName, [100, 100, 0, 7]);
        look(&mut all, Job::RealName, [100, 0, 0, 0]);
        look(&mut all, Job::CardData, [100, 0, 50, 0]);
        look(&mut all, Job::Command, [10, 10, 0, 3]);
        let Measures { queued, backlog, lag_seconds, freshness, .. } =
            all.measure(MINUTE, |_| true);
        assert_eq!((queued, backlog, lag_seconds), (Some(210), Some(60), Some(7.0)));
        assert_eq!(freshness, Some(50.0), "commands have no interval to be fresh within");
    }

    #[test]
    fn a_share_is_rounded_down_unless_it_is_exact() {
        for part in (0..=100).map(f64::from) {
            assert_eq!(percent(part, 100.0), Some(part));
        }
        assert_eq!(percent(9_999_999.0, 10_000_000.0), Some(99.99));
    }

    #[test]
    fn nothing_measured_is_not_reported_as_perfect_or_as_zero() {
        let Measures { success_rate, latency_ms, backlog, freshness, .. } =
            Activities::default().measure(MINUTE, |_| true);
        assert_eq!((success_rate, latency_ms, backlog, freshness), (None, None, None, None));
    }
}
