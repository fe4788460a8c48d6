//! What happened in each lane, in a form that adds up over workers and over time.

use std::{collections::BTreeMap, time::Duration};

use serde::{Deserialize, Serialize};

use crate::{AccountName, Job, Lane, is_default};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Activities(BTreeMap<AccountName, BTreeMap<Job, Activity>>);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Activity {
    #[serde(skip_serializing_if = "is_default")]
    pub succeeded: u64,
    #[serde(skip_serializing_if = "is_default")]
    pub failed: u64,
    #[serde(skip_serializing_if = "is_default")]
    pub latencies: Latencies,
    #[serde(skip_serializing_if = "is_default")]
    pub queue: QueueLooks,
}

/// A histogram. Percentiles cannot be added, but these can.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Latencies {
    total_micros: u64,
    /// By each bucket's upper bound, in microseconds.
    counts: BTreeMap<u64, u64>,
}

/// The sums of some looks at a queue.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct QueueLooks {
    pub looks: u64,
    pub queued: u64,
    pub due: u64,
    /// Cards that are not due, and whose latest check succeeded.
    pub fresh: u64,
    /// The longest of any look.
    pub lag_ms: u64,
}

impl Activities {
    pub fn lane(&mut self, lane: &Lane) -> &mut Activity {
        self.0.entry(lane.account.clone()).or_default().entry(lane.job).or_default()
    }

    pub fn get(&self, lane: &Lane) -> Option<&Activity> {
        self.0.get(&lane.account)?.get(&lane.job)
    }

    pub fn iter(&self) -> impl Iterator<Item = (Lane, &Activity)> {
        self.0.iter().flat_map(|(account, jobs)| {
            jobs.iter().map(|(&job, activity)| (Lane { job, account: account.clone() }, activity))
        })
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add(&mut self, other: &Self) {
        other.iter().for_each(|(lane, activity)| self.lane(&lane).add(activity));
    }
}

impl Activity {
    pub fn record(&mut self, took: Duration, succeeded: bool) {
        *(if succeeded { &mut self.succeeded } else { &mut self.failed }) += 1;
        self.latencies.record(took);
    }

    pub fn add(&mut self, other: &Self) {
        self.succeeded += other.succeeded;
        self.failed += other.failed;
        self.latencies.add(&other.latencies);
        self.queue.add(&other.queue);
    }
}

impl Latencies {
    /// The buckets of each power of ten. None is more than 15% above the one before.
    const STEPS: [u64; 21] =
        [11, 12, 13, 14, 16, 18, 20, 22, 25, 28, 32, 36, 40, 45, 50, 56, 63, 71, 80, 90, 100];
    const SHORTEST_MICROS: u64 = 101;

    pub fn record(&mut self, took: Duration) {
        let micros = took.as_micros() as u64;
        let bucketed = micros.max(Self::SHORTEST_MICROS);
        let unit = 10_u64.pow((bucketed - 1).ilog10() - 1);
        let step = Self::STEPS[Self::STEPS.partition_point(|step| step * unit < bucketed)];
        self.total_micros += micros;
        *self.counts.entry(step * unit).or_default() += 1;
    }

    pub fn add(&mut self, other: &Self) {
        self.total_micros += other.total_micros;
        for (&bound, count) in &other.counts {
            *self.counts.entry(bound).or_default() += count;
        }
    }

    pub fn count(&self) -> u64 {
        self.counts.values().sum()
    }

    /// Exact if `limit` is 1, 2.5 or 5 times a power of ten.
    pub fn count_up_to(&self, limit: Duration) -> u64 {
        self.counts.range(..=limit.as_micros() as u64).map(|(_, count)| count).sum()
    }

    pub fn total(&self) -> Duration {
        Duration::from_micros(self.total_micros)
    }

    pub fn mean(&self) -> Option<Duration> {
        self.total_micros.checked_div(self.count()).map(Duration::from_micros)
    }

    /// Rounded up to its bucket's bound.
    pub fn percentile(&self, percent: u64) -> Option<Duration> {
        let (rank, mut seen) = ((self.count() * percent).div_ceil(100), 0);
        self.counts.iter().find_map(|(&bound, count)| {
            seen += count;
            (seen >= rank).then(|| Duration::from_micros(bound))
        })
    }
}

impl QueueLooks {
    /// One look. `failing` cards are taken to be due as often as the others are.
    pub fn one(queued: u64, due: u64, failing: u64, lag: Duration) -> Self {
        let sound = queued.saturating_sub(failing);
        let fresh = (queued.saturating_sub(due) * sound).checked_div(queued).unwrap_or(0);
        Self { looks: 1, queued, due, fresh, lag_ms: lag.as_millis() as u64 }
    }

    fn add(&mut self, other: &Self) {
        self.looks += other.looks;
        self.queued += other.queued;
        self.due += other.due;
        self.fresh += other.fresh;
        self.lag_ms = self.lag_ms.max(other.lag_ms);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn latencies(micros: impl IntoIterator<Item = u64>) -> Latencies {
        let mut latencies = Latencies::default();
        micros.into_iter().for_each(|micros| latencies.record(Duration::from_micros(micros)));
        latencies
    }

    #[test]
    fn a_percentile_is_never_too_low_and_at_most_15_percent_too_high() {
        for micros in (100..3000).chain([999_999, 1_000_000, 1_000_001, 86_400_000_000]) {
            let found = latencies([micros]).percentile(50).unwrap().as_micros() as u64;
            assert!((micros..=micros * 115 / 100).contains(&found), "{micros} reads {found}");
        }
    }

    #[test]
    fn the_histograms_of_two_workers_give_the_percentiles_of_both() {
        let mut both = latencies([10_000; 98]);
        both.add(&latencies([0, 2_000_000]));
        let millis = |percent| both.percentile(percent).unwrap().as_millis();
        assert_eq!([millis(1), millis(50), millis(99), millis(100)], [0, 10, 10, 2000]);
        assert_eq!(both.mean(), Some(Duration::from_micros(29_800)));
        assert_eq!(both.count_up_to(Duration::from_millis(10)), 99);
    }
}
