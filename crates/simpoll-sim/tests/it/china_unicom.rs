use std::time::Duration;

use serde_json::{Value, json};
use simpoll_core::{Change, NetworkStatus};
use simpoll_sim::{DEFAULT_CUSTOMER, Kind, Protocol, Quirk, Settings, Simulator};

use crate::client::{CARD, OTHER_CARD, advance_to_next, call};

async fn start() -> Simulator {
    Simulator::start(Settings {
        protocol: Protocol::ChinaUnicom,
        key: "DemoApp001".into(),
        secret: "demo-secret-not-real".into(),
        ..Settings::default()
    })
    .await
}

async fn post(carrier: &Simulator, name: &str, mut data: Value) -> Value {
    data["messageId"] = "1".into();
    data["openId"] = DEFAULT_CUSTOMER.into();
    data["version"] = "1.0".into();
    let body = json!({
        "app_id": "DemoApp001",
        "timestamp": "2026-03-05 14:07:09 042",
        "trans_id": "20260305140709042123456",
        "token": "7194598c5a75a93aa6275ed4a2f480c6ae7e1e0735d00a3810350f4aa94d147b",
        "data": data,
    });
    call(carrier, "POST", &format!("/api/{name}/V1/1Main/vV1.1")).json(body).send().await.json
}

async fn details(carrier: &Simulator, iccids: &[&str]) -> Value {
    post(carrier, "wsGetTerminalDetails", json!({"iccids": iccids})).await
}

#[tokio::test]
async fn one_call_gives_three_facts_until_the_cycle_turns_on_the_27th() {
    let carrier = start().await;
    advance_to_next(&carrier, 26);
    carrier.card(CARD).verify().set_usage(13_107_200).set_status(NetworkStatus::Stopped);
    let facts = async || {
        let row = &details(&carrier, &[CARD]).await["data"]["terminals"][0];
        ["realNameStatus", "monthToDateDataUsage", "simStatus"].map(|name| row[name].clone())
    };
    assert_eq!(facts().await, ["2", "12.50", "3"]);
    carrier.advance(Duration::from_hours(12));
    assert_eq!(facts().await, ["2", "0.00", "3"]);
    assert_eq!(carrier.record().calls_for(CARD, Kind::Details), 2);
}

#[tokio::test]
async fn an_unknown_card_is_left_out_or_fails_its_batch() {
    let carrier = start().await;
    carrier.card(OTHER_CARD).set_unknown(true);
    let rows = &details(&carrier, &[CARD, OTHER_CARD]).await["data"]["terminals"];
    assert_eq!((&rows[0]["iccid"], &rows[1]), (&json!(CARD), &Value::Null));
    carrier.configure(|settings| settings.quirks.push(Quirk::UnknownCardFailsBatch));
    assert_eq!(details(&carrier, &[CARD, OTHER_CARD]).await["data"]["resultCode"], "9912");
    assert_eq!(details(&carrier, &[CARD; 50]).await["data"]["resultCode"], "0000");
    assert_eq!(details(&carrier, &[CARD; 51]).await["data"]["resultCode"], "9911");
}

#[tokio::test]
async fn a_wrong_signature_is_refused_without_data() {
    let carrier = start().await;
    carrier.configure(|settings| settings.secret = "another".into());
    let answer = details(&carrier, &[CARD]).await;
    assert_eq!((&answer["status"], &answer["data"]), (&json!("9901"), &Value::Null));
}

#[tokio::test]
async fn resuming_a_card_that_was_never_active_is_logged_as_an_activation() {
    let carrier = start().await;
    let edit = async |target: &str| {
        let data =
            json!({"iccid": CARD, "changeType": "3", "targetValue": target, "asynchronous": "0"});
        post(&carrier, "wsEditTerminal", data).await["data"]["resultCode"].clone()
    };
    carrier.card(CARD).set_status(NetworkStatus::Inactive);
    let codes = [edit("3").await, edit("2").await, edit("3").await, edit("3").await];
    assert_eq!(codes, ["1104", "0000", "0000", "1193"]);
    assert_eq!(carrier.record().changes()[1].change, Change::Activate);
}
