//! Getting messages to alert channels and event subscriptions, which are both receivers.
//!
//! Messages wait in an outbox. The worker that leads serves each receiver in a task of its own,
//! which holds no connection or lock while it waits, so a dead receiver delays only itself.

mod channels;
mod receivers;
mod round;
mod subscriptions;

use std::{collections::HashSet, sync::Arc, time::Duration};

use simpoll_core::ReceiverId;
use tokio::{
    task::JoinSet,
    time::{sleep, timeout},
};
use tracing::warn;

pub use channels::{AlertChannel, ChannelTerms};
pub use receivers::TestOutcome;
pub(crate) use receivers::notice_delivery;
pub use simpoll_store::{Delivery, Purpose};
pub use subscriptions::{Subscription, SubscriptionTerms};

use crate::{Engine, Result};

const REST: Duration = Duration::from_secs(1);
const REST_AFTER_FAILURE: Duration = Duration::from_secs(5);

/// Lasts for as long as any receiver is being served.
pub(crate) async fn step(engine: Arc<Engine>) -> Result<Duration> {
    let (mut rounds, mut busy) = (JoinSet::new(), HashSet::new());
    loop {
        if engine.upkeep.leads() {
            let process = &engine.upkeep.process_name;
            let due = engine.store.read().await?.receivers_due(engine.now(), process).await?;
            for id in due.into_iter().filter(|&id| busy.insert(id)) {
                rounds.spawn(serve(engine.clone(), id));
            }
        }
        match timeout(REST, rounds.join_next()).await {
            Ok(None) => return Ok(REST),
            Ok(Some(ended)) => {
                busy.remove(&ended?);
            }
            Err(_) => {}
        }
    }
}

/// Keeps a failure to itself, since ending the step would cut off the other receivers' rounds.
async fn serve(engine: Arc<Engine>, id: ReceiverId) -> ReceiverId {
    if let Err(error) = engine.serve_receiver(id).await {
        warn!(receiver_id = id.0, %error, "a receiver could not be served, and will be tried again");
        sleep(REST_AFTER_FAILURE).await;
    }
    id
}
