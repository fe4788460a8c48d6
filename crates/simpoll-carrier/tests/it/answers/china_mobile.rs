use secrecy::ExposeSecret;
use simpoll_core::{Change, Fact};

use crate::{
    canned::{Canned, describe, kind},
    client::{KEY, iccids},
};

fn result(fields: &str) -> String {
    format!(r#"{{"status":"0","message":"正确","result":[{{{fields}}}]}}"#)
}

fn status(code: &str) -> String {
    result(&format!(r#""cardStatus":"{code}""#))
}

fn error(code: &str) -> String {
    format!(r#"{{"status":"{code}","message":"错误","result":[]}}"#)
}

#[tokio::test]
async fn signing_in_asks_for_the_current_token() {
    let mobile = Canned::start("china-mobile").await;
    let sign_in = async |answer: &str| {
        let client = &mobile.answers(&[answer]).client;
        match client.connector().sign_in(&client.call()).await {
            Ok(token) => format!("{} for {:?}", token.secret.expose_secret(), token.valid_for),
            Err(failure) => kind(&failure),
        }
    };
    assert_eq!(sign_in(&result(r#""token":"t","ttl":"3600""#)).await, "t for 3600s");
    assert_eq!(sign_in(&result(r#""token":"t","ttl":60"#)).await, "t for 60s");
    assert_eq!(sign_in(&result(r#""token":"t""#)).await, "t for 3000s");
    assert_eq!(sign_in(&error("12022")).await, "credentials");
    assert_eq!(sign_in(&error("12021")).await, "credentials");
    assert_eq!(sign_in(&error("13000")).await, "slow down");
    assert_eq!(sign_in(&result("")).await, "unavailable");
    let line = mobile.last_line();
    assert!(line.starts_with("GET /v5/ec/get/token?") && line.ends_with("&refresh=0"), "{line}");
    assert!(line.contains(&format!("&transid={KEY}20260305140709")), "{line}");
}

#[tokio::test]
async fn answers_are_understood() {
    let mobile = Canned::start("china-mobile").await;
    for (fact, answer, expected) in [
        (Fact::RealName, result(r#""realNameStatus":"1""#), "verified"),
        (Fact::RealName, result(r#""realNameStatus":"0""#), "unverified"),
        (Fact::RealName, result(r#""realNameStatus":"2""#), "unreadable"),
        (Fact::Usage, result(r#""dataAmount":"20480.50""#), "20972032 bytes"),
        (Fact::Usage, result(r#""dataAmount":"""#), "unreadable"),
        (Fact::Status, status("2"), "active (2)"),
        (Fact::Status, status("02"), "stopped (02)"),
        (Fact::Status, status("4"), "stopped (4)"),
        (Fact::Status, status("04"), "cancelled (04)"),
        (Fact::Status, status("06"), "unknown (06)"),
        (Fact::Status, status("99"), "not found"),
        (Fact::Status, result(r#""cardStatus":2"#), "unreadable"),
        (Fact::Status, error("0"), "unreadable"),
        (Fact::Status, error("11011"), "not found"),
        (Fact::Status, error("12021"), "token expired"),
        (Fact::Status, error("13000"), "slow down"),
        (Fact::Status, error("14999"), "refused 14999"),
    ] {
        mobile.reads(fact, &[&answer], expected).await;
    }
}

#[tokio::test]
async fn usage_on_the_pb_platform_is_dated_at_the_last_midnight() {
    let mut mobile = Canned::start("china-mobile").await;
    let (usage, dated) = (result(r#""dataAmount":"1""#), "1024 bytes, as of 2026-03-04T16:00:00Z");
    mobile.client.carrier_status = Some("00");
    mobile.reads(Fact::Usage, &[&usage], dated).await;
    mobile.client.carrier_status = None;
    mobile.reads(Fact::Usage, &[&status("00"), &usage], &format!("{dated}, active (00)")).await;
}

#[tokio::test]
async fn a_statement_ends_at_the_last_midnight_or_with_its_month() {
    let mobile = Canned::start("china-mobile").await;
    let rows = result(r#""dataAmountList":[{"iccid":"89860000000000000002","dataAmount":"2"}]"#);
    for (month, expected) in [
        ("2026-03-01", "2048 bytes, from 2026-03-01, as of 2026-03-04T16:00:00Z"),
        ("2026-02-01", "2048 bytes, from 2026-02-01, as of 2026-02-28T15:59:59Z"),
    ] {
        let answers = mobile.answers(&[&rows]).client.statement(month, &iccids(2)).await.unwrap();
        assert_eq!(answers.into_iter().map(describe).collect::<Vec<_>>(), ["not found", expected]);
    }
    assert_eq!(mobile.last_body()["iccids"], "89860000000000000001_89860000000000000002");
    assert_eq!(mobile.last_body()["queryDate"], "202602");
}

#[tokio::test]
async fn a_refused_change_counts_only_if_the_card_is_already_there() {
    let mobile = Canned::start("china-mobile").await;
    mobile.changes(Change::Resume, &[&error("12141"), &status("4")], "refused 12141").await;
    mobile.changes(Change::Stop, &[&error("14999"), &status("4")], "accepted").await;
}

#[tokio::test]
async fn activation_depends_on_where_the_card_starts() {
    let mobile = Canned::start("china-mobile").await;
    for (code, operation) in [("7", "2"), ("6", "5"), ("1", "6"), ("07", "6")] {
        mobile.changes(Change::Activate, &[&status(code), &result("")], "accepted").await;
        assert_eq!(mobile.last_body()["operType"], operation);
    }
    mobile.changes(Change::Activate, &[&status("4")], "refused wrong_status").await;
}
