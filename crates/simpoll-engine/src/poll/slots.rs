//! This worker's slots in one lane, and the cards that wait for them.

use std::{
    collections::VecDeque,
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use simpoll_coord::Due;
use simpoll_core::{CardId, Lane};

use super::{Poller, Task, ask};
use crate::carrier::Carrier;

/// How long after a pass calls may start on its word. It bounds the time that a lowered limit,
/// or the loss of Redis, goes unnoticed.
const GRANT_HOLDS_FOR: Duration = Duration::from_millis(200);

/// A card that has waited here this long goes back, well before its claim runs out.
const STALE_AFTER: Duration = Duration::from_secs(1);

pub(super) struct LaneSlots {
    pub lane: Lane,
    pub carrier: Arc<Carrier>,
    pub batch_size: u32,
    pub state: Mutex<SlotState>,
}

#[derive(Default)]
pub(super) struct SlotState {
    /// Never more than the coordinator has on record, or will have after the pass under way.
    pub allowed: u32,
    /// When the pass that granted them was sent.
    pub granted: Option<Instant>,
    pub running: u32,
    /// Cards that are claimed and still being read from SQL.
    pub loading: u32,
    pub ready: VecDeque<Task>,
    /// With fewer cards than this on hand, it is time to claim more.
    pub low_water: u32,
    /// The room for cards in the calls that have ended since the last pass.
    pub served: u32,
    /// The last card of each slot that is idle and not yet returned.
    pub ended: Vec<CardId>,
}

impl LaneSlots {
    /// Takes in the tasks that came of `claimed` cards.
    pub fn deliver(self: &Arc<Self>, poller: &Arc<Poller>, claimed: usize, tasks: Vec<Task>) {
        let mut state = self.state.lock();
        state.loading -= claimed as u32;
        if tasks.len() < claimed {
            poller.nudge.notify_one();
        }
        for task in tasks {
            if let due @ Due::Urgent(_) = task.claim.was_due {
                let place = state.ready.partition_point(|ahead| ahead.claim.was_due <= due);
                state.ready.insert(place, task);
            } else {
                state.ready.push_back(task);
            }
        }
        drop(state);
        self.start_calls(poller);
    }

    pub fn start_calls(self: &Arc<Self>, poller: &Arc<Poller>) {
        let mut state = self.state.lock();
        while state.running < state.usable() && !state.ready.is_empty() {
            state.running += 1;
            let mut tasks = Vec::new();
            state.take(self.batch_size, &mut tasks);
            poller.running.spawn(ask::run_slot(poller.clone(), self.clone(), tasks));
        }
    }

    /// Hands a slot on by filling `tasks`, or gives it up and leaves them empty.
    pub fn hand_on(&self, poller: &Poller, last: CardId, tasks: &mut Vec<Task>) {
        let mut state = self.state.lock();
        state.served += self.batch_size;
        if state.running <= state.usable() {
            state.take(self.batch_size, tasks);
        }
        if tasks.is_empty() {
            state.running -= 1;
            state.ended.push(last);
        }
        if tasks.is_empty() || state.on_hand() < state.low_water {
            state.low_water = 0;
            poller.nudge.notify_one();
        }
    }
}

impl SlotState {
    pub fn usable(&self) -> u32 {
        let fresh = self.granted.is_some_and(|granted| granted.elapsed() < GRANT_HOLDS_FOR);
        if fresh { self.allowed } else { 0 }
    }

    pub fn on_hand(&self) -> u32 {
        self.ready.len() as u32 + self.loading
    }

    /// Removes the ready tasks that have waited too long, or all of them.
    pub fn give_back(&mut self, all: bool) -> Vec<Task> {
        let now = Instant::now();
        let stale = |task: &Task| all || now - task.loaded > STALE_AFTER;
        if !self.ready.iter().any(stale) {
            return Vec::new();
        }
        let (stale, fresh): (Vec<_>, Vec<_>) = self.ready.drain(..).partition(stale);
        self.ready = fresh.into();
        stale
    }

    fn take(&mut self, most: u32, tasks: &mut Vec<Task>) {
        tasks.extend(self.ready.drain(..self.ready.len().min(most as usize)));
    }
}
