use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};
use simpoll_core::NetworkStatus;
use simpoll_sim::{DEFAULT_KEY, DEFAULT_SECRET, Protocol, Quirk, Settings, Simulator};

use crate::client::{Answer, CARD, Call, OTHER_CARD, call};

async fn start() -> Simulator {
    Simulator::start(Settings { protocol: Protocol::Cisco, ..Settings::default() }).await
}

fn api(carrier: &Simulator, method: &str, path: &str) -> Call {
    let login = BASE64_STANDARD.encode(format!("{DEFAULT_KEY}:{DEFAULT_SECRET}"));
    call(carrier, method, &format!("/rws/api/v1/{path}"))
        .header("authorization", &format!("Basic {login}"))
}

fn outcome(answer: Answer) -> (u16, Value) {
    (answer.status, answer.json["errorCode"].clone())
}

#[tokio::test]
async fn usage_is_in_bytes_and_comes_with_the_status() {
    let carrier = start().await;
    let usage = || api(&carrier, "GET", &format!("devices/{CARD}/ctdUsages")).send();
    carrier.card(CARD).set_usage(5 << 30).set_data_blocked(true).set_status_code(Some("PURGED"));
    let answer = usage().await.json;
    assert_eq!(
        ["ctdDataUsage", "status", "overageLimitReached"].map(|name| answer[name].clone()),
        [json!(5_i64 << 30), json!("PURGED"), json!(true)]
    );
    carrier.card(CARD).set_unknown(true);
    assert_eq!(outcome(usage().await), (404, json!("20000001")));
}

#[tokio::test]
async fn an_edit_takes_a_status_and_nothing_else() {
    let carrier = start().await;
    let put = async |body| {
        outcome(api(&carrier, "PUT", &format!("devices/{CARD}")).json(body).send().await)
    };
    assert_eq!(put(json!({"status": "ACTIVATED"})).await, (400, json!("10030000")));
    assert_eq!(put(json!({"status": "DEACTIVATED", "x": 1})).await, (400, json!("10000028")));
    assert_eq!(put(json!({"status": "TEST_READY"})).await, (400, json!("10000029")));
    assert_eq!(put(json!({"status": "DEACTIVATED"})).await, (200, Value::Null));
    assert_eq!(carrier.card(CARD).set_refuse_changes(true).status(), NetworkStatus::Stopped);
    carrier.configure(|settings| settings.quirks.push(Quirk::RefuseWith2xx));
    assert_eq!(put(json!({"status": "ACTIVATED"})).await, (202, json!("99000004")));
}

#[tokio::test]
async fn the_account_is_refused_in_the_carriers_codes() {
    let carrier = start().await;
    let echo = || api(&carrier, "GET", "echo/hello").send();
    assert_eq!(echo().await.json, json!({"context": "hello"}));
    let anonymous = call(&carrier, "GET", "/rws/api/v1/echo/hello").send().await;
    assert_eq!(outcome(anonymous), (401, Value::Null));
    carrier.configure(|settings| settings.secret = "another".into());
    assert_eq!(outcome(echo().await), (401, json!("10000001")));
    carrier.configure(|settings| settings.rate_limit = Some(0));
    assert_eq!(outcome(echo().await), (429, json!("40000029")));
    carrier.configure(|settings| settings.quirks.push(Quirk::ThrottleWith400));
    assert_eq!(outcome(echo().await), (400, json!("40000029")));
}

#[tokio::test]
async fn the_list_pages_through_touched_cards() {
    let carrier = start().await;
    carrier.card(CARD).verify();
    carrier.card(OTHER_CARD).verify();
    assert_eq!(outcome(api(&carrier, "GET", "devices").send().await), (400, json!("10000003")));
    for (page, iccid, last) in [(1, OTHER_CARD, false), (2, CARD, true)] {
        let path =
            format!("devices?modifiedSince=2000-01-01T00:00:00Z&pageSize=1&pageNumber={page}");
        let answer = api(&carrier, "GET", &path).send().await.json;
        assert_eq!(
            [&answer["devices"][0]["iccid"], &answer["lastPage"]],
            [&json!(iccid), &json!(last)]
        );
    }
}
