//! The group robots of DingTalk, WeCom and Feishu. All three refuse a message with HTTP 200 and a
//! code in the body.

use chrono::{DateTime, Utc};
use serde_json::{Value, json};
use url::Url;

use crate::{Failure, Message, Remedy, Secret, http, webhook::sign};

const ANSWER_BYTES: usize = 64 << 10;

pub async fn dingtalk(
    client: &http::Client,
    url: &Secret,
    secret: Option<&Secret>,
    message: &Message,
    now: DateTime<Utc>,
) -> Result<(), Failure> {
    let mut url = http::parse_url(url)?;
    if let Some(secret) = secret.map(Secret::expose) {
        let timestamp = now.timestamp_millis().to_string();
        let signature = sign(secret.as_bytes(), &format!("{timestamp}\n{secret}"));
        url.query_pairs_mut().append_pair("timestamp", &timestamp).append_pair("sign", &signature);
    }
    let text = json!({ "content": message.chat_text() });
    let body = json!({ "msgtype": "text", "text": text, "msgUuid": message.id });
    DINGTALK.post(client, url, body, now).await
}

pub async fn wecom(
    client: &http::Client,
    url: &Secret,
    message: &Message,
    now: DateTime<Utc>,
) -> Result<(), Failure> {
    let body = json!({ "msgtype": "text", "text": { "content": message.chat_text() } });
    WECOM.post(client, http::parse_url(url)?, body, now).await
}

pub async fn feishu(
    client: &http::Client,
    url: &Secret,
    secret: Option<&Secret>,
    message: &Message,
    now: DateTime<Utc>,
) -> Result<(), Failure> {
    let mut body = json!({ "msg_type": "text", "content": { "text": message.chat_text() } });
    if let Some(secret) = secret.map(Secret::expose) {
        let timestamp = now.timestamp().to_string();
        // Feishu signs an empty text, with a key made of the time and the secret.
        body["sign"] = sign(format!("{timestamp}\n{secret}").as_bytes(), "").into();
        body["timestamp"] = timestamp.into();
    }
    FEISHU.post(client, http::parse_url(url)?, body, now).await
}

/// How one service answers.
struct Service {
    name: &'static str,
    /// Where the code is, the first that is present counting.
    code_fields: &'static [&'static str],
    words_field: &'static str,
    /// A code that is not known is retried, so that no alert is lost to a passing fault.
    remedy: fn(code: i64, words: &str) -> Remedy,
}

const DINGTALK: Service = Service {
    name: "DingTalk",
    code_fields: &["errcode"],
    words_field: "errmsg",
    remedy: |code, _| match code {
        410100 | 130101 => Remedy::wait_minutes(10),
        310000 | 300001 | 300005 | 400013 | 400101 | 400102 | 400106 => Remedy::FixChannel,
        460101 | 101002 | 430101..=430104 | 40035 | 43004 | 400105 => Remedy::DropMessage,
        _ => Remedy::RETRY,
    },
};

const WECOM: Service = Service {
    name: "WeCom",
    code_fields: &["errcode"],
    words_field: "errmsg",
    remedy: |code, _| match code {
        45009 => Remedy::wait_minutes(1),
        93000 => Remedy::FixChannel,
        40058 => Remedy::DropMessage,
        _ => Remedy::RETRY,
    },
};

const FEISHU: Service = Service {
    name: "Feishu",
    code_fields: &["code", "StatusCode"],
    words_field: "msg",
    remedy: |code, words| match code {
        11232 => Remedy::wait_minutes(1),
        9499 if words.contains("too many request") => Remedy::wait_minutes(1),
        9499 => Remedy::DropMessage,
        19001 | 19021 | 19022 | 19024 => Remedy::FixChannel,
        _ => Remedy::RETRY,
    },
};

impl Service {
    async fn post(
        &self,
        client: &http::Client,
        url: Url,
        body: Value,
        now: DateTime<Utc>,
    ) -> Result<(), Failure> {
        let mut response = client.post_json(url, &[], body.to_string()).await?;
        let mut answer = Vec::new();
        while answer.len() <= ANSWER_BYTES
            && let Some(chunk) = response.chunk().await.map_err(http::no_answer)?
        {
            answer.extend_from_slice(&chunk);
        }
        let answer: Value = serde_json::from_slice(&answer).unwrap_or_default();
        let code = self.code_fields.iter().find_map(|field| answer.get(field));
        match code.and_then(|code| code.as_i64().or_else(|| code.as_str()?.parse().ok())) {
            None | Some(0) if !response.status().is_success() => Err(http::refusal(&response, now)),
            None => Err(Failure::retry(format!("the answer is not one that {} gives", self.name))),
            Some(0) => Ok(()),
            Some(code) => {
                let words = answer[self.words_field].as_str().unwrap_or_default();
                let message =
                    format!("{} refused the message with code {code}: {words}", self.name);
                Err(Failure::new((self.remedy)(code, words), message))
            }
        }
    }
}
