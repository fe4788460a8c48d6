//! Taking the measurements that rules ask for.

use std::collections::{BTreeMap, BTreeSet};

use simpoll_coord::HoldCause;
use simpoll_core::{AccountName, AlertSubject, Measure, Measures, Sample, TaskType, Time};
use strum::VariantArray;
use tracing::debug;

use crate::{Engine, Error, LaneStats, Result};

/// Fewer checks than this in a minute say nothing about a rate.
const FEWEST_CHECKS: u64 = 5;
const MOST_COUNTED: u32 = 10_000;
/// A forecast reads cards, so it is not made for every pass.
const FORECAST_EVERY_SECONDS: i64 = 30;

impl Engine {
    /// The levels that enabled rules watch.
    pub(super) async fn measures_due(&self, now: Time) -> Result<BTreeSet<Measure>> {
        let mut db = self.store.read().await?;
        let rules = db.alert_rules().await?.into_iter().filter(|rule| rule.terms.enabled);
        let mut due: BTreeSet<Measure> = rules.map(|rule| rule.terms.measure).collect();
        due.retain(|measure| !measure.info().digest);
        let period = |time: Time| time.timestamp() / FORECAST_EVERY_SECONDS;
        if db.alerting().await?.measured_at.map(period) == Some(period(now)) {
            due.remove(&Measure::Demand);
        }
        Ok(due)
    }

    /// A measure that cannot be taken is left out, so that not knowing resolves no alert.
    pub(super) async fn measure(
        &self,
        wanted: BTreeSet<Measure>,
    ) -> BTreeMap<Measure, Vec<Sample>> {
        let mut taken = BTreeMap::new();
        for measure in wanted {
            match self.samples(measure).await {
                Ok(samples) => drop(taken.insert(measure, samples)),
                Err(error) => debug!(%measure, %error, "a measure could not be taken"),
            }
        }
        taken
    }

    async fn samples(&self, measure: Measure) -> Result<Vec<Sample>> {
        Ok(match measure {
            Measure::Saturation => self.saturation().await?,
            Measure::AccountDown => self.accounts_down().await?,
            Measure::RedisDown => vec![sample(None, None, !self.upkeep.coordinator_is_up())],
            Measure::FailingReceivers => {
                vec![sample(None, None, self.store.read().await?.count_failing_receivers().await?)]
            }
            Measure::FailureRate => self.of_lanes(failure_rate).await?,
            Measure::Latency => self.of_lanes(|lane| Some(lane.latency_ms?.p95)).await?,
            Measure::Lag => self.of_queues(|queue| queue.lag_seconds).await?,
            Measure::Backlog => self.of_queues(|queue| Some(queue.backlog? as f64)).await?,
            Measure::Freshness => self.of_queues(|queue| queue.freshness).await?,
            Measure::StuckCommands => {
                let failed = self.store.read().await?.count_failed_commands(MOST_COUNTED).await?;
                failed.iter().map(|(account, count)| sample(None, Some(account), *count)).collect()
            }
            Measure::HeldStops => self.stops_held().await?,
            Measure::Demand => self.demand().await?,
            Measure::PackageThreshold | Measure::PackageExpiring | Measure::FoundLive => {
                unreachable!("a digest is gathered from events")
            }
        })
    }

    async fn of_lanes(&self, value: fn(&Measures) -> Option<f64>) -> Result<Vec<Sample>> {
        let of_lane = |lane: &LaneStats| {
            Some(sample(Some(lane.task_type), Some(&lane.account), value(&lane.measures)?))
        };
        Ok(self.stats().await?.lanes.iter().filter_map(of_lane).collect())
    }

    async fn of_queues(&self, value: fn(&Measures) -> Option<f64>) -> Result<Vec<Sample>> {
        if self.stats().await?.total.queued.is_none() {
            return Err(Error::Unavailable("the queues cannot be read".into()));
        }
        self.of_lanes(value).await
    }

    async fn demand(&self) -> Result<Vec<Sample>> {
        let forecast = self.forecast().await?;
        let samples = forecast.items.iter().filter_map(|lane| {
            Some(sample(Some(lane.task_type), Some(&lane.account), 100.0 * lane.load?))
        });
        Ok(samples.collect())
    }

    async fn stops_held(&self) -> Result<Vec<Sample>> {
        let mut held: BTreeMap<AccountName, f64> = BTreeMap::new();
        for (account, _, stops) in self.store.read().await?.held_stops().await? {
            *held.entry(account).or_default() += stops as f64;
        }
        Ok(held.iter().map(|(account, stops)| sample(None, Some(account), *stops)).collect())
    }

    async fn saturation(&self) -> Result<Vec<Sample>> {
        let mut samples = Vec::new();
        for &task_type in TaskType::VARIANTS {
            let slots = self.coordinator.slot_status(task_type).await?;
            // A slot that is free for an instant between two calls is no relief.
            let percent = match (slots.saturated_since, slots.limit) {
                (Some(_), _) => 100.0,
                (None, Some(limit)) => 100.0 * f64::from(slots.leased) / f64::from(limit.max(1)),
                (None, None) => 0.0,
            };
            samples.push(sample(Some(task_type), None, percent));
        }
        Ok(samples)
    }

    async fn accounts_down(&self) -> Result<Vec<Sample>> {
        let mut samples = Vec::new();
        for account in self.carriers.keys() {
            let hold = self.coordinator.hold(account).await?;
            let is_down = hold.is_some_and(|hold| hold.cause == HoldCause::Down);
            samples.push(sample(None, Some(account), is_down));
        }
        Ok(samples)
    }
}

fn failure_rate(lane: &Measures) -> Option<f64> {
    let checks = lane.succeeded + lane.failed;
    (checks >= FEWEST_CHECKS).then(|| 100.0 * lane.failed as f64 / checks as f64)
}

fn sample(
    task_type: Option<TaskType>,
    account: Option<&AccountName>,
    value: impl Into<f64>,
) -> Sample {
    Sample { subject: AlertSubject { task_type, account: account.cloned() }, value: value.into() }
}
