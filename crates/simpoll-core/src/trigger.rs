//! Checks that somebody has asked for, and their progress.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr};
use utoipa::ToSchema;

use crate::{CardFilter, CardId, Job, TaskType, Time};

crate::id_type!(TriggerId);

#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct Trigger {
    pub id: TriggerId,
    pub task_type: TaskType,
    pub state: TriggerState,
    pub total: i64,
    /// False while a filter's cards are still being found. Until then `total` may change.
    pub total_is_final: bool,
    pub succeeded: i64,
    pub failed: i64,
    /// Null for a list of ICCIDs.
    #[schema(required)]
    pub filter: Option<CardFilter>,
    /// The name of the token that asked.
    pub operator: String,
    pub created_at: DateTime<Utc>,
    #[schema(required)]
    pub finished_at: Option<DateTime<Utc>>,
    #[serde(skip)]
    pub precedence: Precedence,
    /// The cards that have been taken on so far.
    #[serde(skip)]
    pub found: i64,
    /// Where the search for the filter's cards goes on.
    #[serde(skip)]
    pub after_card: CardId,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr, Serialize, Deserialize, ToSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum TriggerState {
    Running,
    /// Every card has succeeded or failed.
    Completed,
    Cancelled,
}

/// The order of the checks that go ahead of routine ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Precedence {
    OneCard,
    FewCards,
    /// No trigger: the routine check of a card that has just shown life.
    Lively,
    Bulk,
}

impl Trigger {
    /// The queue that its cards wait in. For `stoprestart` that is a read of the network status.
    pub fn job(&self) -> Job {
        match self.task_type {
            TaskType::RealName => Job::RealName,
            TaskType::CardData => Job::CardData,
            TaskType::Package => Job::Package,
            TaskType::StopRestart => Job::Status,
        }
    }

    /// The cards that have been taken on and are not checked yet.
    pub fn waiting(&self) -> i64 {
        self.found - self.succeeded - self.failed
    }

    /// Takes on more cards. With no `next`, they are the last.
    pub fn take_on(&mut self, cards: usize, next: Option<CardId>, now: Time) {
        self.found += cards as i64;
        self.total_is_final = next.is_none();
        self.total = if self.total_is_final { self.found } else { self.total.max(self.found) };
        self.after_card = next.unwrap_or_default();
        self.count(0, 0, now);
    }

    pub fn count(&mut self, succeeded: usize, failed: usize, now: Time) {
        self.succeeded += succeeded as i64;
        self.failed += failed as i64;
        if self.total_is_final && self.waiting() == 0 {
            self.end(TriggerState::Completed, now);
        }
    }

    /// Does nothing if it has ended already.
    pub fn end(&mut self, state: TriggerState, now: Time) {
        if self.state == TriggerState::Running {
            (self.state, self.finished_at) = (state, Some(now));
        }
    }
}

impl Precedence {
    /// The most cards of a trigger that is not a bulk one.
    pub const FEW: i64 = 1000;

    pub fn of_trigger(cards: i64) -> Self {
        match cards {
            1 => Self::OneCard,
            ..=Self::FEW => Self::FewCards,
            _ => Self::Bulk,
        }
    }

    /// Whether only a trigger can have given a card this rank.
    pub fn ranks_trigger(rank: u8) -> bool {
        [Self::OneCard, Self::FewCards, Self::Bulk].map(Self::rank).contains(&rank)
    }

    /// Its rank among the urgent cards of a queue.
    pub fn rank(self) -> u8 {
        self as u8
    }
}
