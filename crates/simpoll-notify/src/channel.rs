//! Where messages go.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::json;
use utoipa::ToSchema;

use crate::{EmailSettings, Secret, http, webhook};

/// Where messages go. URLs and secrets are write-only.
// It is not `Serialize`, so that it cannot end up in an answer or an audit record by accident.
#[derive(Clone, Debug, Deserialize, ToSchema)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
pub enum Channel {
    /// Signed as Standard Webhooks. The secret is `whsec_` and the Base64 of 24 to 64 bytes.
    Webhook {
        url: Secret,
        secret: Secret,
    },
    /// A DingTalk custom robot, with its signing secret if it has one.
    Dingtalk {
        url: Secret,
        secret: Option<Secret>,
    },
    /// A WeCom group robot.
    Wecom {
        url: Secret,
    },
    /// A Feishu or Lark custom bot, with its signing secret if it has one.
    Feishu {
        url: Secret,
        secret: Option<Secret>,
    },
    Email(EmailSettings),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ChannelKind {
    Webhook,
    Dingtalk,
    Wecom,
    Feishu,
    Email,
}

/// As much of a channel as may be shown.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema)]
pub struct ChannelView {
    pub kind: ChannelKind,
    /// Whether a signing secret or a password is set.
    pub has_secret: bool,
    /// Who gets the email. It is empty for the other kinds.
    pub recipients: Vec<String>,
}

/// It names the setting, and never repeats its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct InvalidChannel(pub(crate) &'static str);

impl Channel {
    /// Finds the mistakes that show without sending anything.
    pub fn check(&self) -> Result<(), InvalidChannel> {
        match self {
            Self::Webhook { secret, .. } => drop(webhook::key(secret)?),
            Self::Email(settings) => settings.check()?,
            _ => {}
        }
        if self.secret().is_some_and(|secret| !(1..=512).contains(&secret.expose().len())) {
            return Err(InvalidChannel("a secret or password has 1 to 512 bytes"));
        }
        self.url().map_or(Ok(()), |url| http::parse_url(url).map(drop))
    }

    pub fn kind(&self) -> ChannelKind {
        match self {
            Self::Webhook { .. } => ChannelKind::Webhook,
            Self::Dingtalk { .. } => ChannelKind::Dingtalk,
            Self::Wecom { .. } => ChannelKind::Wecom,
            Self::Feishu { .. } => ChannelKind::Feishu,
            Self::Email(_) => ChannelKind::Email,
        }
    }

    pub fn view(&self) -> ChannelView {
        let recipients = if let Self::Email(email) = self { email.to.clone() } else { Vec::new() };
        ChannelView { kind: self.kind(), has_secret: self.secret().is_some(), recipients }
    }

    /// The time to leave between two messages, over all workers, to stay under the service's rate.
    pub fn least_interval(&self) -> Duration {
        match self.kind() {
            ChannelKind::Webhook => Duration::ZERO,
            ChannelKind::Dingtalk | ChannelKind::Wecom => Duration::from_secs(4),
            ChannelKind::Feishu | ChannelKind::Email => Duration::from_secs(1),
        }
    }

    /// JSON that deserializes to this channel, **secrets included**. It is for storage only.
    pub fn expose_json(&self) -> String {
        let secret = self.secret().map(Secret::expose);
        let mut settings = match self {
            Self::Email(email) => json!({
                "host": email.host,
                "port": email.port,
                "tls": email.tls,
                "username": email.username,
                "password": secret,
                "from": email.from,
                "to": email.to,
            }),
            Self::Wecom { url } => json!({ "url": url.expose() }),
            _ => json!({ "url": self.url().map(Secret::expose), "secret": secret }),
        };
        settings["kind"] = json!(self.kind());
        settings.to_string()
    }

    /// What a service's own words could give away: the secret, and the long parts of the URL.
    pub(crate) fn secret_words(&self) -> impl Iterator<Item = &str> {
        let parts =
            self.url().into_iter().flat_map(|url| url.expose().split(['/', '?', '&', '=', '@']));
        let is_token = |part: &&str| part.len() >= 8 && *part != "access_token";
        let secret = self.secret().map(Secret::expose).filter(|secret| !secret.is_empty());
        parts.filter(is_token).chain(secret)
    }

    fn url(&self) -> Option<&Secret> {
        match self {
            Self::Webhook { url, .. }
            | Self::Dingtalk { url, .. }
            | Self::Wecom { url }
            | Self::Feishu { url, .. } => Some(url),
            Self::Email(_) => None,
        }
    }

    fn secret(&self) -> Option<&Secret> {
        match self {
            Self::Webhook { secret, .. } => Some(secret),
            Self::Dingtalk { secret, .. } | Self::Feishu { secret, .. } => secret.as_ref(),
            Self::Wecom { .. } => None,
            Self::Email(settings) => settings.password.as_ref(),
        }
    }
}
