//! A bare HTTP client with one connection a call, so that dropping a call hangs up.

use std::net::SocketAddr;

use bytes::Bytes;
use chrono::{Datelike, Months};
use http_body_util::{BodyExt, Full};
use hyper_util::rt::TokioIo;
use serde_json::Value;
use simpoll_sim::Simulator;
use tokio::{net::TcpStream, task::JoinHandle};

pub const CARD: &str = "89860123456789012345";
pub const OTHER_CARD: &str = "8986012345678901234";

pub struct Call {
    address: SocketAddr,
    head: http::request::Builder,
    body: String,
}

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub headers: http::HeaderMap,
    pub text: String,
    /// Null if the body is not JSON.
    pub json: Value,
}

pub fn call(carrier: &Simulator, method: &str, path: &str) -> Call {
    let head = http::Request::builder().method(method).uri(path);
    Call { address: carrier.address(), head, body: String::new() }
}

/// Asks the gateway for one fact.
pub fn ask(carrier: &Simulator, iccid: &str, fact: &str) -> Call {
    call(carrier, "GET", &format!("/v1/cards/{iccid}/{fact}"))
}

/// Asks the gateway to change `CARD`.
pub fn change(carrier: &Simulator, change: &str, key: &str) -> Call {
    call(carrier, "POST", &format!("/v1/cards/{CARD}/{change}")).header("idempotency-key", key)
}

/// Moves the clock to noon, Beijing time, on this day of next month, so that no test depends on
/// the date on which it runs.
pub fn advance_to_next(carrier: &Simulator, day: u32) {
    let now = carrier.now();
    let date = now.date_naive().with_day(day).unwrap() + Months::new(1);
    carrier.advance((date.and_hms_opt(4, 0, 0).unwrap().and_utc() - now).to_std().unwrap());
}

impl Call {
    pub fn header(self, name: &str, value: &str) -> Self {
        Self { head: self.head.header(name, value), ..self }
    }

    pub fn json(self, body: Value) -> Self {
        Self { body: body.to_string(), ..self }.header("content-type", "application/json")
    }

    pub async fn send(self) -> Answer {
        self.try_send().await.unwrap()
    }

    pub fn spawn(self) -> JoinHandle<Answer> {
        tokio::spawn(self.send())
    }

    pub async fn try_send(self) -> hyper::Result<Answer> {
        let stream = TokioIo::new(TcpStream::connect(self.address).await.unwrap());
        let (mut sender, connection) = hyper::client::conn::http1::handshake(stream).await?;
        tokio::spawn(connection);
        let request = self.head.body(Full::new(Bytes::from(self.body))).unwrap();
        let (head, body) = sender.send_request(request).await?.into_parts();
        let text = String::from_utf8_lossy(&body.collect().await?.to_bytes()).into_owned();
        let json = serde_json::from_str(&text).unwrap_or_default();
        Ok(Answer { status: head.status.as_u16(), headers: head.headers, text, json })
    }
}
