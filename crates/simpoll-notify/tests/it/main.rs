//! Each channel against a receiver on loopback.

mod email;
mod receiver;
mod robots;
mod settings;
mod webhook;

use std::time::Duration;

use chrono::{DateTime, Utc};
use serde_json::{Value, json};
use simpoll_notify::{Channel, Failure, Message, Notifier, Remedy};

const WEBHOOK_SECRET: &str = "whsec_c2ltcG9sbC1leGFtcGxlLWtleS0wMDAx";

fn now() -> DateTime<Utc> {
    DateTime::from_timestamp(1_800_000_000, 0).unwrap()
}

fn message() -> Message {
    Message {
        id: "msg_0001".into(),
        kind: "card.stopped".into(),
        at: now(),
        data: json!({ "iccid": "89860123456789012345" }),
        title: "Card stopped".into(),
        lines: Vec::new(),
    }
}

fn channel(settings: Value) -> Channel {
    serde_json::from_value(settings).unwrap()
}

async fn send(channel: &Channel, message: &Message) -> Result<(), Failure> {
    Notifier::new(Duration::from_secs(120)).unwrap().send(channel, message, now()).await
}

async fn remedy(channel: &Channel) -> Remedy {
    send(channel, &message()).await.unwrap_err().remedy
}

fn retry_after(seconds: u64) -> Remedy {
    Remedy::Retry { after: Duration::from_secs(seconds) }
}
