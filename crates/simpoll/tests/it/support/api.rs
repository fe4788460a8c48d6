//! A client of the admin API. The short methods insist on success.

use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use simpoll_testbed::eventually;

use super::iccid;

#[derive(Clone)]
pub struct Api {
    pub url: String,
    pub token: String,
    pub http: reqwest::Client,
}

impl Api {
    pub fn new(url: String, token: &str) -> Self {
        #[expect(deprecated, reason = "ring lacks post-quantum key exchange, but builds anywhere")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        Self {
            url,
            token: token.into(),
            http: reqwest::Client::builder().no_proxy().build().unwrap(),
        }
    }

    /// The same server, seen with a new token that is named after its role.
    pub async fn as_role(&self, role: &str) -> Self {
        let issued = self.post("/tokens", json!({ "name": role, "role": role })).await;
        Self { token: issued["token"].as_str().unwrap().into(), ..self.clone() }
    }

    /// `path` follows `/api/v1`.
    pub fn request(&self, method: &str, path: &str) -> RequestBuilder {
        let method = Method::from_bytes(method.as_bytes()).unwrap();
        self.http.request(method, format!("{}/api/v1{path}", self.url)).bearer_auth(&self.token)
    }

    /// Answers with the status and the body, whatever they are. A null `body` sends none.
    pub async fn call(&self, method: &str, path: &str, body: Value) -> (u16, Value) {
        let request = self.request(method, path);
        let request = if body.is_null() { request } else { request.json(&body) };
        let response = request.send().await.unwrap();
        (response.status().as_u16(), response.json().await.unwrap_or_default())
    }

    pub async fn get(&self, path: &str) -> Value {
        self.succeed("GET", path, Value::Null).await
    }

    pub async fn post(&self, path: &str, body: Value) -> Value {
        self.succeed("POST", path, body).await
    }

    pub async fn put(&self, path: &str, body: Value) -> Value {
        self.succeed("PUT", path, body).await
    }

    pub async fn patch(&self, path: &str, body: Value) -> Value {
        self.succeed("PATCH", path, body).await
    }

    pub async fn delete(&self, path: &str) {
        self.succeed("DELETE", path, Value::Null).await;
    }

    pub async fn items(&self, path: &str) -> Vec<Value> {
        self.get(path).await["items"].as_array().unwrap().clone()
    }

    /// Reads `path` until its answer meets the condition.
    pub async fn wait_for(&self, path: &str, condition: impl Fn(&Value) -> bool) -> Value {
        let probe =
            || async { Some(self.call("GET", path, Value::Null).await.1).filter(&condition) };
        eventually(path, probe).await
    }

    pub async fn add_card(&self, number: usize) -> Value {
        self.post("/cards", json!({ "iccid": iccid(number) })).await
    }

    pub async fn add_cards(&self, numbers: impl IntoIterator<Item = usize>) {
        for number in numbers {
            self.add_card(number).await;
        }
    }

    pub async fn card(&self, number: usize) -> Value {
        self.get(&format!("/cards/{}", iccid(number))).await
    }

    pub async fn wait_for_card(&self, number: usize, condition: impl Fn(&Value) -> bool) -> Value {
        self.wait_for(&format!("/cards/{}", iccid(number)), condition).await
    }

    pub async fn remove_configs(&self) {
        for config in self.items("/configs").await {
            self.delete(&format!("/configs/{}", config["id"])).await;
        }
    }

    /// Leaves one config, which gives every card these checks, such as `("real_name", 60)`.
    pub async fn only_check(&self, checks: &[(&str, u32)]) -> Value {
        self.remove_configs().await;
        let mut config = json!({ "name": "all" });
        for (check, seconds) in checks {
            config[format!("{check}_check_enabled")] = true.into();
            config[format!("{check}_check_interval")] = (*seconds).into();
        }
        self.post("/configs", config).await
    }

    pub async fn set_limit(&self, task_type: &str, limit: i64) -> Value {
        self.put(&format!("/concurrency/{task_type}"), json!({ "max_concurrency": limit })).await
    }

    pub async fn wait_for_slots(&self, task_type: &str, taken: u32) -> Value {
        let path = format!("/concurrency/{task_type}");
        self.wait_for(&path, |status| status["current_concurrency"] == taken).await
    }

    async fn succeed(&self, method: &str, path: &str, body: Value) -> Value {
        let (status, answer) = self.call(method, path, body).await;
        assert!((200..300).contains(&status), "{method} {path} answered {status}: {answer}");
        answer
    }
}
