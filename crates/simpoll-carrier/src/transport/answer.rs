//! A carrier's answer. Its text reaches a message only through [`Answer::quote`].

use std::{borrow::Cow, time::Duration};

use bytes::Bytes;
use chrono::DateTime;
use http::{HeaderMap, Response, StatusCode, header::RETRY_AFTER};
use serde::Deserialize;
use serde_json::Value;
use simpoll_core::Time;

use super::redact::Mask;
use crate::{CardFailure, Failure};

const MAX_QUOTE_CHARS: usize = 200;
/// A longer pause is more likely a mistake than a wish, and a probe an hour hurts nobody.
const MAX_RETRY_AFTER: Duration = Duration::from_hours(1);

pub(crate) struct Answer<'a> {
    pub status: StatusCode,
    headers: HeaderMap,
    body: Bytes,
    asked_at: Time,
    pub(super) mask: Mask<'a>,
}

impl<'a> Answer<'a> {
    pub(super) fn new(response: Response<Bytes>, asked_at: Time, mask: Mask<'a>) -> Self {
        let (head, body) = response.into_parts();
        Self { status: head.status, headers: head.headers, body, asked_at, mask }
    }

    /// Without the byte order mark that some servers put first.
    pub fn body(&self) -> &[u8] {
        self.body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&self.body)
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// Reads a JSON object from the body, or from a part of it.
    pub fn parse<'j, T: Deserialize<'j>>(&self, json: &'j [u8]) -> Result<T, CardFailure> {
        // Serde would also fill a struct from an array, and take `[0]` for "not verified".
        if !json.trim_ascii_start().starts_with(b"{") {
            return Err(CardFailure::unreadable("it is not a JSON object"));
        }
        serde_json::from_slice(json)
            .map_err(|error| CardFailure::Unreadable(self.quote(&error.to_string())))
    }

    /// The body as JSON of any shape. The failure is the account's if the HTTP status says so.
    pub fn json(&self) -> Result<Value, Failure> {
        serde_json::from_slice(self.body()).map_err(|_| self.unexpected())
    }

    /// The failure for an answer that is not in the carrier's format at all.
    pub fn unexpected(&self) -> Failure {
        self.account_failure().unwrap_or_else(|| match self.status {
            StatusCode::NOT_FOUND | StatusCode::METHOD_NOT_ALLOWED => {
                Failure::Unavailable(format!("HTTP {}; check `base_url`", self.status))
            }
            _ => CardFailure::Unreadable(self.summary()).into(),
        })
    }

    /// What the HTTP status alone says about the account, if anything.
    pub fn account_failure(&self) -> Option<Failure> {
        Some(match self.status.as_u16() {
            300..=399 => Failure::Unavailable(format!(
                "HTTP {}; redirects are not followed, so check `base_url`",
                self.status
            )),
            401 | 403 => Failure::Credentials(self.summary()),
            429 => self.slow_down(self.summary()),
            503 if self.retry_after().is_some() => self.slow_down(self.summary()),
            500..=599 => Failure::Unavailable(self.summary()),
            _ => return None,
        })
    }

    pub fn slow_down(&self, message: String) -> Failure {
        self.slow_down_for(None, message)
    }

    /// For a carrier that has its own way to name the wait.
    pub fn slow_down_for(&self, wait: Option<Duration>, message: String) -> Failure {
        let retry_after = wait.or_else(|| self.retry_after()).map(|wait| wait.min(MAX_RETRY_AFTER));
        Failure::SlowDown { retry_after, message }
    }

    pub fn refused(&self, code: &str, message: &str) -> CardFailure {
        CardFailure::Refused { code: self.quote(code), message: self.quote(message) }
    }

    /// The HTTP status and the beginning of the body.
    pub fn summary(&self) -> String {
        match self.quote(&self.showable_body()) {
            body if body.is_empty() => format!("HTTP {}", self.status),
            body => format!("HTTP {}: {body}", self.status),
        }
    }

    /// Makes the carrier's text fit to be logged and stored: one short line without secrets.
    pub fn quote(&self, text: &str) -> String {
        self.mask.line(text, MAX_QUOTE_CHARS)
    }

    pub(super) fn showable_body(&self) -> Cow<'_, str> {
        if self.mask.confidential {
            return "[withheld: it may hold a token or personal data]".into();
        }
        String::from_utf8_lossy(self.body())
    }

    fn retry_after(&self) -> Option<Duration> {
        let text = self.header(RETRY_AFTER.as_str())?.trim();
        match text.parse() {
            Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
            Err(_) => {
                (DateTime::parse_from_rfc2822(text).ok()?.to_utc() - self.asked_at).to_std().ok()
            }
        }
    }
}
