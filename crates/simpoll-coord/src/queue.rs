//! Cards entering and leaving queues. Due times are kept to the millisecond.

use chrono::TimeDelta;
use simpoll_core::{CardId, ConfigId, Lane, RealName, TaskType, Time};

/// A card's place in its queue. The order is that of being claimed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Due {
    /// Ahead of all routine work. Rank 0 goes first; within a rank, first come is first served.
    Urgent(u8),
    At(Time),
}

/// A card that a worker has taken. It stays in its queue, and falls due again at `until`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Claim {
    pub card: CardId,
    /// Its place before, to which it can be handed back.
    pub was_due: Due,
    pub until: Time,
}

/// The end of a claim.
///
/// If the card was placed anew or claimed again meanwhile, it keeps the earlier of the two places,
/// and is not removed: whoever placed it knew something that this worker did not. A card that
/// has left the queue meanwhile is put back, since Redis may merely have lost it.
#[derive(Clone, Copy, Debug)]
pub struct Requeue {
    pub claim: Claim,
    /// `None` takes the card out of the queue.
    pub next: Option<Due>,
}

/// A placement that applies to a claimed card but need not move it still counts as placing it
/// anew, so that the end of the claim cannot undo it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    Remove,
    /// Adds the card, or moves it forward to here, even if it is claimed.
    NoLaterThan(Due),
    /// Puts the card at `due`, unless it is urgent or already lies in `due..=latest`.
    Within {
        due: Time,
        latest: Time,
        /// Whether to move a card whose claim has not run out. Sweeps leave those alone.
        even_if_claimed: bool,
    },
    /// Makes the card urgent, unless its claim has not run out. So it can be sent again and again.
    Urge {
        rank: u8,
        /// Whether to leave a card that is not due yet, or not in the queue.
        only_if_due: bool,
    },
}

/// All that follows from a batch of finished calls.
#[derive(Clone, Debug, Default)]
pub struct Settlement {
    pub requeues: Vec<(Lane, Vec<Requeue>)>,
    /// Applied after the requeues.
    pub placements: Vec<(Lane, Vec<(CardId, Placement)>)>,
    pub tallies: Vec<(TaskType, Tally)>,
    pub cached: Vec<CachedCard>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub successes: u64,
    pub failures: u64,
    /// Summed over the successes.
    pub duration_ms: u64,
}

/// What other software can read of a card in Redis. No decision rests on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CachedCard {
    pub card: CardId,
    pub real_name_status: RealName,
    pub last_realname_check_at: Option<Time>,
    pub matched_config_id: Option<ConfigId>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Backlog {
    pub queued: u64,
    pub due: u64,
    /// The due time of the routine card that has waited longest.
    pub oldest_due: Option<Time>,
}

impl Due {
    /// Whether sleeping workers should hear of it, rather than find it at their next exchange.
    fn is_imminent(self, now: Time) -> bool {
        self <= Self::At(now + TimeDelta::seconds(2))
    }
}

impl Settlement {
    pub(crate) fn wakes_workers(&self, now: Time) -> bool {
        let mut requeues = self.requeues.iter().flat_map(|(_, requeues)| requeues);
        requeues.any(|requeue| requeue.next.is_some_and(|next| next.is_imminent(now)))
            || self.placements.iter().any(|(_, placements)| wake_workers(placements, now))
    }
}

pub(crate) fn wake_workers(placements: &[(CardId, Placement)], now: Time) -> bool {
    placements.iter().any(|&(_, placement)| match placement {
        Placement::Remove => false,
        Placement::Urge { only_if_due, .. } => !only_if_due,
        Placement::NoLaterThan(due) => due.is_imminent(now),
        Placement::Within { due, .. } => Due::At(due).is_imminent(now),
    })
}
