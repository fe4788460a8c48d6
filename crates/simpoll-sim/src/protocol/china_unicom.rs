//! China Unicom's IoT CMP gateway.

use chrono::NaiveDateTime;
use serde::Deserialize;
use serde_json::{Value, json};
use simpoll_core::{Change, Iccid};
use sm3::{Digest, Sm3};

use super::{
    Dialect, Request, Trouble,
    text::{MB, beijing, in_units, is_digits},
};
use crate::{
    Kind, Outcome, Quirk, Settings,
    call::Call,
    model::{Carrier, Report},
    reply::Reply,
};

const BATCH_LIMIT: usize = 50;
const STATUSES: [&str; 5] = ["1", "2", "3", "4", "8"];

pub(super) struct ChinaUnicom;

#[derive(Deserialize)]
struct Envelope {
    app_id: String,
    timestamp: String,
    trans_id: String,
    token: String,
    data: Data,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Data {
    open_id: String,
    version: String,
    message_id: Option<String>,
    iccids: Vec<String>,
    iccid: String,
    change_type: String,
    target_value: String,
    asynchronous: String,
}

impl Dialect for ChinaUnicom {
    fn authenticate(&self, request: &Request, carrier: &Carrier) -> Result<(), Reply> {
        let (envelope, settings) = (envelope(request)?, carrier.settings());
        let Envelope { app_id, timestamp, trans_id, .. } = &envelope;
        if *app_id != settings.key
            || envelope.token != token(app_id, timestamp, trans_id, &settings.secret)
            || envelope.data.open_id != settings.customer
        {
            return Err(self.refuse(Trouble::BadCredentials, request, settings));
        }
        let is_time = NaiveDateTime::parse_from_str(timestamp, "%Y-%m-%d %H:%M:%S %3f").is_ok();
        if is_time && is_digits(trans_id, 17 + 6) {
            Ok(())
        } else {
            Err(gateway_error(200, "9902", "timestamp or trans_id has the wrong form"))
        }
    }

    fn understand(&self, request: &Request, carrier: &Carrier) -> Result<Call, Reply> {
        let data = envelope(request)?.data;
        if data.version != "1.0" || data.message_id.is_none() {
            return Err(bad_parameter("version or messageId"));
        }
        // The real base URL ends in /api, so a client may be given ours with or without it.
        match request.path().strip_prefix("/api").unwrap_or(request.path()) {
            "/wsGetTerminalDetails/V1/1Main/vV1.1" => details(data, carrier.settings()),
            "/wsEditTerminal/V1/1Main/vV1.1" => edit(data, carrier),
            _ => Err(gateway_error(404, "9904", "no such operation")),
        }
    }

    fn refuse(&self, trouble: Trouble, _: &Request, _: &Settings) -> Reply {
        match trouble {
            Trouble::BadCredentials => gateway_error(200, "9901", "token校验失败"),
            Trouble::Throttled(_) => gateway_error(429, "9929", "调用过于频繁"),
            Trouble::Internal => gateway_error(500, "9950", "系统内部错误"),
        }
    }
}

fn token(app_id: &str, timestamp: &str, trans_id: &str, secret: &str) -> String {
    let text = format!("app_id{app_id}timestamp{timestamp}trans_id{trans_id}{secret}");
    hex::encode(Sm3::digest(text))
}

fn envelope(request: &Request) -> Result<Envelope, Reply> {
    let envelope = request.json().filter(|_| request.method() == "POST");
    envelope.ok_or_else(|| gateway_error(400, "9902", "expected a POST of the JSON envelope"))
}

fn details(data: Data, settings: &Settings) -> Result<Call, Reply> {
    if !(1..=settings.batch_limit.unwrap_or(BATCH_LIMIT)).contains(&data.iccids.len()) {
        return Err(bad_parameter("the number of iccids"));
    }
    let cards = data.iccids.iter().map(|iccid| Iccid::from_stored(iccid)).collect();
    Ok(Call::batch(Kind::Details, cards, move |carrier, found| {
        if carrier.settings().has(Quirk::UnknownCardFailsBatch) && found.iter().any(Result::is_err)
        {
            return no_such_card();
        }
        platform(json!({
            "resultCode": "0000",
            "messageId": data.message_id,
            "version": "1.0",
            "timestamp": beijing(carrier.now()),
            "terminals": found.iter().flatten().map(terminal).collect::<Value>(),
        }))
    }))
}

fn terminal(card: &Report) -> Value {
    let usage = in_units(card.usage.used_bytes, MB);
    let facts = json!({
        "simStatus": card.status_code(STATUSES),
        "realNameStatus": if card.verified { "2" } else { "1" },
        "monthToDateDataUsage": usage,
        "monthToDateUsage": usage,
    });
    card.row(facts, json!({ "iccid": card.iccid, "ratePlan": 10_000_001 }))
}

fn edit(data: Data, carrier: &Carrier) -> Result<Call, Reply> {
    let iccid = Iccid::from_stored(&data.iccid);
    let change = match (&*data.change_type, &*data.target_value, &*data.asynchronous) {
        ("3", "3", "0") => Change::Stop,
        ("3", "2", "0") => carrier.change_to_active(&iccid),
        _ => return Err(bad_parameter("changeType, targetValue or asynchronous")),
    };
    Ok(Call::change(change, iccid, None, move |carrier, outcome| match outcome {
        Outcome::Applied | Outcome::Lost | Outcome::Repeated | Outcome::UnderWay => {
            let date = beijing(carrier.now());
            platform(json!({ "resultCode": "0000", "iccid": data.iccid, "effectiveDate": date }))
        }
        Outcome::AlreadySo => platform_error("1193", "已是目标状态"),
        Outcome::Refused | Outcome::WrongStatus => platform_error("1104", "不允许此状态变更"),
        Outcome::TooSoon => platform_error("9913", "状态变更过于频繁"),
        Outcome::UnknownCard => no_such_card(),
    }))
}

fn platform(data: Value) -> Reply {
    Reply::json(200, &json!({ "status": "0000", "message": "ok", "data": data }))
}

fn no_such_card() -> Reply {
    platform_error("9912", "ICCID不存在")
}

fn bad_parameter(what: &str) -> Reply {
    platform_error("9911", &format!("{what} is missing or wrong"))
}

fn platform_error(code: &str, description: &str) -> Reply {
    platform(json!({ "resultCode": code, "resultDesc": description }))
}

fn gateway_error(http_status: u16, status: &str, message: &str) -> Reply {
    Reply::json(http_status, &json!({ "status": status, "message": message }))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_token_matches_the_worked_example() {
        let (timestamp, trans_id) = ("2026-03-05 14:07:09 042", "20260305140709042123456");
        assert_eq!(
            super::token("DemoApp001", timestamp, trans_id, "demo-secret-not-real"),
            "7194598c5a75a93aa6275ed4a2f480c6ae7e1e0735d00a3810350f4aa94d147b"
        );
    }
}
