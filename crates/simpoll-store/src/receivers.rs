//! Alert channels and event subscriptions, and the outbox of messages for them.

use chrono::{DateTime, Utc};
use serde::Serialize;
use simpoll_core::{EventKind, Language, ReceiverHealth, ReceiverId, Time};
use strum::{EnumString, IntoStaticStr};
use utoipa::ToSchema;

use crate::{
    Db, Result,
    sql::{Columns, Table},
};

/// It is neither `Debug` nor `Serialize`, because `settings` holds secrets.
#[derive(Clone)]
pub struct Receiver {
    pub id: ReceiverId,
    pub purpose: Purpose,
    pub name: String,
    pub enabled: bool,
    pub settings: String,
    pub language: Language,
    pub kinds: Vec<EventKind>,
    pub after_event: Option<i64>,
    pub sender: Option<String>,
    pub rests_until: Time,
    pub health: ReceiverHealth,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Purpose {
    Channel,
    Subscription,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Delivery {
    pub id: i64,
    #[serde(skip)]
    pub receiver_id: ReceiverId,
    /// A webhook's `webhook-id`.
    pub message_id: String,
    #[schema(example = "alert.firing")]
    pub kind: String,
    pub at: DateTime<Utc>,
    /// Empty for an event.
    pub title: String,
    pub lines: Vec<String>,
    #[schema(value_type = HashMap<String, Value>)]
    pub data: serde_json::Value,
    pub state: DeliveryState,
    pub attempts: u32,
    /// The earliest time of the next attempt. Null unless it is pending.
    pub due_at: Option<DateTime<Utc>>,
    pub last_error: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum DeliveryState {
    Pending,
    Delivered,
    Failed,
}

id_fields!(ReceiverId);
name_fields!(DeliveryState, Language, Purpose);
json_fields!(Vec<EventKind>);
record!(ReceiverHealth { last_delivered_at, failing_since, last_error, strikes });
record!(Receiver in "receivers" {
    id, purpose, name, enabled, settings, language, kinds, after_event, sender, rests_until, health,
});
record!(Delivery in "deliveries" {
    id, receiver_id, message_id, kind, at, title, lines, data, state, attempts, due_at, last_error,
});

/// With the time as `$1` and this process's name as `$2`.
const IS_FREE: &str = "enabled AND rests_until <= $1
    AND (sender IS NULL OR sender = $2 OR sender NOT IN (SELECT name FROM processes))";

impl Db {
    pub async fn receivers(&mut self, purpose: Purpose) -> Result<Vec<Receiver>> {
        self.all(&Receiver::select("WHERE purpose = $1 ORDER BY id"), &[&purpose]).await
    }

    pub async fn receiver(&mut self, id: ReceiverId) -> Result<Option<Receiver>> {
        self.optional(&Receiver::select("WHERE id = $1"), &[&id]).await
    }

    /// Comes before any change of the receiver, or of a delivery that it already has.
    pub async fn lock_receiver(&mut self, id: ReceiverId) -> Result<Option<Receiver>> {
        self.optional(&Receiver::select("WHERE id = $1 FOR UPDATE"), &[&id]).await
    }

    pub async fn count_failing_receivers(&mut self) -> Result<u32> {
        self.one("SELECT count(*) FROM receivers WHERE failing_since IS NOT NULL", &[]).await
    }

    /// Those that have something to be sent, and that no other live process is sending to.
    pub async fn receivers_due(&mut self, now: Time, process: &str) -> Result<Vec<ReceiverId>> {
        let sql = format!(
            "SELECT id FROM receivers WHERE {IS_FREE} AND (
                after_event < (SELECT max(id) FROM card_events)
                OR EXISTS (SELECT 1 FROM deliveries
                    WHERE receiver_id = receivers.id AND due_at IS NOT NULL AND due_at <= $1))"
        );
        self.all(&sql, &[&now, &process]).await
    }

    pub async fn claim_receiver(
        &mut self,
        id: ReceiverId,
        now: Time,
        process: &str,
    ) -> Result<Option<Receiver>> {
        let names = Receiver::names();
        let sql = format!(
            "UPDATE receivers SET sender = $2 WHERE id = $3 AND {IS_FREE} RETURNING {names}"
        );
        self.optional(&sql, &[&now, &process, &id]).await
    }

    pub async fn insert_receiver(&mut self, receiver: Receiver) -> Result<Receiver> {
        Ok(Receiver { id: self.insert(&receiver).await?, ..receiver })
    }

    pub async fn update_receiver(&mut self, receiver: &Receiver) -> Result<()> {
        self.update_rows(std::slice::from_ref(receiver)).await.map(drop)
    }

    pub async fn delete_receiver(&mut self, id: ReceiverId) -> Result<()> {
        self.execute("DELETE FROM deliveries WHERE receiver_id = $1", &[&id]).await?;
        self.execute("DELETE FROM receivers WHERE id = $1", &[&id]).await.map(drop)
    }

    /// The newest first.
    pub async fn deliveries(
        &mut self,
        receiver: ReceiverId,
        before: i64,
        most: u32,
    ) -> Result<Vec<Delivery>> {
        let clauses = "WHERE receiver_id = $1 AND id < $2 ORDER BY id DESC LIMIT $3";
        self.all(&Delivery::select(clauses), &[&receiver, &before, &most]).await
    }

    /// The oldest first.
    pub async fn deliveries_due(
        &mut self,
        receiver: ReceiverId,
        now: Time,
        most: u32,
    ) -> Result<Vec<Delivery>> {
        let clauses = "WHERE receiver_id = $1 AND due_at IS NOT NULL AND due_at <= $2
            ORDER BY id LIMIT $3";
        self.all(&Delivery::select(clauses), &[&receiver, &now, &most]).await
    }

    pub async fn count_pending_deliveries(&mut self, receiver: ReceiverId) -> Result<u32> {
        let sql = "SELECT count(*) FROM deliveries WHERE receiver_id = $1 AND due_at IS NOT NULL";
        self.one(sql, &[&receiver]).await
    }

    pub async fn insert_deliveries(&mut self, deliveries: &[Delivery]) -> Result<()> {
        self.insert_rows(deliveries, "").await
    }

    pub async fn update_deliveries(&mut self, deliveries: &[Delivery]) -> Result<()> {
        self.update_rows(deliveries).await.map(drop)
    }

    pub async fn delete_deliveries(&mut self, ids: &[i64]) -> Result<()> {
        self.execute("DELETE FROM deliveries WHERE id = ANY($1)", &[&ids]).await.map(drop)
    }

    pub async fn hasten_deliveries(&mut self, receiver: ReceiverId, now: Time) -> Result<()> {
        let sql = "UPDATE deliveries SET due_at = $2 WHERE receiver_id = $1 AND due_at > $2";
        self.execute(sql, &[&receiver, &now]).await.map(drop)
    }
}
