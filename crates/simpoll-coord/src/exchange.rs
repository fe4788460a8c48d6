//! What a worker asks for in one scheduling pass, and what it gets.

use std::time::Duration;

use simpoll_core::{Lane, TaskType, Time};

use crate::{Claim, Hold};

#[derive(Clone, Debug, Default)]
pub struct Exchange {
    /// Every lane that the worker serves, in the order in which they may take free slots.
    /// Slots that the worker held in any other lane are returned.
    pub lanes: Vec<LaneRequest>,
    /// Each entry adds one to that type's `reject_count_1h`.
    pub rejections: Vec<TaskType>,
}

/// A slot carries one call, of up to `batch_size` cards.
///
/// The worker ends up with `keep` slots, plus as many of `extra` as are free under the type's and
/// the account's limits and have a call to carry: one of `ready_calls`, or newly claimed cards.
#[derive(Clone, Debug)]
pub struct LaneRequest {
    pub lane: Lane,
    /// Slots in use. They are recorded whatever the limit, since their calls are already out.
    pub keep: u32,
    pub extra: u32,
    /// Calls whose cards are already claimed, and that `keep` does not cover.
    pub ready_calls: u32,
    /// Cards to claim beyond the slots, to hand slots on to. None go to a worker without a slot.
    pub spare_cards: u32,
    pub batch_size: u32,
    /// How far a claimed card's due time moves out.
    pub claim_for: Duration,
    /// The account's limit over all workers and all jobs that call the carrier.
    pub account_limit: Option<u32>,
    /// Tells other workers, for half a second, that this one wants a share of the lane.
    pub contending: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Grant {
    /// In the order of the request.
    pub lanes: Vec<LaneGrant>,
    /// Indexed by `TaskType as usize`, as of the end of the exchange.
    pub types: [TypeView; 4],
    /// As [`crate::Coordinator::needs_healing`], or a limit is missing.
    pub needs_healing: bool,
    /// False while healing is needed, and during the grace after it.
    pub open: bool,
}

/// While an account's hold lasts, its lanes that call the carrier get no slot and no card.
#[derive(Clone, Debug, Default)]
pub struct LaneGrant {
    /// All that the worker now holds in the lane; at least `keep`.
    pub slots: u32,
    /// Urgent cards first. The others come from both ends of the due range by turns, so that
    /// neither a backlog nor newly due cards starve.
    pub claims: Vec<Claim>,
    pub view: LaneView,
}

/// A lane as the exchange left it.
#[derive(Clone, Debug, Default)]
pub struct LaneView {
    /// Slots that other workers hold.
    pub held_by_others: u32,
    /// Other workers that hold slots or contend for them.
    pub rivals: u32,
    /// Cards that are due and unclaimed, the urgent ones included.
    pub due: u64,
    /// Whether any of them is urgent.
    pub urgent: bool,
    /// When the next card falls due, if none is due now.
    pub next_due: Option<Time>,
    /// The account's hold, even if its time has passed.
    pub hold: Option<Hold>,
    /// How long a request of the account would wait for its turn.
    pub turn_wait: Duration,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct TypeView {
    /// 0 while it is missing.
    pub limit: u32,
    /// The count that slots are granted against: never below `leased`.
    pub current: u32,
    /// Slots that live leases back.
    pub leased: u32,
}
