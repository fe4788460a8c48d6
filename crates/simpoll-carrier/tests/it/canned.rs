//! A server that gives prepared answers, in order, and keeps what it was asked.

use std::{collections::VecDeque, sync::Arc};

use axum::{
    Router,
    extract::State,
    response::{IntoResponse, Response},
};
use http::{StatusCode, request::Parts};
use parking_lot::Mutex;
use simpoll_carrier::{CardFailure, Failure};
use simpoll_core::{Change, Fact, Facts};
use tokio::net::TcpListener;

use crate::client::Client;

/// 14:07:09 in Beijing.
pub const NOW: &str = "2026-03-05T06:07:09Z";
pub const TOKEN: &str = "planted-token";

pub struct Canned {
    pub client: Client,
    pub url: String,
    script: Arc<Mutex<Script>>,
}

#[derive(Default)]
struct Script {
    answers: VecDeque<Response>,
    requests: Vec<(Parts, String)>,
}

impl Canned {
    pub async fn start(connector: &str) -> Self {
        Self::with(connector, &[]).await
    }

    /// The card's number and status code are known, and the client is signed in.
    pub async fn with(connector: &str, settings: &[(&str, &str)]) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let script = Arc::<Mutex<Script>>::default();
        let router = Router::new().fallback(answer).with_state(script.clone());
        tokio::spawn(axum::serve(listener, router).into_future());
        let mut client = Client::new(connector, &url, NOW.parse().unwrap(), settings);
        client.token = client.connector().traits().signs_in.then(|| TOKEN.into());
        client.msisdn = Some("1410000000001");
        client.carrier_status = Some("2");
        Self { client, url, script }
    }

    pub fn respond(&self, response: impl IntoResponse) -> &Self {
        self.script.lock().answers.push_back(response.into_response());
        self
    }

    /// An answer is a body, or an HTTP status, a space and a body.
    pub fn answers(&self, answers: &[&str]) -> &Self {
        for answer in answers {
            let head =
                answer.split_once(' ').and_then(|(code, body)| Some((code.parse().ok()?, body)));
            let (status, body) = head.unwrap_or((StatusCode::OK, answer));
            self.respond((status, body.to_owned()));
        }
        self
    }

    #[track_caller]
    pub fn reads(&self, fact: Fact, answers: &[&str], expected: &str) -> impl Future<Output = ()> {
        self.expect(answers, expected, async move { describe(self.client.read(fact).await) })
    }

    #[track_caller]
    pub fn changes(
        &self,
        change: Change,
        answers: &[&str],
        expected: &str,
    ) -> impl Future<Output = ()> {
        self.expect(answers, expected, async move {
            self.client.change(change).await.map_or_else(|it| kind(&it), |()| "accepted".into())
        })
    }

    /// The method, path and query of the latest request.
    pub fn last_line(&self) -> String {
        let script = self.script.lock();
        let (head, _) = script.requests.last().unwrap();
        format!("{} {}", head.method, head.uri)
    }

    pub fn last_header(&self, name: &str) -> String {
        self.script.lock().requests.last().unwrap().0.headers[name].to_str().unwrap().to_owned()
    }

    pub fn last_body(&self) -> serde_json::Value {
        serde_json::from_str(&self.script.lock().requests.last().unwrap().1).unwrap()
    }

    pub fn requests(&self) -> usize {
        self.script.lock().requests.len()
    }

    /// Also holds the connector to exactly one request for each answer.
    #[track_caller]
    fn expect(
        &self,
        answers: &[&str],
        expected: &str,
        outcome: impl Future<Output = String>,
    ) -> impl Future<Output = ()> {
        let (caller, requests) = (std::panic::Location::caller(), self.requests() + answers.len());
        self.answers(answers);
        async move {
            assert_eq!(outcome.await, expected, "at {caller}, for {answers:?}");
            assert_eq!(self.requests(), requests, "requests at {caller}");
        }
    }
}

async fn answer(State(script): State<Arc<Mutex<Script>>>, head: Parts, body: String) -> Response {
    let mut script = script.lock();
    script.requests.push((head, body));
    script.answers.pop_front().unwrap_or(StatusCode::IM_A_TEAPOT.into_response())
}

/// An outcome in a few words, for tables of expectations.
pub fn describe(outcome: Result<Facts, impl Into<Failure>>) -> String {
    let facts = match outcome {
        Ok(facts) => facts,
        Err(failure) => return kind(&failure.into()),
    };
    let mut words = Vec::new();
    words.extend(facts.real_name.map(|real_name| format!("{real_name:?}").to_lowercase()));
    if let Some(usage) = facts.usage {
        words.push(format!("{} bytes", usage.used_bytes));
        words.extend(usage.cycle_start.map(|day| format!("from {day}")));
        words.extend(usage.as_of.map(|time| format!("as of {time:?}")));
    }
    if let Some(status) = facts.status {
        words.push(format!("{} ({})", status.network, status.code));
        words.extend(status.data_block.map(|block| format!("blocked by {block}")));
    }
    words.extend(facts.msisdn.map(|msisdn| format!("number {msisdn}")));
    words.join(", ")
}

pub fn kind(failure: &Failure) -> String {
    match failure {
        Failure::Card(CardFailure::NotFound) => "not found".into(),
        Failure::Card(CardFailure::TooSoon) => "too soon".into(),
        Failure::Card(CardFailure::Refused { code, .. }) => format!("refused {code}"),
        Failure::Card(CardFailure::Unreadable(_)) => "unreadable".into(),
        Failure::Card(CardFailure::Unsupported) => "unsupported".into(),
        Failure::Batch(_) => "split the batch".into(),
        Failure::Timeout(_) => "timeout".into(),
        Failure::TokenExpired => "token expired".into(),
        Failure::SlowDown { retry_after: Some(wait), .. } => format!("slow down for {wait:?}"),
        Failure::SlowDown { .. } => "slow down".into(),
        Failure::Credentials(_) => "credentials".into(),
        Failure::Unavailable(_) => "unavailable".into(),
        Failure::HeldBack => "held back".into(),
    }
}
