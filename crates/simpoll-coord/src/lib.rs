//! Queues, slots, rates and counters: what the workers of an installation share, apart from SQL.
//!
//! Everything here is derived from SQL and may vanish at any moment. A coordinator enforces the
//! hard limits atomically; who should get how much is decided in `simpoll-core`.

mod account;
mod clock;
mod exchange;
mod memory;
mod queue;
mod redis;
mod score;
mod slots;

use std::time::Duration;

use async_trait::async_trait;
use simpoll_core::{AccountName, CardId, Lane, TaskType, Time};

pub use account::{Hold, HoldCause, SharedToken};
pub use clock::Clock;
pub use exchange::{Exchange, Grant, LaneGrant, LaneRequest, LaneView, TypeView};
pub use memory::MemoryCoordinator;
pub use queue::{Backlog, CachedCard, Claim, Due, Placement, Requeue, Settlement, Tally};
pub use redis::{RedisCoordinator, RedisSettings};
pub use slots::{SlotReset, SlotStatus};

/// How long a silent worker keeps its slots.
pub const SLOT_LEASE: Duration = Duration::from_secs(10);

/// The message never holds a password.
#[derive(Debug, thiserror::Error)]
#[error("Redis: {0}")]
pub struct Error(String);

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// One worker's view of the shared state. Every call ends within a few seconds.
#[async_trait]
pub trait Coordinator: Send + Sync {
    /// The clock of leases and due times.
    fn clock(&self) -> &Clock;

    /// Checks the connection and brings the clock in step.
    async fn ping(&self) -> Result<()>;

    /// Reasserts and returns this worker's slots, takes free ones and claims due cards, in one
    /// atomic step. Slot counts are absolute, so the next exchange repairs a lost one.
    async fn exchange(&self, exchange: &Exchange) -> Result<Grant>;

    /// Ends when another exchange may be worthwhile, because any process has placed a card that is
    /// due within two seconds, changed a limit, healed, or lifted a hold. A wake-up that comes
    /// while nobody waits is kept for the next call.
    async fn woken(&self);

    /// Requeues claimed cards, counts their outcomes and refreshes the cache, in one round trip.
    /// Only the cache may fail without failing the call; that failure is the inner value.
    async fn settle(&self, settlement: &Settlement) -> Result<Option<Error>>;

    /// Puts cards into a lane's queue, or takes them out, from outside the polling loop.
    /// Redis takes a large batch about twice as fast if it is sorted by due time.
    async fn place(&self, lane: &Lane, placements: &[(CardId, Placement)]) -> Result<()>;

    /// When a card is next due in each of the lanes.
    async fn due_times(&self, card: CardId, lanes: &[Lane]) -> Result<Vec<Option<Time>>>;

    async fn backlogs(&self, lanes: &[Lane]) -> Result<Vec<Backlog>>;

    /// Writes cards to the cache, where there is one.
    async fn cache(&self, cards: &[CachedCard]) -> Result<()>;

    async fn forget_cached(&self, cards: &[CardId]) -> Result<()>;

    async fn slot_status(&self, task_type: TaskType) -> Result<SlotStatus>;

    /// Answers with the limit that was there before.
    async fn set_limit(&self, task_type: TaskType, limit: u32) -> Result<Option<u32>>;

    /// Drops from the count whatever no live lease backs.
    async fn reset_slots(&self, task_type: TaskType) -> Result<SlotReset>;

    /// The outcomes counted in the current hour of the clock.
    async fn tally(&self, task_type: TaskType) -> Result<Tally>;

    /// Whether the state is new, flushed, or may be an old copy, as after a restart or failover
    /// of Redis. Until [`Self::mark_healed`], exchanges keep reasserted slots and grant nothing.
    async fn needs_healing(&self) -> Result<bool>;

    /// Says that limits are restored and queues are being rebuilt. No slot is granted for `grace`
    /// more, so that other workers can reassert their calls in flight.
    async fn mark_healed(&self, grace: Duration) -> Result<()>;

    /// Books the account's next turn to make a request, `spacing` after the one booked before,
    /// and answers with the time to wait for it. Idle time earns no burst.
    async fn reserve_turn(&self, account: &AccountName, spacing: Duration) -> Result<Duration>;

    /// Sets the account's hold, unless it has one that lasts longer. `None` lifts it.
    async fn set_hold(&self, account: &AccountName, hold: Option<&Hold>) -> Result<()>;

    async fn hold(&self, account: &AccountName) -> Result<Option<Hold>>;

    /// The account's carrier token, unless it has expired.
    async fn token(&self, account: &AccountName) -> Result<Option<SharedToken>>;

    /// Takes the sole right to sign in for `within`, or until [`Self::finish_sign_in`].
    async fn begin_sign_in(&self, account: &AccountName, within: Duration) -> Result<bool>;

    /// Gives that right up, and stores the token if there is one.
    async fn finish_sign_in(
        &self,
        account: &AccountName,
        token: Option<&SharedToken>,
    ) -> Result<()>;
}
