//! Subscriptions: other software's webhooks, which follow the event feed.

use serde::{Deserialize, Serialize};
use serde_json::json;
use simpoll_core::{Caller, Event, EventKind, ReceiverHealth, ReceiverId, Time};
use simpoll_notify::{Channel, Secret};
use simpoll_store::{Db, Delivery, DeliveryState, Purpose, Receiver};
use utoipa::ToSchema;

use super::{
    receivers::{destination, set_destination, unquoted},
    round::EVENTS_A_ROUND,
};
use crate::{Engine, Error, Result};

/// With this many events undelivered, further ones wait in the feed, where they cost nothing.
const MOST_PENDING: u32 = 1000;

#[derive(Debug, Serialize, ToSchema)]
pub struct Subscription {
    pub id: ReceiverId,
    pub name: String,
    pub enabled: bool,
    /// Empty for all kinds.
    pub kinds: Vec<EventKind>,
    /// Events that are being sent, or wait for another attempt.
    pub pending: u32,
    /// About how many events, of any kind, wait in the feed behind those.
    pub behind: i64,
    #[serde(flatten)]
    pub health: ReceiverHealth,
}

#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SubscriptionTerms {
    pub name: String,
    #[serde(default = "simpoll_core::yes")]
    pub enabled: bool,
    /// Empty for all kinds.
    #[serde(default)]
    pub kinds: Vec<EventKind>,
    /// Write-only. A new subscription needs it; a change that leaves it out keeps the stored one.
    #[serde(default, deserialize_with = "unquoted")]
    pub url: Option<Secret>,
    /// Likewise. It is `whsec_` and the Base64 of 24 to 64 random bytes.
    #[serde(default, deserialize_with = "unquoted")]
    pub secret: Option<Secret>,
}

impl Engine {
    pub async fn subscriptions(&self) -> Result<Vec<Subscription>> {
        let receivers = self.store.read().await?.receivers(Purpose::Subscription).await?;
        let mut subscriptions = Vec::new();
        for receiver in receivers {
            subscriptions.push(self.show_subscription(receiver).await?);
        }
        Ok(subscriptions)
    }

    pub async fn subscription(&self, id: ReceiverId) -> Result<Subscription> {
        self.show_subscription(self.find_receiver(Purpose::Subscription, id).await?).await
    }

    /// It gets the events that are committed from now on.
    pub async fn create_subscription(
        &self,
        caller: &Caller,
        terms: SubscriptionTerms,
    ) -> Result<Subscription> {
        let start = self.feed_end().await?;
        let fill = |receiver: &mut Receiver| {
            receiver.after_event = Some(start);
            terms.apply(receiver, None)
        };
        let receiver = self.create_receiver(caller, Purpose::Subscription, fill).await?;
        self.show_subscription(receiver).await
    }

    pub async fn replace_subscription(
        &self,
        caller: &Caller,
        id: ReceiverId,
        terms: SubscriptionTerms,
    ) -> Result<Subscription> {
        let change = |receiver: &mut Receiver| terms.apply(receiver, Some(destination(receiver)?));
        let receiver = self.change_receiver(caller, Purpose::Subscription, id, change).await?;
        self.show_subscription(receiver).await
    }

    /// Moves the next events from the feed to the outbox. Answers whether more could follow now.
    pub(super) async fn queue_events(&self, claimed: &Receiver) -> Result<bool> {
        let pending = self.store.read().await?.count_pending_deliveries(claimed.id).await?;
        let room = MOST_PENDING.saturating_sub(pending).min(EVENTS_A_ROUND);
        let Some(after) = claimed.after_event.filter(|_| room > 0) else { return Ok(false) };
        let stretch = self.read_feed(after, &claimed.kinds, room).await?;
        if stretch.through == after {
            return Ok(false);
        }
        let mut db = self.store.begin().await?;
        if let Some(mut receiver) = db.lock_receiver(claimed.id).await?
            && (receiver.after_event, &receiver.kinds) == (Some(after), &claimed.kinds)
        {
            let now = self.now();
            let deliveries = stretch.events.iter().map(|event| delivery(receiver.id, event, now));
            db.insert_deliveries(&deliveries.collect::<Vec<_>>()).await?;
            receiver.after_event = Some(stretch.through);
            db.update_receiver(&receiver).await?;
        }
        db.commit().await?;
        Ok(stretch.has_more)
    }

    pub(super) async fn drop_unwanted_events(
        &self,
        db: &mut Db,
        receiver: &Receiver,
    ) -> Result<()> {
        let wanted = |delivery: &Delivery| {
            let kinds = &receiver.kinds;
            kinds.is_empty() || kinds.iter().any(|kind| delivery.data["kind"] == <&str>::from(kind))
        };
        let waiting = db.deliveries(receiver.id, i64::MAX, MOST_PENDING).await?;
        let unwanted = waiting.iter().filter(|delivery| !wanted(delivery));
        Ok(db.delete_deliveries(&unwanted.map(|delivery| delivery.id).collect::<Vec<_>>()).await?)
    }

    async fn show_subscription(&self, receiver: Receiver) -> Result<Subscription> {
        let Receiver { id, name, enabled, kinds, after_event, health, .. } = receiver;
        let mut db = self.store.read().await?;
        let behind = db.last_event().await? - after_event.unwrap_or(0);
        let pending = db.count_pending_deliveries(id).await?;
        Ok(Subscription { id, name, enabled, kinds, pending, behind, health })
    }
}

impl SubscriptionTerms {
    fn apply(mut self, receiver: &mut Receiver, stored: Option<Channel>) -> Result<()> {
        if let Some(Channel::Webhook { url, secret }) = stored {
            self.url.get_or_insert(url);
            self.secret.get_or_insert(secret);
        }
        let Some((url, secret)) = self.url.zip(self.secret) else {
            return Err(Error::Invalid("a new subscription needs a url and a secret".into()));
        };
        self.kinds.sort_by_key(|&kind| kind as u8);
        self.kinds.dedup();
        (receiver.name, receiver.enabled, receiver.kinds) = (self.name, self.enabled, self.kinds);
        set_destination(receiver, &Channel::Webhook { url, secret })
    }
}

fn delivery(receiver_id: ReceiverId, event: &Event, now: Time) -> Delivery {
    let about = if event.card_id.is_some() { "card" } else { "pool" };
    Delivery {
        id: 0,
        receiver_id,
        message_id: format!("evt_{}", event.id),
        kind: format!("{about}.{}", event.kind),
        at: event.at,
        title: String::new(),
        lines: Vec::new(),
        data: json!(event),
        state: DeliveryState::Pending,
        attempts: 0,
        due_at: Some(now),
        last_error: None,
    }
}
