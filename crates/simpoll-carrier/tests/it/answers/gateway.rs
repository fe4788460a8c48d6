use simpoll_core::{Change, Fact};

use crate::{
    canned::{Canned, describe, kind},
    client::{ICCID, iccids},
};

#[tokio::test]
async fn only_a_whole_answer_is_believed() {
    let gateway = Canned::start("gateway").await;
    for (fact, answer, expected) in [
        (Fact::RealName, r#"{"status":0,"more":[]}"#, "unverified"),
        (Fact::RealName, r#"{"status":2}"#, "unreadable"),
        (Fact::RealName, r#"{"status":null}"#, "unreadable"),
        (Fact::RealName, "{}", "unreadable"),
        (Fact::RealName, "[0]", "unreadable"),
        (Fact::RealName, "", "unreadable"),
        (Fact::Usage, r#"{"used_bytes":9007199254740993}"#, "9007199254740993 bytes"),
        (
            Fact::Usage,
            r#"{"used_bytes":1,"cycle_start":"2026-03-01","as_of":"2026-03-05T08:00:00+08:00"}"#,
            "1 bytes, from 2026-03-01, as of 2026-03-05T00:00:00Z",
        ),
        (Fact::Usage, r#"{"used_bytes":-1}"#, "unreadable"),
        (Fact::Usage, r#"{"used_bytes":1,"as_of":"noon"}"#, "unreadable"),
        (Fact::Status, "\u{feff}{\"status\":\"stopped\"}", "stopped (stopped)"),
        (Fact::Status, r#"{"status":"dormant"}"#, "unknown (dormant)"),
        (Fact::Status, r#"{"status":""}"#, "unreadable"),
    ] {
        gateway.reads(fact, &[answer], expected).await;
    }
}

#[tokio::test]
async fn failures_concern_the_card_or_the_account() {
    let gateway = Canned::start("gateway").await;
    for (answer, expected) in [
        ("202 ", "accepted"),
        (r#"404 {"code":"card_not_found"}"#, "not found"),
        ("404 no such route", "unreadable"),
        (r#"409 {"code":"change_too_soon","message":"wait"}"#, "too soon"),
        (r#"500 {"code":"oops","message":"a bug"}"#, "refused oops"),
        ("401 ", "credentials"),
        ("403 ", "credentials"),
        ("429 ", "slow down"),
        ("502 ", "unavailable"),
        ("504 ", "unavailable"),
    ] {
        gateway.changes(Change::Activate, &[answer], expected).await;
    }
    assert_eq!(gateway.last_line(), format!("POST /v1/cards/{ICCID}/activate"));
    assert_eq!(gateway.last_header("idempotency-key"), "key-9");
}

#[tokio::test]
async fn a_bad_row_fails_only_its_own_card() {
    let gateway = Canned::with("gateway", &[("batch_size", "10")]).await;
    gateway.answers(&[r#"{"results":[
        {"iccid":"89860000000000000003","error":"card_not_found"},
        {"iccid":"89860000000000000002","used_bytes":"many"},
        {"iccid":"89860000000000000001","used_bytes":1},
        {"iccid":"89860000000000000005","used_bytes":5},
        {"iccid":"89860000000000000005","used_bytes":6},
        {"iccid":"89860000000000000099","used_bytes":99},
        {"used_bytes":4}, 7
    ]}"#]);
    let answers = gateway.client.read_many(Fact::Usage, &iccids(5)).await.unwrap();
    let answers: Vec<_> = answers.into_iter().map(describe).collect();
    assert_eq!(answers, ["1 bytes", "unreadable", "not found", "not found", "unreadable"]);

    gateway.answers(&[r#"400 {"code":"bad_iccid"}"#]);
    let failure = gateway.client.read_many(Fact::Usage, &iccids(2)).await.unwrap_err();
    assert_eq!(kind(&failure), "split the batch");
}
