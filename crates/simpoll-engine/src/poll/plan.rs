//! Deciding what to ask for in a pass, from what the last one showed.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use simpoll_coord::{LaneRequest, LaneView, TypeView};
use simpoll_core::{Demand, Job, Time, share_among_lanes, share_among_workers};

use super::slots::LaneSlots;

/// A lane that has to queue keeps this much work on hand, so that no slot waits for a round trip.
const SPARE_TIME: Duration = Duration::from_millis(200);
const MOST_SPARE_CARDS: f64 = 4000.0;

/// A claim outlasts its call by this, which leaves time to wait for a slot and to be written.
const CLAIM_MARGIN: Duration = Duration::from_secs(12);

/// How far ahead a paced account's turns are booked. Commands look further, and so go first.
const CHECK_HORIZON: Duration = Duration::from_millis(150);
const COMMAND_HORIZON: Duration = Duration::from_millis(300);

/// What the dispatcher knows of a lane.
pub(super) struct LanePlan {
    pub slots: Arc<LaneSlots>,
    /// Numbers the lane's account.
    pub account: usize,
    pub view: LaneView,
    /// Calls whose cards the last pass claimed.
    pub calls_claimed: u32,
    /// The number of the last pass that claimed any.
    pub last_served: u64,
    /// The slots that this worker should have.
    pub target: u32,
    account_limit: Option<u32>,
    /// About how many cards were served in the last [`SPARE_TIME`].
    pace: f64,
    paced_at: Instant,
}

/// What holds for all lanes.
pub(super) struct Outlook {
    pub types: [TypeView; 4],
    pub seen: Instant,
    pub now: Time,
    /// False while no call may start at all.
    pub open: bool,
}

/// Sets each lane's `target`, and puts the lanes in the order in which they may take free slots.
pub(super) fn set_targets(lanes: &mut [LanePlan], outlook: &Outlook) {
    lanes.sort_by_key(|lane| (lane.job() != Job::Command, lane.last_served));
    let accounts = lanes.iter().map(|lane| lane.account + 1).max().unwrap_or(0);
    let mut account_limits = vec![None; accounts];
    let mut paused = vec![false; accounts];
    for lane in lanes.iter_mut() {
        let hold = lane.slots.carrier.hold();
        // After a hold, a single call probes the account.
        lane.account_limit =
            hold.as_ref().map(|_| 1).or(lane.slots.carrier.account.max_concurrency);
        account_limits[lane.account] = lane.account_limit;
        paused[lane.account] =
            lane.slots.carrier.is_paused() || hold.is_some_and(|hold| hold.until > outlook.now);
    }
    let closed =
        |lane: &LanePlan| !outlook.open || (paused[lane.account] && lane.job().calls_carrier());
    let mut new_calls: Vec<u32> =
        lanes.iter().map(|lane| if closed(lane) { 0 } else { lane.due_calls() }).collect();
    ration_turns(lanes, &mut new_calls, outlook);

    let demand = |(lane, new): (&LanePlan, &u32)| Demand {
        job: lane.job(),
        account: lane.account,
        calls: (lane.view.held_by_others + lane.own_calls()).saturating_add(*new),
    };
    let demands: Vec<Demand> = lanes.iter().zip(&new_calls).map(demand).collect();
    let shares =
        share_among_lanes(&demands, |kind| outlook.types[kind as usize].limit, &account_limits);
    for ((lane, demand), share) in lanes.iter_mut().zip(demands).zip(shares) {
        let LaneView { held_by_others, rivals, .. } = lane.view;
        let part = share_among_workers(share, demand.calls, held_by_others, rivals);
        lane.target = if closed(lane) { 0 } else { part.min(demand.calls - held_by_others) };
    }
}

/// Cuts the new calls of each paced account to the turns that will soon be free. Without this
/// they would sit in slots, waiting, that other accounts could use.
fn ration_turns(lanes: &[LanePlan], new_calls: &mut [u32], outlook: &Outlook) {
    let mut paced: Vec<usize> =
        (0..lanes.len()).filter(|&at| lanes[at].spacing().is_some()).collect();
    paced.sort_by_key(|&at| lanes[at].account);
    for members in paced.chunk_by(|&a, &b| lanes[a].account == lanes[b].account) {
        let first = &lanes[members[0]];
        let spacing = first.spacing().unwrap_or_default();
        let unbooked: u32 = members.iter().map(|&at| lanes[at].unbooked_calls()).sum();
        let mut wait =
            (first.view.turn_wait + spacing * unbooked).saturating_sub(outlook.seen.elapsed());
        let mut rivals = members.iter().filter(|&&at| new_calls[at] > 0).count() as u32;
        for &at in members.iter() {
            if new_calls[at] == 0 {
                continue;
            }
            let command = lanes[at].job() == Job::Command;
            let horizon = if command { COMMAND_HORIZON } else { CHECK_HORIZON };
            let free = horizon.saturating_sub(wait).div_duration_f64(spacing).ceil() as u32;
            new_calls[at] = new_calls[at].min(if command { free } else { free.div_ceil(rivals) });
            wait += spacing * new_calls[at];
            rivals -= 1;
        }
    }
}

impl LanePlan {
    pub fn new(slots: LaneSlots, account: usize) -> Self {
        Self {
            slots: Arc::new(slots),
            account,
            view: LaneView::default(),
            calls_claimed: 0,
            last_served: 0,
            target: 0,
            account_limit: None,
            pace: 0.0,
            paced_at: Instant::now(),
        }
    }

    pub fn job(&self) -> Job {
        self.slots.lane.job
    }

    /// Whether this worker could start a call in the lane, if only it had a slot.
    pub fn has_work_waiting(&self) -> bool {
        self.view.due > 0 || self.own_calls() > self.slots.state.lock().allowed
    }

    /// Calls that are running, or whose cards are on hand.
    pub fn own_calls(&self) -> u32 {
        let state = self.slots.state.lock();
        state.running + state.on_hand().div_ceil(self.slots.batch_size)
    }

    /// Until the answer comes, the lane uses no more slots than the request says it keeps.
    pub fn request(&mut self, may_claim: bool) -> LaneRequest {
        let batch_size = self.slots.batch_size;
        let keeps_spares = may_claim && self.keeps_spares();
        let mut state = self.slots.state.lock();
        let faded = (-self.paced_at.elapsed().div_duration_f64(SPARE_TIME)).exp();
        self.pace = self.pace * faded + f64::from(std::mem::take(&mut state.served));
        self.paced_at = Instant::now();

        let calls = state.running + state.on_hand().div_ceil(batch_size);
        state.allowed = state.usable().min(calls).min(self.target);
        let keep = state.allowed.max(state.running);
        let ready_calls = calls - keep;
        let extra = self.target.saturating_sub(keep);
        let spares = if keeps_spares { self.pace.min(MOST_SPARE_CARDS) as u32 } else { 0 };
        state.low_water = spares / 2;
        LaneRequest {
            lane: self.slots.lane.clone(),
            keep,
            extra: if may_claim { extra } else { extra.min(ready_calls) },
            ready_calls,
            spare_cards: spares.saturating_sub(ready_calls.saturating_sub(extra) * batch_size)
                / batch_size
                * batch_size,
            batch_size,
            claim_for: self.slots.carrier.account.timeout + CLAIM_MARGIN,
            account_limit: self.account_limit,
            contending: may_claim && extra > 0,
        }
    }

    /// A command must not go stale, a paced call waits anyway, and a lane with a single slot may
    /// have to take turns with others.
    fn keeps_spares(&self) -> bool {
        self.job() != Job::Command
            && self.spacing().is_none()
            && self.target > 1
            && self.view.due > 0
    }

    fn due_calls(&self) -> u32 {
        u32::try_from(self.view.due.div_ceil(self.slots.batch_size.into())).unwrap_or(u32::MAX)
    }

    /// Calls that had not booked their turn when the view was taken.
    fn unbooked_calls(&self) -> u32 {
        self.calls_claimed.max(self.slots.state.lock().on_hand().div_ceil(self.slots.batch_size))
    }

    fn spacing(&self) -> Option<Duration> {
        self.slots.carrier.spacing().filter(|_| self.job().calls_carrier())
    }
}
