use std::time::Duration;

use serde_json::{Value, json};
use simpoll_core::NetworkStatus;
use simpoll_sim::{Fault, Protocol, Quirk, Settings, Simulator};

use crate::client::{CARD, OTHER_CARD, advance_to_next, call};

const TRANSID: &str = "DEMOAPP012026030514070900000042";
const DAY: Duration = Duration::from_hours(24);

async fn start(quirks: &[Quirk]) -> Simulator {
    let carrier = Simulator::start(Settings {
        protocol: Protocol::ChinaMobile,
        key: "DEMOAPP01".into(),
        secret: "demo#pass".into(),
        quirks: quirks.into(),
        ..Settings::default()
    })
    .await;
    advance_to_next(&carrier, 10);
    carrier
}

async fn login(carrier: &Simulator, rest: &str) -> Value {
    let path = format!("/v5/ec/get/token?appid=DEMOAPP01&transid={TRANSID}&password={rest}");
    call(carrier, "GET", &path).send().await.json
}

async fn token(carrier: &Simulator) -> Value {
    login(carrier, "demo%23pass&refresh=0").await["result"][0]["token"].clone()
}

async fn post_with(carrier: &Simulator, token: &Value, path: &str, mut body: Value) -> Value {
    body["token"] = token.clone();
    body["transid"] = TRANSID.into();
    call(carrier, "POST", &format!("/v5/ec/{path}")).json(body).send().await.json
}

async fn post(carrier: &Simulator, path: &str, body: Value) -> Value {
    post_with(carrier, &token(carrier).await, path, body).await
}

async fn query(carrier: &Simulator, what: &str) -> Value {
    post(carrier, &format!("query/{what}"), json!({"iccid": CARD})).await["result"][0].clone()
}

#[tokio::test]
async fn facts_come_as_text_and_usage_in_kilobytes() {
    let carrier = start(&[]).await;
    carrier.card(CARD).verify().set_usage(20_972_032);
    assert_eq!(query(&carrier, "sim-real-name-status").await["realNameStatus"], "1");
    assert_eq!(query(&carrier, "sim-data-usage").await["dataAmount"], "20480.50");
    assert_eq!(query(&carrier, "sim-status").await["cardStatus"], "2");
    carrier.card(CARD).set_unknown(true);
    let answer = post(&carrier, "query/sim-status", json!({"iccid": CARD})).await;
    assert_eq!((&answer["status"], &answer["result"]), (&json!("11011"), &json!([])));
}

#[tokio::test]
async fn a_token_dies_of_age_or_of_a_renewal() {
    let carrier = start(&[]).await;
    let status = async |token: &Value| {
        post_with(&carrier, token, "query/sim-status", json!({"iccid": CARD})).await["status"]
            .clone()
    };
    let first = token(&carrier).await;
    assert_eq!(token(&carrier).await, first);
    assert_eq!(status(&first).await, "0");
    assert_eq!(login(&carrier, "demo%23pass").await["result"][0]["ttl"], "3600");
    assert_eq!(status(&first).await, "12021");

    let second = token(&carrier).await;
    carrier.advance(Duration::from_hours(1));
    assert_eq!(status(&second).await, "12021");
    let third = token(&carrier).await;
    carrier.expire_token();
    assert_eq!(status(&third).await, "12021");

    carrier.configure(|settings| settings.quirks.push(Quirk::EveryLoginRenews));
    assert_ne!(token(&carrier).await, token(&carrier).await);
}

#[tokio::test]
async fn the_account_is_refused_in_the_carriers_codes() {
    let carrier = start(&[]).await;
    assert_eq!(login(&carrier, "wrong").await["status"], "12022");
    let no_transid = "/v5/ec/get/token?appid=DEMOAPP01&password=demo%23pass";
    assert_eq!(call(&carrier, "GET", no_transid).send().await.json["status"], "99001");
    carrier.set_fault(Fault::Throttled { retry_after: DAY });
    assert_eq!(login(&carrier, "demo%23pass").await["status"], "13000");
}

#[tokio::test]
async fn a_batch_ends_at_yesterday_and_can_read_a_closed_month() {
    let carrier = start(&[]).await;
    let month = carrier.now().format("%Y%m").to_string();
    let batch = async |iccids: &[&str]| {
        let body = json!({"iccids": iccids.join("_"), "queryDate": month});
        post(&carrier, "query/sim-data-usage-monthly/batch", body).await
    };
    let amounts = async || batch(&[CARD, OTHER_CARD]).await["result"][0]["dataAmountList"].clone();
    carrier.card(OTHER_CARD).set_unknown(true);
    carrier.card(CARD).set_usage(1024);
    carrier.advance(DAY);
    carrier.card(CARD).set_usage(4096);
    assert_eq!(amounts().await, json!([{"iccid": CARD, "dataAmount": "1.00"}]));
    carrier.advance(31 * DAY);
    assert_eq!(amounts().await, json!([{"iccid": CARD, "dataAmount": "4.00"}]));
    assert_eq!(batch(&[CARD; 101]).await["status"], "99001");
}

#[tokio::test]
async fn the_pb_platform_has_its_own_codes_and_a_day_of_lag() {
    let carrier = start(&[Quirk::PbPlatform]).await;
    carrier.card(CARD).set_usage(1024).set_status(NetworkStatus::Stopped);
    assert_eq!(query(&carrier, "sim-status").await["cardStatus"], "02");
    assert_eq!(query(&carrier, "sim-data-usage").await["dataAmount"], "0.00");
    carrier.advance(DAY);
    assert_eq!(query(&carrier, "sim-data-usage").await["dataAmount"], "1.00");
    carrier.card(CARD).set_unknown(true);
    assert_eq!(query(&carrier, "sim-status").await["cardStatus"], "99");
}

#[tokio::test]
async fn changes_are_three_minutes_apart_and_suit_the_status() {
    let carrier = start(&[]).await;
    let change = async |operation: &str| {
        let body = json!({"iccid": CARD, "operType": operation});
        post(&carrier, "change/sim-status", body).await["status"].clone()
    };
    carrier.card(CARD).set_status(NetworkStatus::Inactive);
    assert_eq!([change("1").await, change("2").await, change("6").await], ["99003", "99003", "0"]);
    assert_eq!(change("0").await, "99002");
    carrier.advance(Duration::from_mins(3));
    assert_eq!(change("0").await, "0");
    assert_eq!(carrier.card(CARD).set_refuse_changes(true).status(), NetworkStatus::Stopped);
    assert_eq!(change("1").await, "12141");
}
