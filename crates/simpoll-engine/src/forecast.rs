//! Whether the limits allow the calls that the configs demand.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
    time::Instant,
};

use serde::{Deserialize, Serialize};
use simpoll_core::{
    AccountLimits, AccountName, Bottleneck, Capacity, CardBrief, ConfigId, Configs, Job, Lane,
    Limits, PollingConfig, PollingRule, TaskType, Workload,
};
use simpoll_store::Sample;
use strum::VariantArray;
use utoipa::ToSchema;

use crate::{Engine, Error, Result, settling::Settling};

/// Stands for a config that is not saved yet. It is the newest, so it loses a tie of priorities.
const UNSAVED: ConfigId = ConfigId(i64::MAX);
/// A sample is used for this many times as long as it took to draw.
const SAMPLE_REUSE: u32 = 200;

#[derive(Debug, Serialize, ToSchema)]
pub struct Forecast {
    /// One for each account and task type that has cards.
    pub items: Vec<LaneForecast>,
    /// In the order in which they are tried.
    pub configs: Vec<ConfigShare>,
    /// Cards that no enabled config matches.
    pub unmatched_cards: u64,
    /// Whether a sample stood for the fleet, as it does from 3,000 cards on.
    pub estimated: bool,
}

/// Rates are calls a second, with full batches. Intervals are seconds.
#[derive(Debug, Serialize, ToSchema)]
pub struct LaneForecast {
    pub account: AccountName,
    pub task_type: TaskType,
    pub cards: u64,
    pub demanded_rate: f64,
    /// What the limits leave after the other lanes' shares. Null if nothing is known to limit it.
    #[schema(required)]
    pub capacity: Option<f64>,
    pub expected_rate: f64,
    /// Demand over capacity. Above 1, cards miss their interval.
    #[schema(required)]
    pub load: Option<f64>,
    /// As measured. Null until there has been a call.
    #[schema(required)]
    pub latency_ms: Option<f64>,
    /// The harmonic mean of the intervals that the configs ask for.
    pub interval: f64,
    pub expected_interval: f64,
    #[schema(required)]
    pub bottleneck: Option<Bottleneck>,
    /// The value to which the bottleneck must be raised. Null if it is enough.
    #[schema(required)]
    pub needed: Option<u64>,
    #[schema(required)]
    pub advice: Option<String>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct ConfigShare {
    /// Null for the new config of a preview.
    #[schema(required)]
    pub id: Option<ConfigId>,
    pub name: String,
    /// The cards that follow it.
    pub cards: u64,
}

#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ConfigPreview {
    /// The config that it would replace. Left out, it would be added.
    pub id: Option<ConfigId>,
    pub config: PollingRule,
}

#[derive(Default)]
pub(crate) struct KeptSample(tokio::sync::Mutex<Option<Drawn>>);

struct Drawn {
    sample: Arc<Sample>,
    drawn_for: Arc<Configs>,
    good_until: Instant,
}

#[derive(Default)]
struct Demand {
    cards: f64,
    checks_a_second: f64,
}

impl Engine {
    pub async fn forecast(&self) -> Result<Forecast> {
        let configs = self.fresh_configs(&mut self.store.read().await?).await?;
        let sample = self.kept_sample(&configs).await?;
        self.forecast_for(&configs, &sample).await
    }

    /// The forecast as it would be if the config were saved.
    pub async fn preview_config(&self, preview: ConfigPreview) -> Result<Forecast> {
        self.check_rule(&preview.config)?;
        let mut db = self.store.read().await?;
        let mut all = db.configs().await?.all().to_vec();
        if let Some(id) = preview.id {
            all.extract_if(.., |config| config.id == id).next().ok_or(Error::NotFound("config"))?;
        }
        all.push(PollingConfig { id: preview.id.unwrap_or(UNSAVED), rule: preview.config });
        let configs = Configs::new(all);
        let sample = db.sample(&configs).await?;
        drop(db);
        self.forecast_for(&configs, &sample).await
    }

    async fn kept_sample(&self, configs: &Arc<Configs>) -> Result<Arc<Sample>> {
        let mut kept = self.kept_sample.0.lock().await;
        if let Some(Drawn { sample, drawn_for, good_until }) = &*kept
            && Arc::ptr_eq(drawn_for, configs)
            && !sample.whole
            && Instant::now() < *good_until
        {
            return Ok(sample.clone());
        }
        let started = Instant::now();
        let sample = Arc::new(self.store.read().await?.sample(configs).await?);
        let good_until = started + started.elapsed() * SAMPLE_REUSE;
        *kept = Some(Drawn { sample: sample.clone(), drawn_for: configs.clone(), good_until });
        Ok(sample)
    }

    async fn forecast_for(&self, configs: &Configs, sample: &Sample) -> Result<Forecast> {
        let mut matched: HashMap<Option<ConfigId>, f64> = HashMap::new();
        let mut demands: BTreeMap<(AccountName, Job), Demand> = BTreeMap::new();
        let schedule = Settling::new(self, configs);
        for (card, weight) in &sample.cards {
            *matched.entry(configs.matching_id(&card.profile)).or_default() += weight;
            for &job in Job::VARIANTS {
                if let Some(seconds) = seconds_between(&schedule, job, card) {
                    let demand = demands.entry((card.profile.account.clone(), job)).or_default();
                    demand.cards += weight;
                    demand.checks_a_second += weight / seconds;
                }
            }
        }
        demands.retain(|_, demand| demand.cards > 0.0);
        let cards = |id| matched.get(&id).map_or(0, |cards| cards.round() as u64);
        let share = |config: &PollingConfig| ConfigShare {
            id: Some(config.id).filter(|id| *id != UNSAVED),
            name: config.rule.name.clone(),
            cards: cards(Some(config.id)),
        };
        Ok(Forecast {
            items: self.weigh(demands).await?,
            configs: configs.all().iter().map(share).collect(),
            unmatched_cards: cards(None),
            estimated: !sample.whole,
        })
    }

    /// Sets the demands against the limits.
    async fn weigh(
        &self,
        demands: BTreeMap<(AccountName, Job), Demand>,
    ) -> Result<Vec<LaneForecast>> {
        let (stats, limits) = (self.stats().await?, self.limits().await?);
        let workload = |((name, job), demand): (&(AccountName, Job), &Demand)| {
            let measured = stats.lanes.iter().find(|it| it.queue == *job && it.account == *name);
            let latency_ms = measured.and_then(|it| it.typical_latency_ms).filter(|ms| *ms > 0.0);
            let batch_size = self.carriers[name].batch_size(*job).unwrap_or(1);
            Workload {
                task_type: job.task_type(),
                account: self.carriers.range::<AccountName, _>(..name).count(),
                rate: demand.checks_a_second / f64::from(batch_size),
                latency: latency_ms.map(|ms| ms / 1000.0),
            }
        };
        let lanes: Vec<Workload> = demands.iter().map(workload).collect();
        let forecast = |(at, ((account, job), demand)): (usize, ((AccountName, Job), Demand))| {
            let (Workload { task_type, rate, latency, .. }, lane) =
                (lanes[at], Lane { job, account });
            let capacity = limits.capacity(&lanes, at);
            let load = capacity.map(|capacity| rate / capacity.rate);
            let interval = demand.cards / demand.checks_a_second;
            // An interval runs from the end of a call.
            let expected_interval =
                (interval + latency.unwrap_or(0.0)).max(interval * load.unwrap_or(0.0));
            let short = capacity.filter(|capacity| rate > capacity.rate);
            let (needed, advice) =
                short.map(|it| self.advise(&lane, &limits, it, expected_interval)).unzip();
            LaneForecast {
                account: lane.account,
                task_type,
                cards: demand.cards.round() as u64,
                demanded_rate: rate,
                capacity: capacity.map(|capacity| capacity.rate),
                expected_rate: rate * interval / expected_interval,
                load,
                latency_ms: latency.map(|seconds| seconds * 1000.0),
                interval,
                expected_interval,
                bottleneck: capacity.map(|capacity| capacity.bottleneck),
                needed,
                advice,
            }
        };
        Ok(demands.into_iter().enumerate().map(forecast).collect())
    }

    async fn limits(&self) -> Result<Limits> {
        let mut limits = Limits::default();
        let mut db = self.store.read().await?;
        for &task_type in TaskType::VARIANTS {
            limits.slots[task_type as usize] = db.limit(task_type).await?;
        }
        limits.accounts.extend(self.carriers.values().map(|carrier| AccountLimits {
            rate: carrier.spacing().map(|spacing| spacing.as_secs_f64().recip()),
            concurrency: carrier.account.max_concurrency,
        }));
        Ok(limits)
    }

    /// Answers with the value that the bottleneck needs, and a sentence that says so.
    fn advise(
        &self,
        lane: &Lane,
        limits: &Limits,
        short: Capacity,
        interval: f64,
    ) -> (u64, String) {
        let (account, task_type) = (&self.carriers[&lane.account].account, lane.job.task_type());
        let of_account =
            |key| format!("`{key}` of account {}, if the carrier allows,", account.name);
        let (limit, value) = match short.bottleneck {
            Bottleneck::MaxRate => (of_account("max_rate"), account.max_rate),
            Bottleneck::MaxConcurrency => {
                (of_account("max_concurrency"), account.max_concurrency.map(f64::from))
            }
            Bottleneck::Slots => (
                format!("the {task_type} concurrency limit"),
                Some(limits.slots[task_type as usize].into()),
            ),
        };
        let needed = (value.unwrap_or_default() * short.shortfall).ceil() as u64;
        let interval = interval.ceil();
        (needed, format!("Raise {limit} to {needed}, or lengthen the intervals to {interval} s."))
    }
}

/// The time between two of the card's turns in the job's queue, from now on.
fn seconds_between(schedule: &Settling<'_>, job: Job, card: &CardBrief) -> Option<f64> {
    let (Settling { engine, configs, now, .. }, CardBrief { profile, checks, .. }) =
        (schedule, card);
    engine.lane(job, &profile.account)?;
    if job == Job::Status {
        let account = &engine.carriers[&profile.account].account;
        let every = account.status_every.filter(|_| !account.connector.tells_all_at_once())?;
        let usage = configs.interval(Job::CardData, profile, checks)?;
        return Some(every.as_secs_f64().max(usage.as_seconds_f64()));
    }
    schedule.queue_interval(job, profile, checks)?;
    Some(configs.interval_after(*now, job, profile, checks)?.as_seconds_f64())
}
