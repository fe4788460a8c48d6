//! How the whole installation is doing now.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use chrono::{DateTime, TimeDelta, Utc};
use serde::Serialize;
use simpoll_core::{
    AccountName, Activities, Job, Lane, Latency, Measures, NetworkStatus, QueueLooks, RealName,
    TaskType,
};
use simpoll_store::{HistoryStep, Process, SegmentCount};
use strum::VariantArray;
use utoipa::ToSchema;

use super::{Span, record::last_beat};
use crate::{Engine, Result};

const WINDOW: TimeDelta = TimeDelta::minutes(1);
const GOOD_FOR: Duration = Duration::from_millis(500);

/// Checks are those of the last minute, on all workers. Queues are as they are now.
#[derive(Debug, Serialize, ToSchema)]
pub struct Stats {
    pub at: DateTime<Utc>,
    pub total: Measures,
    pub task_types: Vec<TaskTypeStats>,
    pub accounts: Vec<AccountStats>,
    pub lanes: Vec<LaneStats>,
    pub fleet: Fleet,
    /// The live processes, the oldest first.
    pub workers: Vec<Process>,
    /// In percent: how far the filling of queues, or the rematch after a config change, has come.
    pub fill_progress: f64,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct TaskTypeStats {
    pub task_type: TaskType,
    #[serde(flatten)]
    pub measures: Measures,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct AccountStats {
    pub account: AccountName,
    #[serde(flatten)]
    pub measures: Measures,
}

/// One queue of one account.
#[derive(Debug, Serialize, ToSchema)]
pub struct LaneStats {
    pub queue: Job,
    pub task_type: TaskType,
    pub account: AccountName,
    /// The mean latency of the last minute or, if that had no call, of the last few hours.
    pub typical_latency_ms: Option<f64>,
    #[serde(flatten)]
    pub measures: Measures,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Fleet {
    pub cards: i64,
    pub verified: i64,
    pub stopped: i64,
    /// Cards with a `last_error`.
    pub failing: i64,
    pub segments: Vec<SegmentCount>,
}

impl Engine {
    /// Up to half a second old. It reads no card, so it costs the same for any fleet.
    pub async fn stats(&self) -> Result<Arc<Stats>> {
        let mut latest = self.monitor.latest.lock().await;
        if let Some((_, stats)) = latest.as_ref().filter(|(at, _)| at.elapsed() < GOOD_FOR) {
            return Ok(stats.clone());
        }
        let stats = Arc::new(self.gather_stats().await?);
        *latest = Some((Instant::now(), stats.clone()));
        Ok(stats)
    }

    /// Replaces each lane's queue figures with one look, or with none while Redis is down.
    pub(super) async fn look_at_queues(&self, segments: &[SegmentCount], into: &mut Activities) {
        let lanes = self.lanes();
        lanes.iter().for_each(|lane| into.lane(lane).queue = QueueLooks::default());
        if !self.upkeep.coordinator_is_up() {
            return;
        }
        let backlogs = self.coordinator.backlogs(&lanes).await.unwrap_or_default();
        let now = self.now();
        for (lane, backlog) in lanes.iter().zip(backlogs) {
            let own = segments.iter().filter(|found| found.segment.account == lane.account);
            let failing: i64 = own.map(|found| found.counts.failing_at(lane.job)).sum();
            let lag = backlog.oldest_due.and_then(|due| (now - due).to_std().ok());
            let (failing, lag) = (failing.max(0) as u64, lag.unwrap_or_default());
            into.lane(lane).queue = QueueLooks::one(backlog.queued, backlog.due, failing, lag);
        }
    }

    async fn gather_stats(&self) -> Result<Stats> {
        let at = self.now();
        let mut db = self.store.read().await?;
        let steps = db.history(Span::Hour.step_seconds(), at - WINDOW).await?;
        let hours = db.history(Span::Month.step_seconds(), at - Span::Month.step() * 2).await?;
        let segments = db.segment_counts().await?;
        let fill_progress = db.sweep().await?.progress();
        drop(db);

        let period = steps.first().and_then(|first| (last_beat(at) - first.since).to_std().ok());
        let (mut recent, earlier) = (sum(&steps), sum(&hours));
        self.look_at_queues(&segments, &mut recent).await;
        let measure =
            |wanted: &dyn Fn(&Lane) -> bool| recent.measure(period.unwrap_or_default(), wanted);
        let of_task_type = |&task_type| TaskTypeStats {
            task_type,
            measures: measure(&|lane| lane.job.task_type() == task_type),
        };
        let of_account = |account: &AccountName| AccountStats {
            account: account.clone(),
            measures: measure(&|lane| lane.account == *account),
        };
        let of_lane = |lane: Lane| LaneStats {
            typical_latency_ms: [&recent, &earlier]
                .into_iter()
                .find_map(|activities| Some(Latency::of(&activities.get(&lane)?.latencies)?.mean)),
            measures: measure(&|other| *other == lane),
            queue: lane.job,
            task_type: lane.job.task_type(),
            account: lane.account,
        };
        Ok(Stats {
            at,
            total: measure(&|_| true),
            task_types: TaskType::VARIANTS.iter().map(of_task_type).collect(),
            accounts: self.carriers.keys().map(of_account).collect(),
            lanes: self.lanes().into_iter().map(of_lane).collect(),
            fleet: Fleet::of(segments),
            workers: self.live_processes().await?,
            fill_progress,
        })
    }
}

impl Fleet {
    fn of(segments: Vec<SegmentCount>) -> Self {
        let cards = |wanted: fn(&SegmentCount) -> bool| {
            segments.iter().filter(|found| wanted(found)).map(|found| found.counts.cards).sum()
        };
        Self {
            cards: cards(|_| true),
            verified: cards(|found| found.segment.real_name_status == RealName::Verified),
            stopped: cards(|found| found.segment.network_status == NetworkStatus::Stopped),
            failing: segments.iter().map(|found| found.counts.failing).sum(),
            segments,
        }
    }
}

fn sum(steps: &[HistoryStep]) -> Activities {
    let mut sum = Activities::default();
    steps.iter().for_each(|step| sum.add(&step.activities));
    sum
}
