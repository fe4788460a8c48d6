//! What channels and subscriptions have in common.

use serde::{Deserialize, Deserializer, Serialize, de::DeserializeOwned};
use serde_json::json;
use simpoll_core::{Caller, Language, Notice, NoticeKind, ReceiverHealth, ReceiverId, Time};
use simpoll_notify::Channel;
use simpoll_store::{Db, Delivery, DeliveryState, Purpose, Receiver};
use utoipa::ToSchema;

use crate::{Engine, Error, Page, Paging, Result, ops::check_name};

/// Of each purpose.
const MOST_RECEIVERS: usize = 100;

#[derive(Debug, Serialize, ToSchema)]
pub struct TestOutcome {
    pub delivered: bool,
    #[schema(required)]
    pub error: Option<String>,
}

impl Engine {
    /// Sends one message now, whether or not the receiver is enabled.
    pub async fn test_receiver(
        &self,
        caller: &Caller,
        purpose: Purpose,
        id: ReceiverId,
    ) -> Result<TestOutcome> {
        let receiver = self.find_receiver(purpose, id).await?;
        let test = Notice { kind: NoticeKind::Test, alerts: &[] };
        let mut delivery = notice_delivery(&receiver, test, self.now());
        if purpose == Purpose::Subscription {
            (delivery.kind, delivery.data) = ("subscription.test".into(), json!({}));
        }
        let error = self.send(&destination(&receiver)?, &delivery).await.map(|it| it.message);
        let outcome = TestOutcome { delivered: error.is_none(), error };
        let (mut db, mut current) = self.begin_receiver_change(purpose, id).await?;
        if outcome.delivered && current.settings == receiver.settings {
            current.health.note_delivery(self.now());
            db.update_receiver(&current).await?;
        }
        self.audit(&mut db, caller, &action(purpose, "test"), id, json!(outcome)).await?;
        db.commit().await?;
        Ok(outcome)
    }

    /// Ends the waits of the receiver and of its messages.
    pub async fn retry_receiver(
        &self,
        caller: &Caller,
        purpose: Purpose,
        id: ReceiverId,
    ) -> Result<()> {
        let (mut db, mut receiver) = self.begin_receiver_change(purpose, id).await?;
        self.hasten(&mut db, &mut receiver).await?;
        self.audit(&mut db, caller, &action(purpose, "retry"), id, json!({})).await?;
        Ok(db.commit().await?)
    }

    /// Its undelivered messages go with it.
    pub async fn delete_receiver(
        &self,
        caller: &Caller,
        purpose: Purpose,
        id: ReceiverId,
    ) -> Result<()> {
        let (mut db, receiver) = self.begin_receiver_change(purpose, id).await?;
        for mut rule in db.alert_rules().await? {
            if let Some(channels) = rule.terms.channels.as_mut().filter(|all| all.contains(&id)) {
                channels.retain(|&channel| channel != id);
                db.update_alert_rule(&rule).await?;
            }
        }
        db.delete_receiver(id).await?;
        let detail = json!({ "before": on_record(&receiver)? });
        self.audit(&mut db, caller, &action(purpose, "delete"), id, detail).await?;
        Ok(db.commit().await?)
    }

    /// The newest first.
    pub async fn deliveries(
        &self,
        purpose: Purpose,
        id: ReceiverId,
        paging: &Paging,
    ) -> Result<Page<Delivery>> {
        let (limit, before) = (paging.limit()?, paging.before()?);
        self.find_receiver(purpose, id).await?;
        let deliveries = self.store.read().await?.deliveries(id, before, limit + 1).await?;
        Ok(Page::cut(deliveries, limit, |delivery| delivery.id))
    }

    pub(super) async fn find_receiver(&self, purpose: Purpose, id: ReceiverId) -> Result<Receiver> {
        of_purpose(purpose, self.store.read().await?.receiver(id).await?)
    }

    /// `fill` gives a blank receiver its terms.
    pub(super) async fn create_receiver(
        &self,
        caller: &Caller,
        purpose: Purpose,
        fill: impl FnOnce(&mut Receiver) -> Result<()>,
    ) -> Result<Receiver> {
        let mut receiver = Receiver {
            id: ReceiverId::default(),
            purpose,
            name: String::new(),
            enabled: true,
            settings: String::new(),
            language: Language::default(),
            kinds: Vec::new(),
            after_event: None,
            sender: None,
            rests_until: self.now(),
            health: ReceiverHealth::default(),
        };
        fill(&mut receiver)?;
        check_name(&receiver.name)?;
        let mut db = self.begin_alerting_change().await?;
        if db.receivers(purpose).await?.len() >= MOST_RECEIVERS {
            let noun = <&str>::from(purpose);
            return Err(Error::Invalid(format!("there can be at most {MOST_RECEIVERS} {noun}s")));
        }
        let receiver = db.insert_receiver(receiver).await?;
        let detail = json!({ "after": on_record(&receiver)? });
        self.audit(&mut db, caller, &action(purpose, "create"), receiver.id, detail).await?;
        db.commit().await?;
        Ok(receiver)
    }

    /// A receiver that was changed gets a fresh start.
    pub(super) async fn change_receiver(
        &self,
        caller: &Caller,
        purpose: Purpose,
        id: ReceiverId,
        change: impl FnOnce(&mut Receiver) -> Result<()>,
    ) -> Result<Receiver> {
        let (mut db, before) = self.begin_receiver_change(purpose, id).await?;
        let mut after = before.clone();
        change(&mut after)?;
        check_name(&after.name)?;
        let last_delivered_at = before.health.last_delivered_at;
        after.health = ReceiverHealth { last_delivered_at, ..ReceiverHealth::default() };
        self.hasten(&mut db, &mut after).await?;
        if after.kinds != before.kinds {
            self.drop_unwanted_events(&mut db, &after).await?;
        }
        let detail = json!({
            "before": on_record(&before)?,
            "after": on_record(&after)?,
            "destination_changed": after.settings != before.settings,
        });
        self.audit(&mut db, caller, &action(purpose, "update"), id, detail).await?;
        db.commit().await?;
        Ok(after)
    }

    async fn begin_receiver_change(
        &self,
        purpose: Purpose,
        id: ReceiverId,
    ) -> Result<(Db, Receiver)> {
        let mut db = self.begin_alerting_change().await?;
        let receiver = of_purpose(purpose, db.lock_receiver(id).await?)?;
        Ok((db, receiver))
    }

    async fn hasten(&self, db: &mut Db, receiver: &mut Receiver) -> Result<()> {
        receiver.rests_until = self.now();
        db.hasten_deliveries(receiver.id, self.now()).await?;
        Ok(db.update_receiver(receiver).await?)
    }
}

pub(crate) fn notice_delivery(channel: &Receiver, notice: Notice<'_>, now: Time) -> Delivery {
    Delivery {
        id: 0,
        receiver_id: channel.id,
        message_id: format!("msg_{:032x}", fastrand::u128(..)),
        kind: notice.kind.to_string(),
        at: now,
        title: notice.title(channel.language),
        lines: notice.lines(channel.language),
        data: json!({ "alerts": notice.alerts }),
        state: DeliveryState::Pending,
        attempts: 0,
        due_at: Some(now),
        last_error: None,
    }
}

pub(super) fn destination(receiver: &Receiver) -> Result<Channel> {
    let unreadable =
        |_| Error::Internal(format!("receiver {} has unreadable settings", receiver.id));
    serde_json::from_str(&receiver.settings).map_err(unreadable)
}

pub(super) fn set_destination(receiver: &mut Receiver, channel: &Channel) -> Result<()> {
    channel.check().map_err(|invalid| Error::Invalid(invalid.to_string()))?;
    receiver.settings = channel.expose_json();
    Ok(())
}

/// For `deserialize_with`. Serde quotes a value that does not fit, and here that may be a secret.
pub(super) fn unquoted<'de, T: DeserializeOwned, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<T, D::Error> {
    serde_json::from_value(Deserialize::deserialize(deserializer)?).map_err(|error| {
        let message = error.to_string();
        serde::de::Error::custom(match message.rsplit_once(", expected ") {
            Some((_, expected)) => format!("expected {expected}"),
            None if message.starts_with("missing field") => message,
            None => "a value does not fit".into(),
        })
    })
}

fn of_purpose(purpose: Purpose, found: Option<Receiver>) -> Result<Receiver> {
    found.filter(|receiver| receiver.purpose == purpose).ok_or(Error::NotFound(purpose.into()))
}

fn action(purpose: Purpose, verb: &str) -> String {
    format!("{}.{verb}", <&str>::from(purpose))
}

/// As much of a receiver as an audit record may hold.
fn on_record(receiver: &Receiver) -> Result<serde_json::Value> {
    let Receiver { name, enabled, language, kinds, .. } = receiver;
    let kind = destination(receiver)?.kind();
    Ok(match receiver.purpose {
        Purpose::Channel => {
            json!({ "name": name, "enabled": enabled, "kind": kind, "language": language })
        }
        Purpose::Subscription => json!({ "name": name, "enabled": enabled, "kinds": kinds }),
    })
}
