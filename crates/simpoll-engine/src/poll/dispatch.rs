//! Scheduling passes. Each is one exchange with the coordinator, for all lanes.

use std::{
    sync::{Arc, atomic::Ordering::Relaxed},
    time::{Duration, Instant},
};

use simpoll_coord::{Exchange, Grant, TypeView};
use simpoll_core::{CardId, TaskType};
use strum::VariantArray;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use tracing::{error, info};

use super::{
    Poller, load,
    plan::{LanePlan, Outlook, set_targets},
    slots::LaneSlots,
};
use crate::settling::Settling;

/// Passes come no closer than this, so that each has something to do.
const SHORTEST_REST: Duration = Duration::from_millis(3);
/// The rest while slots are held or cards wait; well within the time that a grant holds for.
const BUSY_REST: Duration = Duration::from_millis(50);
const IDLE_REST: Duration = Duration::from_secs(1);
const MOST_UNWRITTEN: usize = 8000;
const SHUTDOWN_GRACE: Duration = Duration::from_secs(5);
/// The least time between two log lines about one lasting condition.
const REPEAT_LOG_AFTER: Duration = Duration::from_secs(10);

struct Dispatcher {
    poller: Arc<Poller>,
    lanes: Vec<LanePlan>,
    outlook: Outlook,
    /// As the coordinator last said.
    granting: bool,
    stopping: bool,
    passes: u64,
    /// To be counted in the next pass.
    rejections: Vec<TaskType>,
    rejection_logs: [Repeats; 4],
    failure_log: Repeats,
}

/// Counts what happens too often to be logged each time.
#[derive(Default)]
struct Repeats {
    count: u64,
    logged: Option<Instant>,
}

pub(super) async fn run(poller: Arc<Poller>, shutdown: CancellationToken) {
    let mut dispatcher = Dispatcher::new(poller.clone());
    while !shutdown.is_cancelled() {
        let rest = dispatcher.pass().await;
        sleep(SHORTEST_REST).await;
        tokio::select! {
            () = sleep(rest.saturating_sub(SHORTEST_REST)) => {}
            () = poller.nudge.notified() => {}
            () = poller.engine.coordinator.woken() => {}
            () = shutdown.cancelled() => {}
        }
    }
    dispatcher.drain().await;
}

impl Dispatcher {
    fn new(poller: Arc<Poller>) -> Self {
        let engine = &poller.engine;
        let mut lanes = Vec::new();
        for (account, (name, carrier)) in engine.carriers.iter().enumerate() {
            for lane in engine.lanes().into_iter().filter(|lane| lane.account == *name) {
                let batch_size = carrier.batch_size(lane.job).unwrap_or(1);
                let (carrier, state) = (carrier.clone(), Default::default());
                lanes.push(LanePlan::new(LaneSlots { lane, carrier, batch_size, state }, account));
            }
        }
        let (types, seen, now) = (Default::default(), Instant::now(), engine.now());
        Self {
            poller,
            lanes,
            outlook: Outlook { types, seen, now, open: false },
            granting: false,
            stopping: false,
            passes: 0,
            rejections: Vec::new(),
            rejection_logs: Default::default(),
            failure_log: Repeats::default(),
        }
    }

    /// Answers with the time until the next pass, if nothing happens before.
    async fn pass(&mut self) -> Duration {
        self.plan();
        self.give_back_cards().await;
        let may_claim = self.poller.unwritten.load(Relaxed) < MOST_UNWRITTEN;
        let mut ended = Vec::new();
        for lane in &self.lanes {
            let cards = std::mem::take(&mut lane.slots.state.lock().ended);
            ended.extend(cards.into_iter().map(|card| (lane.job().task_type(), card)));
        }
        let exchange = Exchange {
            lanes: self.lanes.iter_mut().map(|lane| lane.request(may_claim)).collect(),
            rejections: std::mem::take(&mut self.rejections),
        };
        let asked = Instant::now();
        match self.poller.engine.coordinator.exchange(&exchange).await {
            Ok(grant) => {
                self.accept(grant, asked);
                self.count_rejections();
                self.rest(may_claim)
            }
            Err(error) => {
                self.report_failure(&error, ended);
                4 * BUSY_REST
            }
        }
    }

    fn plan(&mut self) {
        let engine = &self.poller.engine;
        self.outlook.now = engine.now();
        self.outlook.open = self.granting && !self.stopping && engine.upkeep.database_is_up();
        set_targets(&mut self.lanes, &self.outlook);
    }

    fn accept(&mut self, grant: Grant, asked: Instant) {
        if grant.needs_healing {
            self.poller.engine.upkeep.heal_soon();
        }
        self.passes += 1;
        (self.granting, self.outlook.types, self.outlook.seen) =
            (grant.open, grant.types, Instant::now());
        for (lane, granted) in self.lanes.iter_mut().zip(grant.lanes) {
            lane.slots.carrier.hear(granted.view.hold.as_ref(), asked);
            lane.view = granted.view;
            lane.calls_claimed = (granted.claims.len() as u32).div_ceil(lane.slots.batch_size);
            // Slots that were only reasserted may be over the limit, and must not be handed on.
            let TypeView { limit, current, .. } = grant.types[lane.job().task_type() as usize];
            let within_limit = granted.slots.saturating_sub(current.saturating_sub(limit));
            let mut state = lane.slots.state.lock();
            (state.allowed, state.granted) = (within_limit.min(lane.target), Some(asked));
            state.loading += granted.claims.len() as u32;
            if !granted.claims.is_empty() {
                lane.last_served = self.passes;
                let load = load::run(self.poller.clone(), lane.slots.clone(), granted.claims);
                self.poller.running.spawn(load);
            }
        }
        self.plan();
        for lane in &self.lanes {
            let mut state = lane.slots.state.lock();
            state.allowed = state.allowed.min(lane.target);
            drop(state);
            lane.slots.start_calls(&self.poller);
        }
    }

    async fn give_back_cards(&self) {
        let (engine, configs) = (&self.poller.engine, self.poller.engine.configs());
        let mut settling = None;
        for lane in &self.lanes {
            for task in lane.slots.state.lock().give_back(lane.target == 0) {
                let settling = settling.get_or_insert_with(|| Settling::new(engine, &configs));
                settling.hand_back(&lane.slots.lane, task.claim);
            }
        }
        if let Some(settling) = settling {
            settling.send().await;
        }
    }

    fn count_rejections(&mut self) {
        for &task_type in TaskType::VARIANTS {
            let TypeView { limit, current, .. } = self.outlook.types[task_type as usize];
            let waits =
                |lane: &LanePlan| lane.job().task_type() == task_type && lane.has_work_waiting();
            if self.outlook.open && current >= limit && self.lanes.iter().any(waits) {
                self.rejections.push(task_type);
                if let Some(rejections) = self.rejection_logs[task_type as usize].note() {
                    info!(
                        %task_type,
                        current_concurrency = current,
                        max_concurrency = limit,
                        rejections,
                        "no slot is free; due cards keep their place"
                    );
                }
            }
        }
    }

    fn report_failure(&mut self, error: &simpoll_coord::Error, ended: Vec<(TaskType, CardId)>) {
        self.granting = false;
        self.lanes.iter().for_each(|lane| lane.slots.state.lock().allowed = 0);
        for (task_type, card_id) in ended {
            let task_id = format!("{task_type}:{card_id}");
            error!(%task_type, task_id, %error, "a slot could not be returned; its lease will end");
        }
        if let Some(failures) = self.failure_log.note() {
            error!(%error, failures, "no slot can be taken, so no carrier is called");
        }
    }

    fn rest(&self, may_claim: bool) -> Duration {
        let of_lane = |lane: &LanePlan| {
            let TypeView { limit, current, .. } =
                self.outlook.types[lane.job().task_type() as usize];
            let allowed = lane.slots.state.lock().allowed;
            let account_is_capped = lane.slots.carrier.account.max_concurrency.is_some()
                && lane.view.held_by_others > 0;
            if may_claim && lane.target > allowed && current < limit && !account_is_capped {
                return Duration::ZERO;
            }
            if !self.granting || lane.own_calls() > 0 || lane.view.due > 0 {
                return BUSY_REST;
            }
            let until_due = lane.view.next_due.map(|due| due - self.outlook.now);
            until_due.map_or(IDLE_REST, |wait| wait.to_std().unwrap_or_default())
        };
        self.lanes.iter().map(of_lane).fold(IDLE_REST, Duration::min)
    }

    /// Goes on with passes, which keep the running calls' slots leased, until all have ended.
    async fn drain(mut self) {
        self.stopping = true;
        let running = self.poller.running.clone();
        running.close();
        let started = Instant::now();
        loop {
            let drained = running.is_empty();
            self.pass().await;
            if drained && running.is_empty() {
                return;
            }
            if started.elapsed() > SHUTDOWN_GRACE {
                self.poller.abandon.cancel();
            }
            let _ = tokio::time::timeout(BUSY_REST, running.wait()).await;
        }
    }
}

impl Repeats {
    /// Answers, when it is time for a log line, with the number that the line stands for.
    fn note(&mut self) -> Option<u64> {
        self.count += 1;
        if self.logged.is_some_and(|logged| logged.elapsed() < REPEAT_LOG_AFTER) {
            return None;
        }
        self.logged = Some(Instant::now());
        Some(std::mem::take(&mut self.count))
    }
}
