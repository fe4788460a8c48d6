//! Alibaba Cloud's way of making a call: signed parameters out, an envelope back.

use std::{collections::BTreeMap, time::Duration};

use base64::prelude::{BASE64_STANDARD, Engine};
use hmac::{Hmac, KeyInit, Mac};
use http::HeaderValue;
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;
use sha1::Sha1;

use crate::{
    Call, CardFailure, Failure, SettingsError,
    account::Setup,
    shared::text,
    transport::{Answer, Transport, escape, query},
};

const VERSION: &str = "2021-05-20";

pub(super) struct Rpc {
    transport: Transport,
    key_id: SecretString,
    key_secret: SecretString,
    security_token: Option<SecretString>,
}

impl Rpc {
    pub fn new(mut setup: Setup<'_>) -> Result<Self, SettingsError> {
        Ok(Self {
            key_id: setup.credential("access_key_id")?,
            key_secret: setup.credential("access_key_secret")?,
            security_token: setup.optional_credential("security_token")?,
            transport: setup.into_transport(),
        })
    }

    /// Returns the answer's `Data`.
    pub async fn ask<'a>(
        &'a self,
        call: &Call<'a>,
        action: &'static str,
        parameters: &[(&str, &str)],
    ) -> Result<(Value, Answer<'a>), Failure> {
        let nonce = format!("{:032x}", fastrand::u128(..));
        let timestamp = call.now.format("%Y-%m-%dT%H:%M:%SZ").to_string();
        let mut sorted = BTreeMap::from([
            ("Action", action),
            ("Version", VERSION),
            ("Format", "json"),
            ("AccessKeyId", self.key_id.expose_secret()),
            ("SignatureMethod", "HMAC-SHA1"),
            ("SignatureVersion", "1.0"),
            ("SignatureNonce", &nonce),
            ("Timestamp", &timestamp),
        ]);
        sorted.extend(parameters.iter().copied());
        if let Some(token) = &self.security_token {
            sorted.insert("SecurityToken", token.expose_secret());
        }
        let query = query(sorted);
        let signature = sign(&query, self.key_secret.expose_secret());
        let request = self
            .transport
            .post(&["/?", &query, "&Signature=", &escape(&signature)])
            .header("x-acs-action", HeaderValue::from_static(action))
            .header("x-acs-version", HeaderValue::from_static(VERSION));
        let answer = request.signed(signature).send(call).await?;
        let mut envelope = answer.json()?;
        if answer.status.is_success() && envelope["Success"] == true {
            return Ok((envelope["Data"].take(), answer));
        }
        Err(sort_refusal(&envelope, &answer))
    }
}

fn sign(sorted_query: &str, secret: &str) -> String {
    let mut mac = Hmac::<Sha1>::new_from_slice(format!("{secret}&").as_bytes())
        .expect("HMAC takes a key of any length");
    mac.update(format!("POST&%2F&{}", escape(sorted_query)).as_bytes());
    BASE64_STANDARD.encode(mac.finalize().into_bytes())
}

/// The code decides, since one HTTP status covers failures of every kind.
fn sort_refusal(envelope: &Value, answer: &Answer<'_>) -> Failure {
    let Some(code) = text(envelope, "Code") else { return answer.unexpected() };
    let message = text(envelope, "Message").or_else(|| text(envelope, "ErrorMessage"));
    let refusal = answer.refused(&code, &message.unwrap_or_default());
    let advise = |advice| Failure::Credentials(answer.refused(&code, advice).to_string());
    match &*code {
        "linkcard.common.CardNotExist" | "linkcard.common.IccidNotExist" => {
            CardFailure::NotFound.into()
        }
        // It comes with HTTP 500, but may be about this card alone.
        "linkcard.common.BusinessProcessError" => refusal.into(),
        // The carrier's own message would quote the whole request.
        "SignatureDoesNotMatch" => advise("check `access_key_secret`"),
        "InvalidTimeStamp.Expired" | "IllegalTimestamp" => advise("check this server's clock"),
        "linkcard.common.RamActionPermissionDeny" | "linkcard.common.InvalidAliyunPK" => {
            Failure::Credentials(refusal.to_string())
        }
        code if code.starts_with("InvalidAccessKeyId") => advise("check `access_key_id`"),
        code if code.starts_with("InvalidSecurityToken") => advise("check `security_token`"),
        "SignatureNonceUsed" | "Service.InternalError" | "linkcard.system.RPCInvokeError" => {
            Failure::Unavailable(refusal.to_string())
        }
        code if code.starts_with("Throttling") => {
            let wait = answer.header("x-acs-retry-after").and_then(|millis| millis.parse().ok());
            answer.slow_down_for(wait.map(Duration::from_millis), refusal.to_string())
        }
        _ => answer.account_failure().unwrap_or(refusal.into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_signature_matches_the_worked_example() {
        let query = query(BTreeMap::from([
            ("Version", VERSION),
            ("Timestamp", "2027-01-02T03:04:05Z"),
            ("SignatureVersion", "1.0"),
            ("SignatureNonce", "nonce-0001"),
            ("SignatureMethod", "HMAC-SHA1"),
            ("Iccid", "89860123456789012345"),
            ("Format", "json"),
            ("Action", "GetCardDetail"),
            ("AccessKeyId", "exampleKeyId0001"),
        ]));
        assert_eq!(sign(&query, "exampleSecret0001"), "Ai+D99M6FQAiYOR0r1MBKirmARk=");
    }

    #[test]
    fn only_unreserved_characters_escape_encoding() {
        assert_eq!(escape("a b*~测"), "a%20b%2A~%E6%B5%8B");
    }
}
