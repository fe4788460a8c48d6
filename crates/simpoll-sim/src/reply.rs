//! An HTTP answer.

use std::time::Duration;

use bytes::Bytes;
use http::{Response, StatusCode, header::CONTENT_TYPE};
use http_body_util::Full;
use serde::Serialize;

#[derive(Debug)]
pub(crate) struct Reply {
    status: u16,
    content_type: &'static str,
    header: Option<(&'static str, String)>,
    body: Vec<u8>,
}

impl Reply {
    pub fn new(status: u16, content_type: &'static str, body: impl Into<Vec<u8>>) -> Self {
        Self { status, content_type, header: None, body: body.into() }
    }

    pub fn json(status: u16, body: &impl Serialize) -> Self {
        let body = serde_json::to_vec(body).expect("our answers have only text as keys");
        Self::new(status, "application/json", body)
    }

    pub fn text(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self::new(status, "text/plain; charset=utf-8", body)
    }

    pub fn with_header(self, name: &'static str, value: impl ToString) -> Self {
        Self { header: Some((name, value.to_string())), ..self }
    }

    pub fn with_retry_after(self, wait: Duration) -> Self {
        self.with_header("retry-after", wait.as_millis().div_ceil(1000))
    }
}

impl From<Reply> for Response<Full<Bytes>> {
    fn from(reply: Reply) -> Self {
        // A scripted fault may name a status that HTTP cannot carry.
        let status = StatusCode::from_u16(reply.status).unwrap_or(StatusCode::BAD_GATEWAY);
        let content_type = http::HeaderValue::from_static(reply.content_type);
        let mut response = Response::builder().status(status).header(CONTENT_TYPE, content_type);
        if let Some((name, value)) = reply.header {
            response = response.header(name, value);
        }
        response.body(reply.body.into()).expect("our headers are plain ASCII")
    }
}
