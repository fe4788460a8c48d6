//! The measures as Prometheus reads them.
//!
//! Counters and histograms are this process's own, and add up over processes. Gauges of the whole
//! installation are the same on every process, and are left out while they cannot be read.

use std::{fmt, sync::Arc, time::Duration};

use prometheus_client::{
    collector::Collector,
    encoding::{DescriptorEncoder, NoLabelSet, prometheus_text},
    metrics::MetricType,
    registry::Registry,
};
use simpoll_coord::{HoldCause, SlotStatus};
use simpoll_core::{AccountName, Activities, Job, Measures, TaskType};
use strum::VariantArray;

use super::Stats;
use crate::{Engine, Error, Readiness, Result};

const BUCKETS_MS: [u64; 13] =
    [5, 10, 25, 50, 100, 250, 500, 1000, 2500, 5000, 10_000, 25_000, 50_000];

type Labels = Vec<(&'static str, String)>;

#[derive(Debug)]
struct Scrape {
    own: Activities,
    readiness: Readiness,
    stats: Option<Arc<Stats>>,
    slots: Vec<(TaskType, SlotStatus)>,
    holds: Vec<(AccountName, Option<HoldCause>)>,
}

impl Engine {
    /// In Prometheus's text format.
    pub async fn metrics(&self) -> Result<String> {
        let (mut own, readiness) = (self.monitor.since_start.lock().clone(), self.readiness());
        // A counter that is not there from the start hides its first increase.
        for lane in self.lanes() {
            own.lane(&lane);
        }
        let stats = if readiness.database { self.stats().await.ok() } else { None };
        let mut scrape = Scrape { own, readiness, stats, slots: Vec::new(), holds: Vec::new() };
        if scrape.readiness.coordinator {
            scrape.readiness.coordinator = self.read_coordinator(&mut scrape).await.is_ok();
        }
        let (mut registry, mut page) = (Registry::with_prefix("simpoll"), String::new());
        registry.register_collector(Box::new(scrape));
        prometheus_text::encode(&mut page, &registry)
            .map_err(|error| Error::Internal(error.to_string()))?;
        Ok(page)
    }

    async fn read_coordinator(&self, scrape: &mut Scrape) -> Result<()> {
        for &task_type in TaskType::VARIANTS {
            scrape.slots.push((task_type, self.coordinator.slot_status(task_type).await?));
        }
        for account in self.carriers.keys() {
            let hold = self.coordinator.hold(account).await?;
            scrape.holds.push((account.clone(), hold.map(|hold| hold.cause)));
        }
        Ok(())
    }
}

impl Collector for Scrape {
    fn encode(&self, mut encoder: DescriptorEncoder) -> fmt::Result {
        self.encode_checks(&mut encoder)?;
        let mut gauges = Gauges(encoder);
        let Readiness { database, coordinator } = self.readiness;
        let version = vec![("version", env!("CARGO_PKG_VERSION").into())];
        gauges.add("build_info", "The version of this process.", [(version, 1.0)])?;
        gauges.one("database_up", "1 if this process can write to SQL.", database.into())?;
        gauges.one("coordinator_up", "1 if this process can reach Redis.", coordinator.into())?;
        self.encode_limits(&mut gauges)?;
        self.stats.as_ref().map_or(Ok(()), |stats| encode_stats(stats, &mut gauges))
    }
}

impl Scrape {
    fn encode_checks(&self, encoder: &mut DescriptorEncoder) -> fmt::Result {
        let help = "Checks and commands that this process has finished.";
        let mut family = encoder.encode_descriptor("checks", help, None, MetricType::Counter)?;
        for (lane, activity) in self.own.iter() {
            for (outcome, count) in [("success", activity.succeeded), ("failure", activity.failed)]
            {
                let mut labels = lane_labels(lane.job, &lane.account);
                labels.push(("outcome", outcome.into()));
                family
                    .encode_family(&labels)?
                    .encode_counter::<NoLabelSet, _, u64>(&count, None)?;
            }
        }

        let (name, help) = ("check_duration_seconds", "How long each check's carrier call took.");
        let mut family = encoder.encode_descriptor(name, help, None, MetricType::Histogram)?;
        for (lane, activity) in self.own.iter().filter(|(lane, _)| lane.job.calls_carrier()) {
            let (latencies, mut below) = (&activity.latencies, 0);
            let mut buckets = Vec::new();
            for bound in BUCKETS_MS.map(Duration::from_millis) {
                let count = latencies.count_up_to(bound);
                buckets.push((bound.as_secs_f64(), count - below));
                below = count;
            }
            let (sum, count) = (latencies.total().as_secs_f64(), latencies.count());
            buckets.push((f64::INFINITY, count - below));
            let labels = lane_labels(lane.job, &lane.account);
            family
                .encode_family(&labels)?
                .encode_histogram::<NoLabelSet>(sum, count, &buckets, None)?;
        }
        Ok(())
    }

    fn encode_limits(&self, gauges: &mut Gauges) -> fmt::Result {
        let slots = |value: fn(&SlotStatus) -> Option<u32>| {
            self.slots.iter().filter_map(move |(task_type, status)| {
                Some((vec![("task_type", task_type.to_string())], value(status)?.into()))
            })
        };
        let accounts = |wanted: HoldCause| {
            self.holds.iter().map(move |(account, cause)| {
                (vec![("account", account.to_string())], (*cause == Some(wanted)).into())
            })
        };
        gauges.add("slots_limit", "The concurrency limit.", slots(|status| status.limit))?;
        gauges.add("slots_in_use", "Slots taken.", slots(|status| Some(status.current)))?;
        gauges.add("account_down", "1 while the breaker is open.", accounts(HoldCause::Down))?;
        let help = "1 while the carrier asks for a pause.";
        gauges.add("account_throttled", help, accounts(HoldCause::Throttled))
    }
}

fn encode_stats(stats: &Stats, gauges: &mut Gauges) -> fmt::Result {
    let lanes = |value: fn(&Measures) -> Option<f64>| {
        stats.lanes.iter().filter_map(move |lane| {
            Some((lane_labels(lane.queue, &lane.account), value(&lane.measures)?))
        })
    };
    gauges.add("queued_cards", "Cards in the queue.", lanes(|own| Some(own.queued? as f64)))?;
    gauges.add("backlog_cards", "Cards that are due.", lanes(|own| Some(own.backlog? as f64)))?;
    gauges.add("lag_seconds", "The wait of the oldest due card.", lanes(|own| own.lag_seconds))?;
    let help = "The share of cards whose check is neither overdue nor failing.";
    gauges.add("freshness_ratio", help, lanes(|own| Some(own.freshness? / 100.0)))?;

    let segments = stats.fleet.segments.iter().map(|found| {
        let labels = vec![
            ("account", found.segment.account.to_string()),
            ("card_category", found.segment.card_category.to_string()),
            ("real_name_status", i64::from(found.segment.real_name_status).to_string()),
            ("network_status", found.segment.network_status.to_string()),
        ];
        (labels, found.counts.cards as f64)
    });
    gauges.add("cards", "Cards in the fleet.", segments)?;
    gauges.one("failing_cards", "Cards whose latest check failed.", stats.fleet.failing as f64)?;
    let workers = stats.workers.iter().filter(|process| process.polls).count();
    gauges.one("workers", "Live processes that poll.", workers as f64)?;
    gauges.one("queue_fill_ratio", "How far filling has come.", stats.fill_progress / 100.0)
}

fn lane_labels(job: Job, account: &AccountName) -> Labels {
    let (task_type, account) = (job.task_type().to_string(), account.to_string());
    vec![("task_type", task_type), ("queue", job.to_string()), ("account", account)]
}

struct Gauges<'a>(DescriptorEncoder<'a>);

impl Gauges<'_> {
    fn add(
        &mut self,
        name: &str,
        help: &str,
        series: impl IntoIterator<Item = (Labels, f64)>,
    ) -> fmt::Result {
        let mut family = self.0.encode_descriptor(name, help, None, MetricType::Gauge)?;
        series
            .into_iter()
            .try_for_each(|(labels, value)| family.encode_family(&labels)?.encode_gauge(&value))
    }

    fn one(&mut self, name: &str, help: &str, value: f64) -> fmt::Result {
        self.0.encode_descriptor(name, help, None, MetricType::Gauge)?.encode_gauge(&value)
    }
}
