//! All that an embedded installation coordinates, and the steps that span its parts.

use std::{collections::HashMap, time::Duration};

use simpoll_core::{AccountName, Lane, Time};

use super::{queue::Queue, slots::Slots};
use crate::{
    Exchange, Grant, Hold, LaneGrant, LaneRequest, LaneView, SLOT_LEASE, Settlement, SharedToken,
    score::Score,
};

#[derive(Default)]
pub struct State {
    /// Indexed by `TaskType as usize`.
    pub types: [Slots; 4],
    /// `None` until healed.
    pub opens_at: Option<Time>,
    queues: HashMap<Lane, Queue>,
    accounts: HashMap<AccountName, Account>,
    /// When the slots of the one worker lapse.
    lease_end: Time,
    /// Hours since 1970, as of which the counters run.
    hour: i64,
}

#[derive(Default)]
pub struct Account {
    pub hold: Option<Hold>,
    pub last_turn: Time,
    /// The turn after that, at the same spacing.
    pub next_turn: Time,
    pub token: Option<SharedToken>,
    pub signing_in_until: Time,
    /// Slots whose calls reach the carrier. Each exchange counts them anew.
    slots: u32,
}

impl State {
    pub fn queue(&mut self, lane: &Lane) -> &mut Queue {
        self.queues.entry(lane.clone()).or_default()
    }

    pub fn account(&mut self, name: &AccountName) -> &mut Account {
        self.accounts.entry(name.clone()).or_default()
    }

    pub fn has_limits(&self) -> bool {
        self.types.iter().all(|slots| slots.limit.is_some())
    }

    pub fn needs_healing(&self) -> bool {
        self.opens_at.is_none()
    }

    /// Restarts the hourly counters if the hour has turned.
    pub fn turn_hour(&mut self, now: Time) {
        let hour = now.timestamp() / 3600;
        // A clock that is set back a little must not restart them twice.
        if hour != self.hour && hour != self.hour - 1 {
            self.hour = hour;
            for slots in &mut self.types {
                (slots.rejections, slots.tally) = Default::default();
            }
        }
    }

    /// Drops a lapsed lease, and updates every type's statistics.
    pub fn record_slots(&mut self, now: Time) {
        for slots in &mut self.types {
            if self.lease_end <= now {
                slots.leased = 0;
            }
            slots.record(now);
        }
    }

    pub fn exchange(&mut self, exchange: &Exchange, now: Time) -> Grant {
        self.lease_end = now + SLOT_LEASE;
        self.types.iter_mut().for_each(|slots| slots.leased = 0);
        self.accounts.values_mut().for_each(|account| account.slots = 0);
        for request in &exchange.lanes {
            self.lease(&request.lane, request.keep);
        }
        for &task_type in &exchange.rejections {
            self.types[task_type as usize].rejections += 1;
        }

        let open = self.opens_at.is_some_and(|opens_at| opens_at <= now);
        let lanes = exchange.lanes.iter().map(|request| self.serve(request, open, now)).collect();
        self.record_slots(now);
        let types = self.types.each_ref().map(Slots::view);
        Grant { lanes, types, needs_healing: self.needs_healing(), open }
    }

    pub fn settle(&mut self, settlement: &Settlement, now: Time) {
        for (lane, requeues) in &settlement.requeues {
            let queue = self.queue(lane);
            requeues.iter().for_each(|requeue| queue.requeue(requeue, now));
        }
        for (lane, placements) in &settlement.placements {
            let queue = self.queue(lane);
            placements.iter().for_each(|&(card, placement)| queue.place(card, placement, now));
        }
        for &(task_type, more) in &settlement.tallies {
            let tally = &mut self.types[task_type as usize].tally;
            tally.successes += more.successes;
            tally.failures += more.failures;
            tally.duration_ms += more.duration_ms;
        }
    }

    fn serve(&mut self, request: &LaneRequest, open: bool, now: Time) -> LaneGrant {
        let lane = &request.lane;
        let mut free = request.extra.min(self.types[lane.job.task_type() as usize].free());
        let account = self.account(&lane.account);
        let hold = account.hold.clone();
        let turn_wait = (account.next_turn - now).to_std().unwrap_or(Duration::ZERO);
        let mut may_start = open;
        if lane.job.calls_carrier() {
            may_start &= hold.as_ref().is_none_or(|hold| hold.until <= now);
            let account_limit = request.account_limit.unwrap_or(u32::MAX);
            free = free.min(account_limit.saturating_sub(account.slots));
        }

        let queue = self.queue(lane);
        let (mut taken, mut claims) = (0, Vec::new());
        if may_start && (request.keep > 0 || free > 0) {
            let batch_size = request.batch_size.max(1);
            let empty = free.saturating_sub(request.ready_calls);
            let wanted = u64::from(empty) * u64::from(batch_size) + u64::from(request.spare_cards);
            claims = queue.claim(wanted, Score::claimed_until(now + request.claim_for), now);
            taken = free - empty + empty.min((claims.len() as u32).div_ceil(batch_size));
        }

        let (due, first) = (queue.count_due(now), queue.first());
        let view = LaneView {
            held_by_others: 0,
            rivals: 0,
            due,
            urgent: first.is_some_and(Score::is_urgent),
            next_due: first.filter(|_| due == 0).map(|score| score.time(now)),
            hold,
            turn_wait,
        };
        self.lease(lane, taken);
        LaneGrant { slots: request.keep + taken, claims, view }
    }

    fn lease(&mut self, lane: &Lane, slots: u32) {
        self.types[lane.job.task_type() as usize].leased += slots;
        if lane.job.calls_carrier() {
            self.account(&lane.account).slots += slots;
        }
    }
}
