//! The one way that every task takes.
//!
//! 1. `dispatch` takes slots and claims due cards, as `plan` advises.
//! 2. `load` reads those cards from SQL.
//! 3. `ask` calls the carrier. A slot is a running task that takes card after card from `slots`.
//! 4. `write` gathers the answers, has `decide` judge them against the rows as they are by then,
//!    and has `conclude` queue, count and log them.

mod ask;
mod command;
mod conclude;
mod decide;
mod dispatch;
mod load;
mod plan;
mod slots;
mod write;

use std::{
    sync::{Arc, atomic::AtomicUsize},
    time::{Duration, Instant},
};

use simpoll_coord::{Claim, Due};
use simpoll_core::{CardBrief, ConfigId, Dispatch, Facts, SendOutcome, Time, TriggerId};
use tokio::sync::{Notify, mpsc, oneshot};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use crate::Engine;
use slots::LaneSlots;

/// The log target of the lines that every check writes, so that they can be turned down alone.
const CHECK_LOG: &str = "simpoll::check";

/// What the steps share.
struct Poller {
    engine: Arc<Engine>,
    /// Asks the dispatcher for another pass.
    nudge: Notify,
    finished: mpsc::UnboundedSender<Finished>,
    /// The tasks in that channel or being written. Claiming waits while they are too many.
    unwritten: Arc<AtomicUsize>,
    /// Loads and slots.
    running: TaskTracker,
    /// Set at shutdown, when running calls have had their time.
    abandon: CancellationToken,
}

/// A claimed card, ready to be asked about.
struct Task {
    claim: Claim,
    card: CardBrief,
    config_id: Option<ConfigId>,
    /// Those that were waiting for the card before the call began.
    triggers: Vec<TriggerId>,
    loaded: Instant,
}

struct Finished {
    lane: Arc<LaneSlots>,
    task: Task,
    outcome: Outcome,
    asked_at: Time,
    took: Duration,
    /// Dropped once the task is written, for a slot that waits for that.
    _written: Option<oneshot::Sender<()>>,
}

enum Outcome {
    /// Empty for a job that calls no carrier.
    Answered(Facts),
    /// The failure concerns the card.
    Failed(String),
    /// The card keeps its place. If a call failed, that concerned the account.
    PutOff(Option<String>),
    /// A stop, resume or activation was attempted.
    Sent(Dispatch, SendOutcome),
    /// The card's command has nothing to do before then, if there is one at all.
    NotDue(Option<Due>),
}

pub(crate) async fn run(engine: Arc<Engine>, shutdown: CancellationToken) {
    let (finished, to_write) = mpsc::unbounded_channel();
    let unwritten = Arc::new(AtomicUsize::new(0));
    let writer = tokio::spawn(write::run(engine.clone(), to_write, unwritten.clone()));
    let poller = Poller {
        engine,
        nudge: Notify::new(),
        finished,
        unwritten,
        running: TaskTracker::new(),
        abandon: CancellationToken::new(),
    };
    // The writer ends when the last holder of the poller, and so of the channel, is gone.
    dispatch::run(Arc::new(poller), shutdown).await;
    if let Err(error) = writer.await {
        tracing::error!(%error, "the writer ended badly");
    }
}
