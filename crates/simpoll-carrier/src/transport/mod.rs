//! The one way to a carrier: paced, timed, bounded in size, and discreet about secrets.

mod answer;
mod client;
mod record;
mod redact;

use std::{borrow::Cow, time::Duration};

use bytes::Bytes;
use http::{
    HeaderMap, HeaderValue, Method, Uri,
    header::{CONTENT_LENGTH, CONTENT_TYPE, HOST, IntoHeaderName, USER_AGENT},
};
use http_body_util::Full;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use url::Url;

pub(crate) use self::{answer::Answer, redact::Redactor};
use self::{client::Client, redact::Mask};
use crate::{Call, CardFailure, Failure};
pub use record::{Exchange, record};

pub(crate) struct Transport {
    base_url: BaseUrl,
    /// Where the path starts in a URL.
    origin_length: usize,
    host: HeaderValue,
    client: Client,
    timeout: Duration,
    redactor: Redactor,
}

/// An HTTP address without a trailing slash, to which a path can be appended as text.
pub(crate) struct BaseUrl(String);

#[must_use]
pub(crate) struct Request<'a> {
    transport: &'a Transport,
    method: Method,
    url: String,
    headers: HeaderMap,
    body: Bytes,
    mask: Mask<'a>,
}

impl Transport {
    pub fn new(base_url: BaseUrl, timeout: Duration, redactor: Redactor) -> Self {
        let server: Uri = base_url.0.parse().expect("a base URL is checked when it is made");
        let host = server.authority().map_or("", |authority| authority.as_str());
        let origin_length =
            server.scheme_str().unwrap_or_default().len() + "://".len() + host.len();
        let host = HeaderValue::from_str(host).expect("an authority is plain ASCII");
        Self { base_url, origin_length, host, client: Client::new(server), timeout, redactor }
    }

    /// `path` is joined as it is, so whatever comes from outside goes through [`escape`] first.
    pub fn get(&self, path: &[&str]) -> Request<'_> {
        self.request(Method::GET, path)
    }

    pub fn post(&self, path: &[&str]) -> Request<'_> {
        self.request(Method::POST, path)
    }

    pub fn request(&self, method: Method, path: &[&str]) -> Request<'_> {
        let length = self.base_url.0.len() + path.iter().map(|part| part.len()).sum::<usize>();
        let mut url = String::with_capacity(length);
        url.push_str(&self.base_url.0);
        url.extend(path.iter().copied());
        let mut headers = HeaderMap::new();
        headers.insert(USER_AGENT, const { HeaderValue::from_static("simpoll") });
        let mask = Mask::new(&self.redactor);
        Request { transport: self, method, url, headers, body: Bytes::new(), mask }
    }
}

impl<'a> Request<'a> {
    pub fn header(mut self, name: impl IntoHeaderName, value: HeaderValue) -> Self {
        self.headers.insert(name, value);
        self
    }

    pub fn json(mut self, body: &impl Serialize) -> Self {
        self.body = serde_json::to_vec(body).expect("request bodies have text keys").into();
        self.header(CONTENT_TYPE, HeaderValue::from_static("application/json"))
    }

    /// Hides this request's signature, with which it could be replayed.
    pub fn signed(mut self, signature: String) -> Self {
        self.mask.signature = Some(signature);
        self
    }

    /// Keeps the answer's body out of recordings and messages, for it may hold a secret that we
    /// could not recognise.
    pub fn confidential(mut self) -> Self {
        self.mask.confidential = true;
        self
    }

    /// Any HTTP status is an answer: some carriers put the deciding code in an error's body.
    pub async fn send(mut self, call: &Call<'a>) -> Result<Answer<'a>, Failure> {
        self.mask.token = call.token;
        if self.method != Method::GET {
            // Some servers refuse a POST without a length, even an empty one.
            self.headers.insert(CONTENT_LENGTH, self.body.len().into());
        }
        let recording = record::begin(&self);
        let Self { transport, method, url, mut headers, body, mask } = self;
        headers.entry(HOST).or_insert_with(|| transport.host.clone());
        let path = Bytes::from(url).slice(transport.origin_length..);
        let mut request = http::Request::new(Full::new(body));
        *request.method_mut() = method;
        *request.headers_mut() = headers;
        *request.uri_mut() = Uri::from_maybe_shared(path).map_err(|_| CardFailure::Refused {
            code: "bad_request".to_owned(),
            message: "the card's number is too long for an address".to_owned(),
        })?;

        // Nothing slow may come between the pacer's word and the request.
        transport.client.prepare().await?;
        call.pacer.admit().await?;
        let answer = tokio::time::timeout(transport.timeout, transport.client.exchange(request))
            .await
            .unwrap_or(Err(Failure::Timeout(transport.timeout)))
            .map(|response| Answer::new(response, call.now, mask));
        if let Some(recording) = recording {
            recording.end(&answer);
        }
        answer
    }
}

impl BaseUrl {
    pub const EXPECTED: &str = "an http:// or https:// address without a user name or a query";

    pub fn parse(text: &str) -> Option<Self> {
        let url = Url::parse(text).ok()?;
        let plain = matches!(url.scheme(), "http" | "https")
            && !url.authority().contains('@')
            && url.query().is_none()
            && url.fragment().is_none()
            && url.as_str().parse::<http::Uri>().is_ok();
        plain.then(|| Self(url.as_str().trim_end_matches('/').to_owned()))
    }

    /// Appends `path`, unless the user has.
    pub fn end_with(&mut self, path: &str) {
        if !self.0.ends_with(path) {
            self.0.push_str(path);
        }
    }
}

/// Percent-encodes all but RFC 3986's unreserved characters, for a path segment or a query.
pub(crate) fn escape(text: &str) -> Cow<'_, str> {
    const RESERVED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
    utf8_percent_encode(text, RESERVED).into()
}

/// Joins parameters as `a=1&b=2`, in the order given.
pub(crate) fn query<'a>(parameters: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    let pair = |(name, value)| format!("{}={}", escape(name), escape(value));
    parameters.into_iter().map(pair).collect::<Vec<_>>().join("&")
}

/// Leaves out control characters, which no header can carry.
pub(crate) fn header_value(text: &str) -> HeaderValue {
    let mut value = HeaderValue::try_from(text.replace(char::is_control, ""))
        .expect("only control characters are invalid in a header");
    value.set_sensitive(true);
    value
}
