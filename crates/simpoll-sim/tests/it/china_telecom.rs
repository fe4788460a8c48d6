use std::time::Duration;

use chrono::{TimeDelta, Utc};
use md5::{Digest, Md5};
use serde_json::{Value, json};
use simpoll_core::{NetworkStatus, Time};
use simpoll_sim::{
    DEFAULT_CUSTOMER, DEFAULT_KEY, DEFAULT_SECRET, Fault, IDENTITY_NUMBER, Protocol, Settings,
    Simulator,
};

use crate::client::{Answer, CARD, Call, call};

const NUMBER: &str = "access_number=1410000000001";
const REAL_NAME: &str = "/openapi/v1/prodinst/realNameQueryIot";

async fn start() -> Simulator {
    let settings = Settings { protocol: Protocol::ChinaTelecom, ..Settings::default() };
    let carrier = Simulator::start(settings).await;
    let lookup = get(&carrier, "/openapi/v1/prodinst/getTelephone", &format!("iccid={CARD}")).await;
    assert_eq!(lookup.json, json!({"RESULT": "0", "SMSG": "1410000000001"}));
    carrier
}

fn signed(call: Call, text: &str, time: Time) -> Call {
    let timestamp = time.format("%Y%m%d%H%M%S").to_string();
    let sign = hex::encode(hex::encode(Md5::digest(format!("{text}{DEFAULT_SECRET}{timestamp}"))));
    call.header("AppKey", DEFAULT_KEY).header("Timestamp", &timestamp).header("Sign", &sign)
}

/// The query must be sorted.
async fn get(carrier: &Simulator, path: &str, query: &str) -> Answer {
    signed(call(carrier, "GET", &format!("{path}?{query}")), query, Utc::now()).send().await
}

async fn post(carrier: &Simulator, path: &str, body: Value) -> Answer {
    let text = body.to_string();
    signed(call(carrier, "POST", path).json(body), &text, Utc::now()).send().await
}

#[track_caller]
fn assert_holds(answer: Answer, text: &str) {
    assert!(answer.text.contains(text), "{text} is not in {answer:?}");
}

#[tokio::test]
async fn real_name_and_usage_come_as_xml() {
    let carrier = start().await;
    let usage = format!("{NUMBER}&needDtl=0");
    let usage = || get(&carrier, "/api/v1/openbill/queryTraffic", &usage);
    assert_holds(
        get(&carrier, REAL_NAME, NUMBER).await,
        "-5</resultCode><resultMsg>未能查询到实名",
    );
    carrier.card(CARD).verify().set_usage(13_107_200);
    assert_holds(get(&carrier, REAL_NAME, NUMBER).await, IDENTITY_NUMBER);
    assert_holds(usage().await, "<TOTAL_BYTES_CNT>12.50MB<");
    carrier.card(CARD).set_fault(Fault::EmptyField);
    assert_holds(usage().await, "<TOTAL_BYTES_CNT></");
}

#[tokio::test]
async fn a_closed_card_shows_only_when_asked_for() {
    let carrier = start().await;
    let path = "/openapi/v1/prodinst/queryCardMainStatus";
    carrier.card(CARD).set_status(NetworkStatus::Cancelled).set_data_blocked(true);
    assert_eq!(get(&carrier, path, NUMBER).await.json["productInfo"], json!([]));
    let answer = get(&carrier, path, &format!("{NUMBER}&queryDropCard=true")).await.json;
    assert_eq!(answer["productInfo"][0]["productMainStatusCd"], "7");
    assert_eq!(answer["netBlockStatusName"], "已断网");
}

#[tokio::test]
async fn a_repeated_stop_is_an_error() {
    let carrier = start().await;
    carrier.configure(|settings| settings.change_delay = Duration::from_hours(1));
    let path = "/5gcmp/openapi/v1/common/disabledNumberService";
    let stop = format!("{NUMBER}&acctCd=&orderTypeId=19");
    assert_holds(get(&carrier, path, &format!("{NUMBER}&orderTypeId=19")).await, "-2：acctCd");
    assert_holds(get(&carrier, path, &stop).await, "<result>0<");
    assert_holds(get(&carrier, path, &stop).await, "<result>-7<");
    carrier.advance(Duration::from_hours(1));
    assert_holds(get(&carrier, path, &stop).await, "<result>100008<");
}

#[tokio::test]
async fn local_time_a_wrong_signature_and_a_foreign_number_are_refused() {
    let carrier = start().await;
    let ask = || call(&carrier, "GET", &format!("{REAL_NAME}?{NUMBER}"));
    assert_eq!(ask().send().await.status, 401);
    assert_holds(signed(ask(), NUMBER, Utc::now() + TimeDelta::hours(8)).send().await, "-2：");
    assert_holds(signed(ask(), "", Utc::now()).send().await, "-3：");
    assert_holds(get(&carrier, REAL_NAME, "access_number=1").await, "-1：");
}

#[tokio::test]
async fn batches_sign_their_body_and_name_cards_by_number() {
    let carrier = start().await;
    carrier.card(CARD).verify().set_usage(1 << 20).set_msisdn("7");
    let body = |list: &str, count| json!({"custNumber": DEFAULT_CUSTOMER, list: vec!["7"; count]});
    let names = post(&carrier, "/api/v1/realName/qryRealNameStatus", body("accessNumber", 1)).await;
    assert_eq!(names.json["data"]["statusList"], json!([{"accessNumber": "7", "status": "1"}]));
    let usage = post(&carrier, "/api/v1/batchQry/batchQryFlowByMonth", body("accessNumber", 1));
    assert_eq!(usage.await.json["data"][0]["flowAmount"], "1.00");
    let status =
        |count| post(&carrier, "/api/v1/prod/batchQrySimInfo", body("accessNumbers", count));
    assert_eq!(status(100).await.json["data"]["qrySimInfoList"][0]["simStatus"], "4");
    assert_holds(status(101).await, "-2：");
}
