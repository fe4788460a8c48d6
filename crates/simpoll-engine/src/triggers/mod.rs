//! Checks that go ahead of routine ones: manual triggers, and cards that have just shown life.
//!
//! A trigger's waiting cards are rows in SQL, and urgent in their queues. A worker that claims
//! such a card reads those rows *before* it calls, and its answer serves exactly the triggers that
//! it read. So no answer is older than the trigger that it serves, whatever the clocks say.

mod feed;
mod lively;
mod requests;
mod serve;

use std::sync::Arc;

use tokio::task::JoinSet;

pub use requests::{CheckRequest, TriggerFilter, TriggerRequest};
pub(crate) use serve::Served;
pub use simpoll_store::TriggerFailure;

use crate::{Engine, upkeep::Duty};

pub(crate) fn spawn_duties(engine: &Arc<Engine>, duties: &mut JoinSet<()>) {
    Duty { name: "trigger expansion", wake: None, step: feed::expand }.spawn(engine, duties);
    Duty { name: "trigger reminders", wake: None, step: feed::remind }.spawn(engine, duties);
    Duty { name: "lively cards", wake: None, step: lively::step }.spawn(engine, duties);
}
