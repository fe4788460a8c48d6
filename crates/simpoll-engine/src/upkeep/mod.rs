//! The background work that keeps derived state true to SQL.
//!
//! The oldest live worker leads, and does the duties that one is enough for. Two may believe that
//! they lead for a moment, so every duty must be safe to run twice.

mod adopt;
mod heal;
mod heartbeat;
mod outbox;
mod reviews;
mod self_check;
mod sweep;
mod timers;

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use simpoll_core::{CardId, Job, Time};
use tokio::{sync::Notify, task::JoinSet, time::timeout};
use tracing::{error, warn};

use crate::{
    Engine, Result, alerting,
    carrier::{statements, triage},
    cleanup, delivery, monitor,
};

pub(crate) struct Upkeep {
    pub process_name: String,
    pub polls: bool,
    started_at: Time,
    leads: AtomicBool,
    database_is_up: AtomicBool,
    coordinator_is_up: AtomicBool,
    sweep_is_owed: AtomicBool,
    healed: Mutex<Option<Instant>>,
    next_self_check: Mutex<Time>,
    wake_healer: Arc<Notify>,
    wake_sweeper: Arc<Notify>,
    wake_reviewer: Arc<Notify>,
    reviewing: AtomicBool,
    outbox_cursor: Mutex<(Time, CardId)>,
}

/// A step that is taken again and again.
pub(crate) struct Duty<F> {
    pub name: &'static str,
    /// Cuts a rest short.
    pub wake: Option<Arc<Notify>>,
    /// Answers with the time to rest before the next step.
    pub step: fn(Arc<Engine>) -> F,
}

const REST_AFTER_FAILURE: Duration = Duration::from_secs(1);

impl Engine {
    pub(crate) fn spawn_upkeep(self: &Arc<Self>) -> JoinSet<()> {
        let Upkeep { wake_healer, wake_sweeper, wake_reviewer, .. } = &self.upkeep;
        let mut duties = JoinSet::new();
        Duty { name: "heartbeat", wake: None, step: heartbeat::step }.spawn(self, &mut duties);
        Duty { name: "healing", wake: Some(wake_healer.clone()), step: heal::step }
            .spawn(self, &mut duties);
        Duty { name: "reviews", wake: Some(wake_reviewer.clone()), step: reviews::step }
            .spawn(self, &mut duties);
        if self.upkeep.polls {
            Duty { name: "timers", wake: None, step: timers::step }.spawn(self, &mut duties);
            Duty { name: "outbox", wake: None, step: outbox::step }.spawn(self, &mut duties);
            Duty { name: "queue sweep", wake: Some(wake_sweeper.clone()), step: sweep::step }
                .spawn(self, &mut duties);
            Duty { name: "statistics", wake: None, step: monitor::record::step }
                .spawn(self, &mut duties);
            Duty { name: "census", wake: None, step: monitor::census::step }
                .spawn(self, &mut duties);
            Duty { name: "alerts", wake: None, step: alerting::watch }.spawn(self, &mut duties);
            Duty { name: "digests", wake: None, step: alerting::gather }.spawn(self, &mut duties);
            Duty { name: "delivery", wake: None, step: delivery::step }.spawn(self, &mut duties);
            Duty { name: "cleanup", wake: None, step: cleanup::step }.spawn(self, &mut duties);
            Duty { name: "adoption", wake: None, step: adopt::step }.spawn(self, &mut duties);
            Duty { name: "self-check", wake: None, step: self_check::step }
                .spawn(self, &mut duties);
            crate::triggers::spawn_duties(self, &mut duties);
        }
        if self.upkeep.polls && self.lanes().iter().any(|lane| lane.job == Job::Statement) {
            Duty { name: "statements", wake: None, step: statements::step }
                .spawn(self, &mut duties);
            Duty { name: "triage", wake: None, step: triage::step }.spawn(self, &mut duties);
        }
        duties
    }
}

impl Upkeep {
    pub fn new(process_name: String, polls: bool, started_at: Time) -> Self {
        Self {
            process_name,
            polls,
            started_at,
            leads: false.into(),
            database_is_up: true.into(),
            coordinator_is_up: true.into(),
            sweep_is_owed: false.into(),
            healed: Mutex::default(),
            next_self_check: Mutex::new(started_at + self_check::EVERY),
            wake_healer: Arc::default(),
            wake_sweeper: Arc::default(),
            wake_reviewer: Arc::default(),
            reviewing: false.into(),
            outbox_cursor: Mutex::default(),
        }
    }

    pub fn leads(&self) -> bool {
        self.leads.load(Relaxed)
    }

    pub fn database_is_up(&self) -> bool {
        self.database_is_up.load(Relaxed)
    }

    pub fn coordinator_is_up(&self) -> bool {
        self.coordinator_is_up.load(Relaxed)
    }

    /// Stops claiming until a heartbeat has been written.
    pub fn report_database_down(&self) {
        self.database_is_up.store(false, Relaxed);
    }

    /// Says that some cards may be missing from their queues.
    pub fn owe_sweep(&self) {
        self.sweep_is_owed.store(true, Relaxed);
    }

    pub fn heal_soon(&self) {
        self.wake_healer.notify_one();
    }

    pub fn review_soon(&self) {
        self.reviewing.store(true, Relaxed);
        self.wake_reviewer.notify_one();
    }

    pub fn sweep_soon(&self) {
        self.wake_sweeper.notify_one();
    }
}

impl<F: Future<Output = Result<Duration>> + Send + 'static> Duty<F> {
    /// A failure is logged when it begins or changes. Not even a panic ends the duty.
    pub fn spawn(self, engine: &Arc<Engine>, duties: &mut JoinSet<()>) {
        use futures_util::FutureExt;

        let (engine, wake) = (engine.clone(), self.wake.unwrap_or_default());
        duties.spawn(async move {
            let mut last_failure = None;
            loop {
                let step = std::panic::AssertUnwindSafe((self.step)(engine.clone()));
                match step.catch_unwind().await {
                    Ok(Ok(rest)) => {
                        last_failure = None;
                        let _ = timeout(rest, wake.notified()).await;
                        continue;
                    }
                    Ok(Err(error)) => {
                        let error = error.to_string();
                        if last_failure.as_ref() != Some(&error) {
                            warn!(duty = self.name, error, "upkeep failed and will be tried again");
                        }
                        last_failure = Some(error);
                    }
                    Err(_) => error!(duty = self.name, "upkeep panicked and will be tried again"),
                }
                tokio::time::sleep(REST_AFTER_FAILURE).await;
            }
        });
    }
}
