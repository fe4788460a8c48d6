//! Coordination inside one process, for the embedded deployment.

mod chunk;
mod pair_set;
mod queue;
mod slots;
mod state;

use std::time::{Duration, Instant};

use async_trait::async_trait;
use chrono::Utc;
use parking_lot::Mutex;
use simpoll_core::{AccountName, CardId, Lane, TaskType, Time};
use tokio::sync::Notify;

use self::{slots::Slots, state::State};
use crate::{
    Backlog, CachedCard, Clock, Coordinator, Error, Exchange, Grant, Hold, Placement, Result,
    Settlement, SharedToken, SlotReset, SlotStatus, Tally, queue::wake_workers,
};

/// Serves a single worker, and has no card cache. No call fails.
pub struct MemoryCoordinator {
    clock: Clock,
    state: Mutex<State>,
    wake: Notify,
}

/// Bulk placements release the lock this often, so that polling goes on beside them.
const PLACEMENTS_PER_LOCK: usize = 500;

impl MemoryCoordinator {
    pub fn new(clock: Clock) -> Self {
        Self { clock, state: Mutex::default(), wake: Notify::new() }
    }

    /// Adds slots that no lease backs to the count, as an outsider can in Redis. For tests.
    pub fn plant_stuck_slots(&self, task_type: TaskType, slots: u32) {
        self.with_state(|state, _| state.types[task_type as usize].stuck += slots);
    }

    fn with_state<T>(&self, step: impl FnOnce(&mut State, Time) -> T) -> T {
        let mut state = self.state.lock();
        let now = self.clock.now();
        state.turn_hour(now);
        step(&mut state, now)
    }

    fn with_slots<T>(&self, task_type: TaskType, step: impl FnOnce(&mut Slots) -> T) -> T {
        self.with_state(|state, now| {
            state.record_slots(now);
            let answer = step(&mut state.types[task_type as usize]);
            state.record_slots(now);
            answer
        })
    }
}

#[async_trait]
impl Coordinator for MemoryCoordinator {
    fn clock(&self) -> &Clock {
        &self.clock
    }

    async fn ping(&self) -> Result<()> {
        let (asked, system_time) = (Instant::now(), Utc::now());
        self.clock.align(system_time, asked, Instant::now());
        Ok(())
    }

    async fn exchange(&self, exchange: &Exchange) -> Result<Grant> {
        Ok(self.with_state(|state, now| state.exchange(exchange, now)))
    }

    async fn woken(&self) {
        self.wake.notified().await;
    }

    async fn settle(&self, settlement: &Settlement) -> Result<Option<Error>> {
        self.with_state(|state, now| state.settle(settlement, now));
        if settlement.wakes_workers(self.clock.now()) {
            self.wake.notify_one();
        }
        Ok(None)
    }

    async fn place(&self, lane: &Lane, placements: &[(CardId, Placement)]) -> Result<()> {
        for (index, part) in placements.chunks(PLACEMENTS_PER_LOCK).enumerate() {
            if index > 0 {
                tokio::task::yield_now().await;
            }
            self.with_state(|state, now| {
                let queue = state.queue(lane);
                part.iter().for_each(|&(card, placement)| queue.place(card, placement, now));
            });
            if wake_workers(part, self.clock.now()) {
                self.wake.notify_one();
            }
        }
        Ok(())
    }

    async fn due_times(&self, card: CardId, lanes: &[Lane]) -> Result<Vec<Option<Time>>> {
        Ok(self.with_state(|state, now| {
            lanes.iter().map(|lane| Some(state.queue(lane).score(card)?.time(now))).collect()
        }))
    }

    async fn backlogs(&self, lanes: &[Lane]) -> Result<Vec<Backlog>> {
        Ok(self.with_state(|state, now| {
            lanes.iter().map(|lane| state.queue(lane).backlog(now)).collect()
        }))
    }

    async fn cache(&self, _: &[CachedCard]) -> Result<()> {
        Ok(())
    }

    async fn forget_cached(&self, _: &[CardId]) -> Result<()> {
        Ok(())
    }

    async fn slot_status(&self, task_type: TaskType) -> Result<SlotStatus> {
        Ok(self.with_slots(task_type, |slots| slots.status()))
    }

    async fn set_limit(&self, task_type: TaskType, limit: u32) -> Result<Option<u32>> {
        let before = self.with_slots(task_type, |slots| slots.limit.replace(limit));
        self.wake.notify_one();
        Ok(before)
    }

    async fn reset_slots(&self, task_type: TaskType) -> Result<SlotReset> {
        let reset = self.with_slots(task_type, |slots| {
            let before = slots.current().into();
            slots.stuck = 0;
            SlotReset { before, after: slots.current() }
        });
        self.wake.notify_one();
        Ok(reset)
    }

    async fn tally(&self, task_type: TaskType) -> Result<Tally> {
        Ok(self.with_state(|state, _| state.types[task_type as usize].tally))
    }

    async fn needs_healing(&self) -> Result<bool> {
        Ok(self.with_state(|state, _| state.needs_healing()))
    }

    async fn mark_healed(&self, grace: Duration) -> Result<()> {
        self.with_state(|state, now| {
            if state.has_limits() {
                state.opens_at = state.opens_at.max(Some(now + grace));
                self.wake.notify_one();
            }
        });
        Ok(())
    }

    async fn reserve_turn(&self, account: &AccountName, spacing: Duration) -> Result<Duration> {
        Ok(self.with_state(|state, now| {
            let account = state.account(account);
            let turn = now.max(account.last_turn + spacing);
            (account.last_turn, account.next_turn) = (turn, turn + spacing);
            (turn - now).to_std().unwrap_or_default()
        }))
    }

    async fn set_hold(&self, account: &AccountName, hold: Option<&Hold>) -> Result<()> {
        self.with_state(|state, _| match (&mut state.account(account).hold, hold) {
            (Some(old), Some(new)) if old.until > new.until => {}
            (old, Some(new)) => *old = Some(new.clone()),
            (old, None) => {
                if old.take().is_some() {
                    self.wake.notify_one();
                }
            }
        });
        Ok(())
    }

    async fn hold(&self, account: &AccountName) -> Result<Option<Hold>> {
        Ok(self.with_state(|state, _| state.account(account).hold.clone()))
    }

    async fn token(&self, account: &AccountName) -> Result<Option<SharedToken>> {
        Ok(self.with_state(|state, now| {
            state.account(account).token.clone().filter(|token| token.expires_at > now)
        }))
    }

    async fn begin_sign_in(&self, account: &AccountName, within: Duration) -> Result<bool> {
        Ok(self.with_state(|state, now| {
            let account = state.account(account);
            let is_free = account.signing_in_until <= now;
            if is_free {
                account.signing_in_until = now + within;
            }
            is_free
        }))
    }

    async fn finish_sign_in(
        &self,
        account: &AccountName,
        token: Option<&SharedToken>,
    ) -> Result<()> {
        self.with_state(|state, _| {
            let account = state.account(account);
            account.signing_in_until = Time::default();
            account.token = token.cloned().or(account.token.take());
        });
        Ok(())
    }
}
