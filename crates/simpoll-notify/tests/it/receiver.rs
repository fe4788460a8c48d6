//! An HTTP server that answers as it is told, and keeps what it was sent.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use axum::{
    Router,
    extract::Query,
    http::HeaderMap,
    response::{IntoResponse, Response},
};
use base64::{Engine, prelude::BASE64_STANDARD};
use hmac::{Hmac, KeyInit, Mac};
use tokio::net::TcpListener;

pub const TOKEN: &str = "t0ken-of-the-robot";

#[derive(Clone)]
pub struct Request {
    pub query: HashMap<String, String>,
    pub headers: HeaderMap,
    pub body: String,
}

pub struct Receiver {
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Receiver {
    pub async fn start<Answer: IntoResponse>(
        answer: impl Fn(&Request) -> Answer + Clone + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/send?access_token={TOKEN}", listener.local_addr().unwrap());
        let requests = Arc::new(Mutex::new(Vec::new()));
        let kept = requests.clone();
        let handler = move |Query(query), headers, body| async move {
            let request = Request { query, headers, body };
            let response: Response = answer(&request).into_response();
            kept.lock().unwrap().push(request);
            response
        };
        tokio::spawn(axum::serve(listener, Router::new().fallback(handler)).into_future());
        Self { url, requests }
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}

impl Request {
    pub fn json(&self) -> serde_json::Value {
        assert_eq!(self.header("content-type"), "application/json");
        serde_json::from_str(&self.body).unwrap()
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers[name].to_str().unwrap()
    }
}

pub fn verifies(key: &str, text: &str, signature: &str) -> bool {
    let mac = Hmac::<sha2::Sha256>::new_from_slice(key.as_bytes()).unwrap().chain_update(text);
    mac.verify_slice(&BASE64_STANDARD.decode(signature).unwrap()).is_ok()
}
