use simpoll_core::{Change, Fact};

use crate::{
    canned::{Canned, kind},
    client::{ICCID, iccids},
};

fn terminal(fields: &str) -> String {
    let terminals = format!(r#"[{{"iccid":"{ICCID}",{fields}}}]"#);
    format!(r#"{{"status":"0000","data":{{"resultCode":"0000","terminals":{terminals}}}}}"#)
}

fn platform(code: &str) -> String {
    format!(r#"{{"status":"0000","data":{{"resultCode":"{code}","resultDesc":"why"}}}}"#)
}

#[tokio::test]
async fn answers_are_understood() {
    let unicom = Canned::start("china-unicom").await;
    for (fact, answer, expected) in [
        (
            Fact::RealName,
            terminal(r#""simStatus":"2","realNameStatus":"2","monthToDateDataUsage":"12.5""#),
            "verified, 13107200 bytes, active (2)",
        ),
        (Fact::RealName, terminal(r#""realNameStatus":"3""#), "verified"),
        (Fact::RealName, terminal(r#""realNameStatus":"1""#), "unverified"),
        (Fact::RealName, terminal(r#""realNameStatus":"4","simStatus":"2""#), "unreadable"),
        (Fact::Usage, terminal(r#""monthToDateUsage":1.5"#), "1572864 bytes"),
        (
            Fact::Usage,
            terminal(r#""monthToDateDataUsage":"x","monthToDateUsage":"1""#),
            "unreadable",
        ),
        (Fact::Usage, terminal(r#""simStatus":"2""#), "unreadable"),
        (Fact::Status, terminal(r#""simStatus":"3""#), "stopped (3)"),
        (Fact::Status, terminal(r#""simStatus":"8""#), "unknown (8)"),
        (Fact::Status, platform("0000"), "unreadable"),
        (Fact::Status, platform("1001"), "refused 1001"),
        (Fact::Status, r#"{"status":"1003","message":"bad token"}"#.into(), "credentials"),
        (Fact::Status, "429 ".into(), "slow down"),
    ] {
        unicom.reads(fact, &[&answer], expected).await;
    }
    assert_eq!(unicom.last_line(), "POST /api/wsGetTerminalDetails/V1/1Main/vV1.1");
    assert_eq!(unicom.last_body()["timestamp"], "2026-03-05 14:07:09 000");
}

#[tokio::test]
async fn a_refused_batch_is_to_be_split() {
    let unicom = Canned::start("china-unicom").await;
    let outcome =
        unicom.answers(&[&platform("1001")]).client.read_many(Fact::Usage, &iccids(2)).await;
    assert_eq!(kind(&outcome.unwrap_err()), "split the batch");
}

#[tokio::test]
async fn a_change_is_judged_by_both_layers() {
    let unicom = Canned::start("china-unicom").await;
    let (active, stopped) = (terminal(r#""simStatus":"2""#), terminal(r#""simStatus":"3""#));
    unicom.changes(Change::Stop, &[&platform("1193")], "accepted").await;
    unicom.changes(Change::Stop, &[&platform("1104"), &active], "refused 1104").await;
    unicom.changes(Change::Stop, &[&platform("9017"), &stopped], "accepted").await;
    unicom.changes(Change::Resume, &[&stopped, &platform("0000")], "accepted").await;
    assert_eq!(unicom.last_body()["data"]["targetValue"], "2");
}
