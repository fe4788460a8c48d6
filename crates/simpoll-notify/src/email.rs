//! Plain-text email, submitted to the user's SMTP server.

use std::net::IpAddr;

use chrono::{DateTime, Utc};
use lettre::{
    AsyncSmtpTransport, AsyncTransport, Tokio1Executor,
    message::{Mailbox, header::ContentType},
    transport::smtp::{self, authentication::Credentials},
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Failure, InvalidChannel, Message, Remedy, Secret};

type Transport = AsyncSmtpTransport<Tokio1Executor>;

#[derive(Clone, Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct EmailSettings {
    pub host: String,
    /// By default 465 for `tls`, 587 for `starttls` and 25 for `none`.
    pub port: Option<u16>,
    #[serde(default)]
    pub tls: EmailTls,
    pub username: Option<String>,
    pub password: Option<Secret>,
    /// An address, or `Name <address>`.
    pub from: String,
    /// 1 to 50 addresses.
    pub to: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum EmailTls {
    #[default]
    Tls,
    /// The server must offer the upgrade, or nothing is sent.
    Starttls,
    /// For a relay nearby. A password is then sent to this machine only.
    None,
}

impl EmailSettings {
    pub(crate) fn check(&self) -> Result<(), InvalidChannel> {
        let address = self.host.parse::<IpAddr>();
        let is_local = self.host == "localhost" || address.as_ref().is_ok_and(IpAddr::is_loopback);
        if address.is_err() && url::Host::parse(&self.host).is_err() {
            Err(InvalidChannel("`host` is the mail server's name or address, with no port"))
        } else if self.username.is_some() != self.password.is_some() {
            Err(InvalidChannel("`username` and `password` go together"))
        } else if self.password.is_some() && self.tls == EmailTls::None && !is_local {
            Err(InvalidChannel("a password needs `tls` to be `tls` or `starttls`"))
        } else {
            self.mailboxes().map(drop)
        }
    }

    fn mailboxes(&self) -> Result<(Mailbox, Vec<Mailbox>), InvalidChannel> {
        let mailbox = |text: &String| {
            let is_one_line = text.len() <= 320 && !text.contains(char::is_control);
            is_one_line.then(|| text.parse::<Mailbox>().ok()).flatten()
        };
        let from = mailbox(&self.from).ok_or(InvalidChannel("`from` is not an email address"))?;
        let to: Option<Vec<_>> = self.to.iter().map(mailbox).collect();
        let to = to.filter(|to| (1..=50).contains(&to.len()));
        Ok((from, to.ok_or(InvalidChannel("`to` is a list of 1 to 50 email addresses"))?))
    }

    fn transport(&self) -> Result<Transport, smtp::Error> {
        let mut builder = match self.tls {
            EmailTls::Tls => Transport::relay(&self.host)?,
            EmailTls::Starttls => Transport::starttls_relay(&self.host)?,
            EmailTls::None => Transport::builder_dangerous(&self.host),
        };
        if let Some(port) = self.port {
            builder = builder.port(port);
        }
        if let (Some(username), Some(password)) = (&self.username, &self.password) {
            builder =
                builder.credentials(Credentials::new(username.clone(), password.expose().into()));
        }
        // One mistyped address must not keep an alert from everyone else.
        Ok(builder.allow_partial_recipients(true).build())
    }
}

pub(crate) async fn send(
    settings: &EmailSettings,
    message: &Message,
    now: DateTime<Utc>,
) -> Result<(), Failure> {
    let (from, to) = settings.mailboxes()?;
    let headers = lettre::Message::builder()
        .message_id(Some(format!("<{}@{}>", message.id, from.email.domain())))
        .date(now.into())
        .from(from)
        .subject(message.subject())
        .header(ContentType::TEXT_PLAIN);
    let email = to
        .into_iter()
        .fold(headers, |headers, recipient| headers.to(recipient))
        .body(message.email_text())
        .map_err(|error| Failure::new(Remedy::DropMessage, error.to_string()))?;
    settings.transport().map_err(refusal)?.send(email).await.map(drop).map_err(refusal)
}

fn refusal(error: smtp::Error) -> Failure {
    let remedy = match error.status().map(u16::from) {
        // These two are about the size or the content.
        Some(552 | 554) => Remedy::DropMessage,
        _ if error.is_permanent() || error.is_client() || error.is_tls() => Remedy::FixChannel,
        _ => Remedy::RETRY,
    };
    Failure::new(remedy, format!("the mail server did not take the message: {error}"))
}
