//! Talking to a running server.

use anyhow::{Context, Result, anyhow, bail};
use reqwest::{Method, RequestBuilder, Response};
use serde_json::Value;
use url::Url;

#[derive(clap::Args)]
pub struct Client {
    /// The server's address
    #[arg(long, env = "SIMPOLL_URL", default_value = "http://127.0.0.1:8080")]
    url: Url,
    /// An API token
    #[arg(long, env = "SIMPOLL_TOKEN", hide_env_values = true)]
    token: Option<String>,
    /// Print the result as JSON
    #[arg(long)]
    pub json: bool,
}

impl Client {
    /// `path` follows `/api/v1`.
    pub fn request(&self, method: Method, path: &str) -> Result<RequestBuilder> {
        let token =
            self.token.as_ref().context("set SIMPOLL_TOKEN; `simpoll token create` makes one")?;
        #[expect(deprecated, reason = "ring lacks post-quantum key exchange, but builds anywhere")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let url = format!("{}/api/v1{path}", self.url.as_str().trim_end_matches('/'));
        Ok(reqwest::Client::builder().build()?.request(method, url).bearer_auth(token.trim()))
    }

    /// Turns a refusal into an error with the server's explanation.
    pub async fn send(&self, request: RequestBuilder) -> Result<Response> {
        let response = request.send().await.map_err(|error| {
            let (server, error) = (self.url.origin().ascii_serialization(), anyhow!(error));
            anyhow!("cannot reach {server}: {}. Start it, or set SIMPOLL_URL", error.root_cause())
        })?;
        let status = response.status();
        if !status.is_success() {
            let problem: Value = response.json().await.unwrap_or_default();
            bail!(
                "{status}: {}",
                problem["detail"].as_str().unwrap_or("is this a simpoll server?")
            );
        }
        Ok(response)
    }

    pub async fn get(&self, path: &str) -> Result<Value> {
        Ok(self.send(self.request(Method::GET, path)?).await?.json().await?)
    }
}
