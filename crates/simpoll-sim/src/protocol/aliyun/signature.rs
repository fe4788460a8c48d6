//! The signature on Alibaba Cloud's RPC calls, and the guard against replaying one.

use std::collections::{HashSet, VecDeque};

use base64::{Engine, prelude::BASE64_STANDARD};
use chrono::{NaiveDateTime, Utc};
use hmac::{Hmac, KeyInit, Mac};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use sha1::Sha1;
use simpoll_core::Time;

use super::error;
use crate::{
    Settings,
    protocol::{
        Params, Request,
        text::{CLOCK_SKEW, is_recent},
    },
    reply::Reply,
};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// The nonces of requests whose timestamp could still be accepted.
#[derive(Default)]
pub(super) struct Nonces {
    seen: HashSet<String>,
    expiring: VecDeque<(Time, String)>,
}

pub(super) fn check(
    request: &Request,
    settings: &Settings,
    now: Time,
    nonces: &mut Nonces,
) -> Result<(), Reply> {
    let params = request.params();
    let param = |name: &str| params.get(name).map_or("", String::as_str);
    if param("AccessKeyId") != settings.key {
        return Err(error(404, "InvalidAccessKeyId.NotFound", "The access key is not known."));
    }
    if (param("SignatureMethod"), param("SignatureVersion")) != ("HMAC-SHA1", "1.0")
        || param("SignatureNonce").is_empty()
    {
        return Err(error(400, "IncompleteSignature", "A signature parameter is wrong."));
    }
    let timestamp = NaiveDateTime::parse_from_str(param("Timestamp"), "%Y-%m-%dT%H:%M:%SZ")
        .map_err(|_| error(400, "IllegalTimestamp", "The timestamp has the wrong form."))?;
    if !is_recent(timestamp, now) {
        return Err(error(400, "InvalidTimeStamp.Expired", "The timestamp is out of date."));
    }
    if param("Signature") != sign(&string_to_sign(request.method(), &params), &settings.secret) {
        return Err(mismatch(request));
    }
    if !nonces.admit(param("SignatureNonce")) {
        return Err(error(400, "SignatureNonceUsed", "The nonce was used before."));
    }
    Ok(())
}

/// Like the real service, it quotes the key id, which clients must keep out of their logs.
pub(super) fn mismatch(request: &Request) -> Reply {
    let signed = string_to_sign(request.method(), &request.params());
    error(400, "SignatureDoesNotMatch", &format!("Wrong signature. We signed this: {signed}"))
}

impl Nonces {
    fn admit(&mut self, nonce: &str) -> bool {
        let now = Utc::now();
        while let Some((_, old)) = self.expiring.pop_front_if(|(until, _)| *until < now) {
            self.seen.remove(&old);
        }
        let is_new = self.seen.insert(nonce.into());
        if is_new {
            self.expiring.push_back((now + CLOCK_SKEW * 2, nonce.into()));
        }
        is_new
    }
}

fn string_to_sign(method: &str, params: &Params) -> String {
    let encode = |text: &str| utf8_percent_encode(text, RESERVED).to_string();
    let signed = params.iter().filter(|(name, _)| *name != "Signature");
    let pairs: Vec<_> =
        signed.map(|(name, value)| format!("{}={}", encode(name), encode(value))).collect();
    format!("{method}&%2F&{}", encode(&pairs.join("&")))
}

fn sign(text: &str, secret: &str) -> String {
    let mac = Hmac::<Sha1>::new_from_slice(format!("{secret}&").as_bytes());
    let mac = mac.expect("HMAC takes a key of any length").chain_update(text);
    BASE64_STANDARD.encode(mac.finalize().into_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text_for(query: &str) -> String {
        string_to_sign("POST", &serde_urlencoded::from_str(query).unwrap())
    }

    #[test]
    fn the_signature_matches_the_worked_example() {
        let text = text_for(
            "Version=2021-05-20&AccessKeyId=exampleKeyId0001&Action=GetCardDetail&Format=json\
             &Iccid=89860123456789012345&SignatureMethod=HMAC-SHA1&SignatureNonce=nonce-0001\
             &SignatureVersion=1.0&Timestamp=2027-01-02T03%3A04%3A05Z&Signature=left-out",
        );
        assert_eq!(sign(&text, "exampleSecret0001"), "Ai+D99M6FQAiYOR0r1MBKirmARk=");
    }

    #[test]
    fn only_unreserved_characters_are_left_unescaped() {
        assert_eq!(text_for("x=a+b*~测"), "POST&%2F&x%3Da%2520b%252A~%25E6%25B5%258B");
    }

    #[test]
    fn a_nonce_is_admitted_once() {
        let mut nonces = Nonces::default();
        assert_eq!(["a", "b", "a"].map(|nonce| nonces.admit(nonce)), [true, true, false]);
    }
}
