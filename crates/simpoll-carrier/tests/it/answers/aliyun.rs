use http::StatusCode;
use simpoll_core::{Change, Fact};

use crate::{
    canned::{Canned, describe},
    client::ICCID,
};

fn data(json: &str) -> String {
    format!(r#"{{"RequestId":"R1","Success":true,"Data":{json}}}"#)
}

fn detail(fields: &str) -> String {
    data(&format!(r#"{{"VsimCardInfo":{{{fields}}}}}"#))
}

fn error(status: u16, code: &str) -> String {
    format!(r#"{status} {{"Success":false,"Code":"{code}","Message":"why"}}"#)
}

#[tokio::test]
async fn answers_are_understood() {
    let aliyun = Canned::start("aliyun").await;
    for (fact, answer, expected) in [
        (Fact::RealName, data(r#"{"RealNameStatus":"CERTIFIED"}"#), "verified"),
        (Fact::RealName, data(r#"{"RealNameStatus":"APPROVING"}"#), "unverified"),
        (Fact::RealName, data(r#"{"RealNameStatus":"MAYBE"}"#), "unreadable"),
        (Fact::Status, detail(r#""Status":"35","OsStatus":"300""#), "stopped (35/300)"),
        (Fact::Status, detail(r#""Status":"60""#), "unknown (60)"),
        (Fact::Status, detail(""), "unreadable"),
        (Fact::Status, r#"{"code":200,"data":{}}"#.into(), "unreadable"),
        (Fact::Status, error(200, "linkcard.common.CardNotExist"), "not found"),
        (Fact::Status, error(400, "IllegalParameter"), "refused IllegalParameter"),
        (Fact::Status, error(404, "InvalidAccessKeyId.NotFound"), "credentials"),
        (Fact::Status, error(400, "SignatureDoesNotMatch"), "credentials"),
        (Fact::Status, error(403, "Forbidden.RAM"), "credentials"),
        (Fact::Status, error(400, "Throttling.User"), "slow down"),
        (Fact::Status, error(500, "Service.InternalError"), "unavailable"),
        (
            Fact::Status,
            error(500, "linkcard.common.BusinessProcessError"),
            "refused linkcard.common.BusinessProcessError",
        ),
    ] {
        aliyun.reads(fact, &[&answer], expected).await;
    }
    let wait = [("x-acs-retry-after", "1500")];
    aliyun.respond((StatusCode::BAD_REQUEST, wait, r#"{"Code":"Throttling.Api"}"#));
    assert_eq!(describe(aliyun.client.read(Fact::Status).await), "slow down for 1.5s");
}

#[tokio::test]
async fn a_monthly_plan_is_looked_up_once_a_month_and_read_live() {
    let mut aliyun = Canned::start("aliyun").await;
    let (monthly, live) = (detail(r#""Period":"1101","Status":"30""#), data(r#""6.00GB""#));
    aliyun.reads(Fact::Usage, &[&monthly, &live], "6442450944 bytes, active (30)").await;
    aliyun.reads(Fact::Usage, &[&live], "6442450944 bytes").await;
    aliyun.reads(Fact::Usage, &[&data("null")], "unreadable").await;
    aliyun.client.now = "2026-03-31T16:00:00Z".parse().unwrap();
    aliyun.reads(Fact::Usage, &[&monthly, &live], "6442450944 bytes, active (30)").await;
}

#[tokio::test]
async fn a_yearly_plans_total_is_never_taken_for_the_months() {
    let aliyun = Canned::start("aliyun").await;
    let yearly = detail(r#""Period":"1112","PeriodAddFlow":"9.00GB""#);
    let months = data(
        r#"{"ListCardMonthFlow":[{"Month":"202602","FlowCount":"8GB"},
                                 {"Month":"202603","FlowCount":"1KB"}]}"#,
    );
    aliyun.reads(Fact::Usage, &[&yearly, &months], "1024 bytes, from 2026-03-01").await;
    assert!(aliyun.last_line().contains("&DateList.1=202603&"));
}

#[tokio::test]
async fn a_card_without_personal_verification_is_judged_by_its_certification() {
    let aliyun = Canned::start("aliyun").await;
    let unsupported = error(400, "linkcard.common.VnoCardNotSupported");
    aliyun
        .reads(Fact::RealName, &[&unsupported, &detail(r#""CertifyStatus":"2""#)], "verified")
        .await;
}

#[tokio::test]
async fn a_card_is_cancelled_only_if_the_list_of_closed_cards_has_it() {
    let aliyun = Canned::start("aliyun").await;
    let gone = error(400, "linkcard.common.CardDestroy");
    let listed = data(&format!(r#"{{"List":[{{"Iccid":"{ICCID}","Status":"50"}}]}}"#));
    aliyun.reads(Fact::Status, &[&gone, &listed], "cancelled (50)").await;
    aliyun.reads(Fact::Status, &[&gone, &listed.replace(ICCID, "1")], "not found").await;
}

#[tokio::test]
async fn a_change_answered_with_false_has_failed() {
    let aliyun = Canned::start("aliyun").await;
    let active = detail(r#""Status":"30""#);
    aliyun.changes(Change::Stop, &[&data("true")], "accepted").await;
    aliyun.changes(Change::Stop, &[&data("false"), &active], "refused declined").await;
    aliyun.changes(Change::Resume, &[&data("false"), &active], "accepted").await;
}
