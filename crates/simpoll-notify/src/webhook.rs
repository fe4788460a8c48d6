//! Standard Webhooks.

use base64::{Engine, prelude::BASE64_STANDARD};
use chrono::{DateTime, SecondsFormat, Utc};
use hmac::{Hmac, KeyInit, Mac};
use serde::Serialize;
use sha2::Sha256;

use crate::{Failure, InvalidChannel, Message, Remedy, Secret, http};

const SECRET_PREFIX: &str = "whsec_";
const BODY_BYTES: usize = 256 << 10;

#[derive(Serialize)]
struct Body<'a> {
    r#type: &'a str,
    timestamp: String,
    data: &'a serde_json::Value,
}

pub(crate) async fn send(
    client: &http::Client,
    url: &Secret,
    secret: &Secret,
    message: &Message,
    now: DateTime<Utc>,
) -> Result<(), Failure> {
    let timestamp = message.at.to_rfc3339_opts(SecondsFormat::AutoSi, true);
    let body =
        serde_json::to_string(&Body { r#type: &message.kind, timestamp, data: &message.data })
            .ok()
            .filter(|body| body.len() <= BODY_BYTES)
            .ok_or_else(|| {
                Failure::new(Remedy::DropMessage, format!("the body is over {BODY_BYTES} bytes"))
            })?;
    let sent_at = now.timestamp().to_string();
    let signed = format!("{}.{sent_at}.{body}", message.id);
    let signature = format!("v1,{}", sign(&key(secret)?, &signed));
    let headers = [
        ("webhook-id", message.id.as_str()),
        ("webhook-timestamp", &sent_at),
        ("webhook-signature", &signature),
    ];
    let response = client.post_json(http::parse_url(url)?, &headers, body).await?;
    if response.status().is_success() { Ok(()) } else { Err(http::refusal(&response, now)) }
}

pub(crate) fn key(secret: &Secret) -> Result<Vec<u8>, InvalidChannel> {
    let encoded = secret.expose().strip_prefix(SECRET_PREFIX);
    encoded
        .and_then(|encoded| BASE64_STANDARD.decode(encoded).ok())
        .filter(|key| (24..=64).contains(&key.len()))
        .ok_or(InvalidChannel("a webhook's secret is `whsec_` and the Base64 of 24 to 64 bytes"))
}

/// HMAC-SHA256 in Base64, which the chat robots use too.
pub(crate) fn sign(key: &[u8], text: &str) -> String {
    let mac = Hmac::<Sha256>::new_from_slice(key).expect("HMAC takes a key of any length");
    BASE64_STANDARD.encode(mac.chain_update(text).finalize().into_bytes())
}
