use simpoll_carrier::record;
use simpoll_core::{Change, Fact};

use crate::canned::Canned;

fn real_name(code: &str, message: &str) -> String {
    format!(
        "<SvcCont><RESULT><certNumber>DEMO-ID</certNumber></RESULT>\
         <resultCode>{code}</resultCode><resultMsg>{message}</resultMsg></SvcCont>"
    )
}

fn usage(total: &str) -> String {
    format!(
        r#"<?xml version="1.0"?><root><web:NEW_DATA_TICKET_QRsp xmlns:web="urn:demo">
        <web:IRESULT>0</web:IRESULT><TOTAL_BYTES_CNT>{total}</TOTAL_BYTES_CNT>
        </web:NEW_DATA_TICKET_QRsp></root>"#
    )
}

fn status(codes: &[&str], more: &str) -> String {
    let products = codes.iter().map(|code| format!(r#"{{"productMainStatusCd":"{code}"}}"#));
    format!(r#"{{"result":"0","productInfo":[{}]{more}}}"#, products.collect::<Vec<_>>().join(","))
}

#[tokio::test]
async fn answers_are_understood_in_all_three_formats() {
    let telecom = Canned::start("china-telecom").await;
    for (fact, answer, expected) in [
        (Fact::RealName, real_name("0", "ok"), "verified"),
        (Fact::RealName, real_name("-5", "<![CDATA[未能查询到实名信息]]>"), "unverified"),
        (Fact::RealName, real_name("-5", "&#26410;能查询到实名"), "unverified"),
        (Fact::RealName, real_name("-5", "别的问题"), "refused -5"),
        (Fact::RealName, real_name("", "ok"), "unreadable"),
        (Fact::RealName, r#"{"code":0,"message":"ok"}"#.into(), "unreadable"),
        (Fact::Usage, usage("12.50MB"), "13107200 bytes"),
        (Fact::Usage, usage("1GB"), "1073741824 bytes"),
        (Fact::Usage, usage("1TB"), "unreadable"),
        (Fact::Usage, usage("12"), "unreadable"),
        (Fact::Usage, usage("1MB").replace("</root>", ""), "unreadable"),
        (Fact::Status, status(&["4", "1"], r#","authStatus":"1""#), "verified, active (4)"),
        (Fact::Status, status(&["4", "6"], ""), "stopped (6)"),
        (Fact::Status, status(&["5", "7"], ""), "cancelled (7)"),
        (Fact::Status, status(&["9"], ""), "unknown (9)"),
        (Fact::Status, status(&[], ""), "unreadable"),
        (
            Fact::Status,
            status(&["4"], r#","netBlockStatusName":"已断网""#),
            "active (4), blocked by 已断网",
        ),
        (Fact::Usage, "-1：无权限".into(), "refused -1"),
        (Fact::Usage, "-3：签名错误".into(), "credentials"),
        (Fact::Usage, r#"{"code":"101004","message":"超限"}"#.into(), "slow down"),
        (Fact::Usage, "error: something".into(), "unreadable"),
    ] {
        telecom.reads(fact, &[&answer], expected).await;
    }
    assert_eq!(telecom.last_header("timestamp"), "20260305060709");
}

#[tokio::test]
async fn no_text_of_a_real_name_answer_is_ever_repeated() {
    let telecom = Canned::start("china-telecom").await;
    for answer in [
        real_name("0", "ok"),
        real_name("-9", "DEMO-ID"),
        real_name("DEMO-ID", ""),
        real_name("0", "<broken>"),
        format!("500 {}", real_name("0", "ok")),
        "-1：DEMO-ID".to_owned(),
    ] {
        let shown = record(telecom.answers(&[&answer]).client.read(Fact::RealName)).await;
        assert!(!format!("{shown:?}").contains("DEMO-ID"), "{shown:?}");
    }
}

#[tokio::test]
async fn a_missing_number_is_looked_up_and_handed_back() {
    let mut telecom = Canned::start("china-telecom").await;
    let (number, usage) = (r#"{"RESULT":"0","SMSG":"1410000000002"}"#, usage("0KB"));
    telecom.client.msisdn = None;
    telecom.reads(Fact::Usage, &[number, &usage], "0 bytes, number 1410000000002").await;
    telecom.reads(Fact::Usage, &["-4：无", number, &usage], "0 bytes, number 1410000000002").await;
    telecom.reads(Fact::Usage, &["-4：无", "-4：无"], "not found").await;
    assert!(telecom.last_line().ends_with("?iccid=8986012345678901234"));

    telecom.client.msisdn = Some("+861410000000003");
    telecom.reads(Fact::Usage, &[&usage], "0 bytes").await;
    assert!(telecom.last_line().ends_with("?access_number=1410000000003&needDtl=0"));
}

#[tokio::test]
async fn a_refused_change_is_decided_by_the_status() {
    let telecom = Canned::start("china-telecom").await;
    let result = |code: &str| format!("<response><result>{code}</result></response>");
    telecom.changes(Change::Stop, &[&result("0")], "accepted").await;
    assert!(telecom.last_line().ends_with("?access_number=1410000000001&acctCd=&orderTypeId=19"));
    telecom.changes(Change::Stop, &[&result("-7")], "too soon").await;
    telecom.changes(Change::Resume, &[&result("100008"), &status(&["4"], "")], "accepted").await;
    let never_active = [&result("100008"), &*status(&["1"], "")];
    telecom.changes(Change::Resume, &never_active, "refused 100008").await;
}
