use simpoll_core::{Change, Fact};

use crate::{
    canned::Canned,
    client::{Client, ICCID},
};

#[tokio::test]
async fn the_authorization_matches_the_worked_example() {
    let login = [("username", "example-user"), ("api_key", "00000000-1111-2222-3333-444444444444")];
    let cisco = Canned::with("cisco", &login).await;
    cisco.reads(Fact::Usage, &[r#"{"ctdDataUsage":0}"#], "0 bytes").await;
    assert_eq!(
        cisco.last_header("authorization"),
        "Basic ZXhhbXBsZS11c2VyOjAwMDAwMDAwLTExMTEtMjIyMi0zMzMzLTQ0NDQ0NDQ0NDQ0NA=="
    );
}

#[tokio::test]
async fn the_address_may_or_may_not_include_the_apis_path() {
    let mut cisco = Canned::start("cisco").await;
    for url in [cisco.url.clone(), format!("{}/rws/api/v1/", cisco.url)] {
        cisco.client = Client::new("cisco", &url, cisco.client.now, &[]);
        cisco.reads(Fact::Usage, &[r#"{"ctdDataUsage":0}"#], "0 bytes").await;
        assert_eq!(cisco.last_line(), format!("GET /rws/api/v1/devices/{ICCID}/ctdUsages"));
    }
}

#[tokio::test]
async fn answers_are_understood() {
    let cisco = Canned::start("cisco").await;
    cisco.reads(Fact::RealName, &[], "unsupported").await;
    for (fact, answer, expected) in [
        (
            Fact::Usage,
            r#"{"status":"ACTIVATED","ctdDataUsage":13107200000}"#,
            "13107200000 bytes, active (ACTIVATED)",
        ),
        (Fact::Usage, r#"{"status":"INVENTORY","ctdDataUsage":null}"#, "unreadable"),
        (Fact::Status, r#"{"status":"INVENTORY","ctdDataUsage":null}"#, "inactive (INVENTORY)"),
        (Fact::Status, r#"{"status":"SUSPENDED"}"#, "unknown (SUSPENDED)"),
        (
            Fact::Status,
            r#"{"status":"ACTIVATED","overageLimitReached":true,"overageLimitOverride":"DEFAULT"}"#,
            "active (ACTIVATED), blocked by overageLimitReached",
        ),
        (Fact::Status, r#"404 {"errorCode":"20000001"}"#, "not found"),
        (Fact::Status, "404 <html></html>", "unavailable"),
        (Fact::Status, r#"401 {"errorMessage":"no header"}"#, "credentials"),
        (Fact::Status, r#"400 {"errorCode":"10000030"}"#, "credentials"),
        (Fact::Status, r#"400 {"errorCode":"40000029"}"#, "slow down"),
        (Fact::Status, r#"500 {"errorCode":"30000001"}"#, "unavailable"),
    ] {
        cisco.reads(fact, &[answer], expected).await;
    }
}

#[tokio::test]
async fn an_error_code_is_a_refusal_whatever_the_http_status() {
    let cisco = Canned::start("cisco").await;
    let active = r#"{"status":"ACTIVATED"}"#;
    cisco.changes(Change::Stop, &["202 {}"], "accepted").await;
    assert_eq!(cisco.last_body().to_string(), r#"{"status":"DEACTIVATED"}"#);
    cisco.changes(Change::Stop, &[r#"202 {"errorCode":"1"}"#, active], "refused 1").await;
    cisco.changes(Change::Resume, &[active, r#"400 {"errorCode":"10030000"}"#], "accepted").await;
}
