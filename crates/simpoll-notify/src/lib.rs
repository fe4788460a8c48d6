//! Delivers one message to one channel: a signed webhook, a chat robot or email.
//!
//! Nothing here retries, waits or counts. A [`Failure`] says whether another attempt may succeed,
//! and [`Channel::least_interval`] how fast a channel may be used.

mod channel;
mod email;
mod failure;
mod http;
mod message;
mod robot;
mod secret;
mod webhook;

use std::time::Duration;

use chrono::{DateTime, Utc};

pub use channel::{Channel, ChannelKind, ChannelView, InvalidChannel};
pub use email::{EmailSettings, EmailTls};
pub use failure::{Failure, Remedy};
pub use message::Message;
pub use secret::Secret;

/// Sends messages. Clones share their connections.
#[derive(Clone, Debug)]
pub struct Notifier {
    http: http::Client,
    timeout: Duration,
}

impl Notifier {
    pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(20);

    /// `timeout` covers one whole attempt.
    pub fn new(timeout: Duration) -> Result<Self, reqwest::Error> {
        Ok(Self { http: http::Client::new()?, timeout })
    }

    /// Makes one attempt, signed with the time `now`.
    pub async fn send(
        &self,
        channel: &Channel,
        message: &Message,
        now: DateTime<Utc>,
    ) -> Result<(), Failure> {
        let attempt = async {
            channel.check()?;
            let http = &self.http;
            match channel {
                Channel::Webhook { url, secret } => {
                    webhook::send(http, url, secret, message, now).await
                }
                Channel::Dingtalk { url, secret } => {
                    robot::dingtalk(http, url, secret.as_ref(), message, now).await
                }
                Channel::Wecom { url } => robot::wecom(http, url, message, now).await,
                Channel::Feishu { url, secret } => {
                    robot::feishu(http, url, secret.as_ref(), message, now).await
                }
                Channel::Email(settings) => email::send(settings, message, now).await,
            }
        };
        let timed_out = |_| Err(Failure::retry(format!("no answer within {:?}", self.timeout)));
        let outcome = tokio::time::timeout(self.timeout, attempt).await.unwrap_or_else(timed_out);
        outcome.map_err(|failure| failure.without(channel.secret_words()))
    }
}
