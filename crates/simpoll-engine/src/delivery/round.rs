//! One round of sending to one receiver: claim it, send what is due, note how that went.

use std::time::{Duration, Instant};

use chrono::{TimeDelta, Utc};
use futures_util::future::join_all;
use simpoll_core::{ReceiverId, Time, retry_wait};
use simpoll_notify::{Channel, Failure, Message, Remedy};
use simpoll_store::{Db, Delivery, DeliveryState, Purpose, Receiver};
use tracing::warn;

use super::{REST, receivers::destination};
use crate::{Engine, Result};

pub(super) const EVENTS_A_ROUND: u32 = 200;
/// Requests that a subscription has in flight at most.
const STRANDS: usize = 8;
/// After this no further request is begun, so that a change of settings soon takes effect.
const ROUND_TIME: Duration = Duration::from_secs(5);
/// An alert that is older than this is not tried a second time.
const STALE: TimeDelta = TimeDelta::hours(1);

struct Attempt {
    delivery: Delivery,
    failure: Option<Failure>,
}

impl Engine {
    pub(super) async fn serve_receiver(&self, id: ReceiverId) -> Result<()> {
        let mut db = self.store.begin().await?;
        let claimed = db.claim_receiver(id, self.now(), &self.upkeep.process_name).await?;
        db.commit().await?;
        let Some(claimed) = claimed else { return Ok(()) };

        let (most, is_behind) = match claimed.purpose {
            Purpose::Channel => (1, false),
            Purpose::Subscription => (EVENTS_A_ROUND, self.queue_events(&claimed).await?),
        };
        let due = self.store.read().await?.deliveries_due(id, self.now(), most).await?;
        // A trickle of events is left to gather, since every round writes to the database.
        let rest = if is_behind || due.len() == most as usize { Duration::ZERO } else { REST };
        let channel = destination(&claimed)?;
        let strands = strands(due).map(|strand| self.send_in_order(&channel, strand));
        let attempts: Vec<Attempt> = join_all(strands).await.into_iter().flatten().collect();

        let mut db = self.store.begin().await?;
        let current = db.lock_receiver(id).await?;
        if let Some(mut receiver) = current.filter(|current| current.sender == claimed.sender) {
            receiver.sender = None;
            receiver.rests_until = self.now() + rest.max(channel.least_interval());
            // What the old address answered says nothing about the new one.
            let moved = receiver.settings != claimed.settings;
            let counts = |attempt: &Attempt| !moved || attempt.failure.is_none();
            let attempts: Vec<Attempt> = attempts.into_iter().filter(counts).collect();
            note_health(&mut receiver, &attempts, self.now());
            save_attempts(&mut db, receiver.purpose, attempts, self.now()).await?;
            db.update_receiver(&receiver).await?;
        }
        Ok(db.commit().await?)
    }

    /// Signs with the machine's own time, which is what a receiver compares with.
    pub(super) async fn send(&self, channel: &Channel, delivery: &Delivery) -> Option<Failure> {
        let Delivery { message_id: id, kind, at, title, lines, data, .. } = delivery.clone();
        let message = Message { id, kind, at, data, title, lines };
        self.notifier.send(channel, &message, Utc::now()).await.err()
    }

    /// Stops at the first failure, so a receiver that hangs costs one timeout a round.
    async fn send_in_order(&self, channel: &Channel, strand: Vec<Delivery>) -> Vec<Attempt> {
        let (began, mut attempts) = (Instant::now(), Vec::new());
        for delivery in strand {
            let failure = self.send(channel, &delivery).await;
            let is_last = failure.is_some() || began.elapsed() >= ROUND_TIME;
            attempts.push(Attempt { delivery, failure });
            if is_last {
                break;
            }
        }
        attempts
    }
}

/// A card's events share a strand, so they arrive in order unless one of them fails.
fn strands(deliveries: Vec<Delivery>) -> [Vec<Delivery>; STRANDS] {
    let mut strands = [const { Vec::new() }; STRANDS];
    for delivery in deliveries {
        let card = delivery.data["card_id"].as_u64().unwrap_or(0);
        strands[card as usize % STRANDS].push(delivery);
    }
    strands
}

fn note_health(receiver: &mut Receiver, attempts: &[Attempt], now: Time) {
    let failures: Vec<&Failure> = attempts.iter().flat_map(|attempt| &attempt.failure).collect();
    let gone = failures.iter().find(|failure| failure.remedy == Remedy::DisableChannel);
    let mut rest = Duration::ZERO;
    if gone.is_none() && failures.len() < attempts.len() {
        receiver.health.note_delivery(now);
    } else if let Some(failure) = gone.or(failures.first()) {
        if receiver.health.last_error.as_ref() != Some(&failure.message) {
            warn!(receiver = %receiver.id, error = failure.message, "a message was not delivered");
        }
        rest = receiver.health.note_failure(&failure.message, now);
        receiver.enabled &= gone.is_none();
    }
    for failure in failures {
        if let Remedy::Retry { after } = failure.remedy {
            rest = rest.max(after);
        }
    }
    receiver.rests_until = receiver.rests_until.max(now + rest);
}

/// An event that failed steps aside, and is never given up. An alert keeps its place, so that
/// "resolved" cannot overtake "firing".
async fn save_attempts(
    db: &mut Db,
    purpose: Purpose,
    attempts: Vec<Attempt>,
    now: Time,
) -> Result<()> {
    let (mut kept, mut done) = (Vec::new(), Vec::new());
    for Attempt { mut delivery, failure } in attempts {
        delivery.attempts = delivery.attempts.saturating_add(1);
        (delivery.state, delivery.due_at) = match (purpose, failure.as_ref().map(|it| it.remedy)) {
            (Purpose::Subscription, None) => {
                done.push(delivery.id);
                continue;
            }
            (Purpose::Subscription, Some(_)) => {
                (DeliveryState::Pending, Some(now + retry_wait(delivery.attempts, fastrand::f64())))
            }
            (Purpose::Channel, None) => (DeliveryState::Delivered, None),
            (Purpose::Channel, Some(Remedy::Retry { .. })) if now - delivery.at < STALE => {
                (DeliveryState::Pending, Some(now))
            }
            (Purpose::Channel, Some(_)) => (DeliveryState::Failed, None),
        };
        kept.push(Delivery { last_error: failure.map(|failure| failure.message), ..delivery });
    }
    db.delete_deliveries(&done).await?;
    Ok(db.update_deliveries(&kept).await?)
}
