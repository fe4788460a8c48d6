//! A receiver on loopback that answers as it is told, and keeps what it was sent.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use axum::{
    Router,
    extract::Query,
    http::{HeaderMap, StatusCode},
};
use base64::{Engine, prelude::BASE64_STANDARD};
use hmac::{Hmac, KeyInit, Mac};
use tokio::net::TcpListener;

use crate::support::*;

pub const TOKEN: &str = "t0ken-in-the-url";
pub const SECRET: &str = "whsec_c2ltcG9sbC1leGFtcGxlLWtleS0wMDAx";
const KEY: &str = "simpoll-example-key-0001";

/// A status and a body; or `None`, never to answer.
type Answer = Box<dyn Fn(&Request) -> Option<(u16, String)> + Send>;

pub struct Inbox {
    pub url: String,
    state: Arc<Mutex<State>>,
}

struct State {
    answer: Answer,
    requests: Vec<Request>,
}

#[derive(Clone, Debug)]
pub struct Request {
    pub query: HashMap<String, String>,
    pub headers: HeaderMap,
    pub body: String,
}

impl Inbox {
    /// It takes everything, until it is told otherwise.
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/send?access_token={TOKEN}", listener.local_addr().unwrap());
        let accept: Answer = Box::new(|_| Some((200, String::new())));
        let state = Arc::new(Mutex::new(State { answer: accept, requests: Vec::new() }));
        let shared = state.clone();
        let handler = move |Query(query), headers, body| async move {
            let answer = {
                let (request, mut state) =
                    (Request { query, headers, body }, shared.lock().unwrap());
                state.requests.push(request.clone());
                (state.answer)(&request)
            };
            match answer {
                Some((status, body)) => (StatusCode::from_u16(status).unwrap(), body),
                None => std::future::pending().await,
            }
        };
        tokio::spawn(axum::serve(listener, Router::new().fallback(handler)).into_future());
        Self { url, state }
    }

    pub fn answer(&self, status: u16, body: Value) {
        self.answer_by(move |_| Some((status, body.to_string())));
    }

    pub fn answer_by(&self, answer: impl Fn(&Request) -> Option<(u16, String)> + Send + 'static) {
        self.state.lock().unwrap().answer = Box::new(answer);
    }

    pub fn requests(&self) -> Vec<Request> {
        self.state.lock().unwrap().requests.clone()
    }

    /// Answers with the request of this number, counted from 1.
    pub async fn wait_for(&self, number: usize) -> Request {
        let probe = || async { self.state.lock().unwrap().requests.get(number - 1).cloned() };
        eventually(&format!("request {number}"), probe).await
    }
}

impl Request {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap()
    }

    pub fn id(&self) -> &str {
        self.header("webhook-id")
    }

    /// The body, once its signature has been checked as Standard Webhooks prescribes.
    pub fn verified(&self) -> Value {
        let signed = format!("{}.{}.{}", self.id(), self.header("webhook-timestamp"), self.body);
        assert_eq!(self.header("webhook-signature"), format!("v1,{}", sign(KEY, &signed)));
        self.json()
    }

    fn header(&self, name: &str) -> &str {
        self.headers[name].to_str().unwrap()
    }
}

pub fn sign(key: &str, text: &str) -> String {
    let mac = Hmac::<sha2::Sha256>::new_from_slice(key.as_bytes()).unwrap().chain_update(text);
    BASE64_STANDARD.encode(mac.finalize().into_bytes())
}
