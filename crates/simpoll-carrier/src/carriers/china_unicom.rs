//! China Unicom's IoT CMP gateway. One call tells real-name, usage and status of up to 50 cards.

use std::time::Duration;

use async_trait::async_trait;
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Value, json};
use simpoll_core::{
    Calendar, CarrierStatus, Change, Fact, Facts, NetworkStatus, Reading, RealName,
};
use sm3::{Digest, Sm3};

use super::{BEIJING_MONTHS, Carrier};
use crate::{
    Answers, Call, CardFailure, CardRef, Connector, Failure, SettingsError, Traits,
    account::Setup,
    shared::{
        Unit, beijing_time, carrier_status, guard_activation, match_rows, required, text,
        unless_already_done,
    },
    transport::{Answer, Transport},
};

pub(super) const CARRIER: Carrier = Carrier {
    name: "china-unicom",
    connect,
    base_url: Some("https://gwapi.10646.cn/api"),
    batch_size: 50,
    max_batch_size: 50,
    max_rate: Some(1.0),
    max_concurrency: None,
    calendar: Calendar {
        cycle_start_day: 27,
        usage_refresh: Duration::from_mins(15),
        ..BEIJING_MONTHS
    },
    change_cooldown: Duration::ZERO,
};

const SUCCESS: &str = "0000";
const ALREADY_IN_THAT_STATUS: &str = "1193";

struct ChinaUnicom {
    transport: Transport,
    traits: Traits,
    app_id: SecretString,
    app_secret: SecretString,
    open_id: SecretString,
}

fn connect(mut setup: Setup<'_>) -> Result<Box<dyn Connector>, SettingsError> {
    let size = setup.batch_size;
    setup.base_url.end_with("/api");
    Ok(Box::new(ChinaUnicom {
        app_id: setup.credential("app_id")?,
        app_secret: setup.credential("app_secret")?,
        open_id: setup.credential("open_id")?,
        transport: setup.into_transport(),
        traits: Traits {
            signs_in: false,
            reads: vec![(Fact::RealName, size), (Fact::Usage, size), (Fact::Status, size)],
            changes: vec![Change::Stop, Change::Resume, Change::Activate],
        },
    }))
}

#[async_trait]
impl Connector for ChinaUnicom {
    fn traits(&self) -> &Traits {
        &self.traits
    }

    fn tells_all_at_once(&self) -> bool {
        true
    }

    async fn read(
        &self,
        call: &Call<'_>,
        fact: Fact,
        cards: &[CardRef<'_>],
    ) -> Result<Answers, Failure> {
        let iccids: Vec<_> = cards.iter().map(|card| card.iccid).collect();
        let (data, answer) = self
            .ask(call, "wsGetTerminalDetails", json!({ "iccids": iccids }))
            .await
            .map_err(|failure| failure.of_batch(cards.len()))?;
        let rows = data["terminals"]
            .as_array()
            .ok_or_else(|| CardFailure::unreadable("`terminals` is missing"))?
            .iter()
            .filter_map(|row| Some((text(row, "iccid")?, understand(fact, row, &answer))));
        Ok(match_rows(cards, rows))
    }

    async fn change(
        &self,
        call: &Call<'_>,
        change: Change,
        card: CardRef<'_>,
        _idempotency_key: &str,
    ) -> Result<(), Failure> {
        guard_activation(self, call, change, card).await?;
        let data = json!({
            "iccid": card.iccid,
            "changeType": "3",
            "targetValue": if change == Change::Stop { "3" } else { "2" },
            "asynchronous": "0",
        });
        let outcome = self.ask(call, "wsEditTerminal", data).await.map(drop);
        unless_already_done(self, call, change, card, outcome).await
    }
}

impl ChinaUnicom {
    async fn ask<'a>(
        &'a self,
        call: &Call<'a>,
        operation: &str,
        mut data: Value,
    ) -> Result<(Value, Answer<'a>), Failure> {
        let time = beijing_time(call.now);
        let timestamp = time.format("%Y-%m-%d %H:%M:%S %3f").to_string();
        let trans_id =
            format!("{}{:06}", time.format("%Y%m%d%H%M%S%3f"), fastrand::u32(..1_000_000));
        let app_id = self.app_id.expose_secret();
        let token = sign(app_id, &timestamp, &trans_id, self.app_secret.expose_secret());
        data["openId"] = self.open_id.expose_secret().into();
        data["version"] = "1.0".into();
        data["messageId"] = trans_id.as_str().into();
        let body = json!({
            "app_id": app_id,
            "timestamp": timestamp,
            "trans_id": trans_id,
            "token": token,
            "data": data,
        });
        let request = self.transport.post(&["/", operation, "/V1/1Main/vV1.1"]).json(&body);
        let answer = request.signed(token).send(call).await?;
        Ok((open(&answer)?, answer))
    }
}

fn sign(app_id: &str, timestamp: &str, trans_id: &str, secret: &str) -> String {
    hex::encode(Sm3::digest(format!(
        "app_id{app_id}timestamp{timestamp}trans_id{trans_id}{secret}"
    )))
}

/// Both layers must report success: the gateway, about the account, and the platform behind it.
fn open(answer: &Answer<'_>) -> Result<Value, Failure> {
    if let Some(failure) = answer.account_failure() {
        return Err(failure);
    }
    let mut envelope = answer.json()?;
    let status = text(&envelope, "status").ok_or_else(|| answer.unexpected())?;
    if status != SUCCESS {
        let refusal = answer.refused(&status, &text(&envelope, "message").unwrap_or_default());
        return Err(Failure::Credentials(refusal.to_string()));
    }
    let data = envelope["data"].take();
    match &*required(&data, "resultCode")? {
        SUCCESS | ALREADY_IN_THAT_STATUS => {}
        code => {
            return Err(answer
                .refused(code, &text(&data, "resultDesc").unwrap_or_default())
                .into());
        }
    }
    Ok(data)
}

/// Only the fact that was asked for can fail the card; the others come along if they are readable.
fn understand(fact: Fact, row: &Value, answer: &Answer<'_>) -> Result<Facts, CardFailure> {
    let (real_name, usage, status) = (real_name(row), usage(row), status(row, answer));
    let failure = match fact {
        Fact::RealName => real_name.as_ref().err(),
        Fact::Usage => usage.as_ref().err(),
        Fact::Status => status.as_ref().err(),
    };
    if let Some(failure) = failure {
        return Err(failure.clone());
    }
    Ok(Facts { real_name: real_name.ok(), usage: usage.ok(), status: status.ok(), msisdn: None })
}

fn real_name(row: &Value) -> Result<RealName, CardFailure> {
    match &*required(row, "realNameStatus")? {
        "0" | "1" => Ok(RealName::Unverified),
        "2" | "3" => Ok(RealName::Verified),
        _ => Err(CardFailure::unreadable("`realNameStatus` is not 0, 1, 2 or 3")),
    }
}

fn usage(row: &Value) -> Result<Reading, CardFailure> {
    let megabytes = required(row, "monthToDateDataUsage")
        .or_else(|missing| text(row, "monthToDateUsage").ok_or(missing))?;
    Ok(Reading { used_bytes: Unit::Mega.bytes(&megabytes)?, cycle_start: None, as_of: None })
}

fn status(row: &Value, answer: &Answer<'_>) -> Result<CarrierStatus, CardFailure> {
    let code = required(row, "simStatus")?;
    let network = match &*code {
        "0" | "1" | "7" => NetworkStatus::Inactive,
        "2" => NetworkStatus::Active,
        "3" => NetworkStatus::Stopped,
        "4" | "5" | "6" | "9" => NetworkStatus::Cancelled,
        _ => NetworkStatus::Unknown,
    };
    Ok(carrier_status(answer, network, &code))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_token_matches_the_worked_example() {
        let (timestamp, trans_id) = ("2026-03-05 14:07:09 042", "20260305140709042123456");
        assert_eq!(
            super::sign("DemoApp001", timestamp, trans_id, "demo-secret-not-real"),
            "7194598c5a75a93aa6275ed4a2f480c6ae7e1e0735d00a3810350f4aa94d147b"
        );
    }
}
