//! Alibaba Cloud's official Python SDK is the client here, so it judges our reading of the API.

use std::{env, process::Command, time::Duration};

use serde_json::{Value, json};
use simpoll_core::NetworkStatus;
use simpoll_sim::{DEFAULT_KEY, DEFAULT_SECRET, Fault, Kind, Protocol, Quirk, Settings, Simulator};

use crate::client::{CARD, OTHER_CARD, advance_to_next, call};

async fn start(quirks: &[Quirk]) -> Simulator {
    let protocol = Protocol::Aliyun;
    Simulator::start(Settings { protocol, quirks: quirks.into(), ..Settings::default() }).await
}

fn action(action: &str, params: Value) -> Value {
    json!({"action": action, "params": params, "key": DEFAULT_KEY, "secret": DEFAULT_SECRET})
}

fn for_card(name: &str, iccid: &str) -> Value {
    action(name, json!({"Iccid": iccid}))
}

/// Makes several calls in one run, because the SDK is slow to load.
fn sdk<const N: usize>(carrier: &Simulator, calls: [Value; N]) -> [Value; N] {
    let python = env::var("SIMPOLL_TEST_PYTHON")
        .expect("SIMPOLL_TEST_PYTHON must name a Python with the SDK; run scripts/test");
    let output = Command::new(python)
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/aliyun_sdk.py"))
        .args([carrier.address().port().to_string(), Value::from_iter(calls).to_string()])
        .env("ALIBABA_CLOUD_ECS_METADATA_DISABLED", "true")
        .envs([("NO_PROXY", "127.0.0.1"), ("no_proxy", "127.0.0.1")])
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice::<Vec<Value>>(&output.stdout).unwrap().try_into().unwrap()
}

#[tokio::test]
async fn the_official_sdk_is_accepted_and_parses_every_answer() {
    let carrier = start(&[]).await;
    advance_to_next(&carrier, 2);
    carrier.card(CARD).verify().set_usage(13_107_200);
    carrier.card(OTHER_CARD).set_usage(6 << 30).set_status(NetworkStatus::Cancelled);
    let month = carrier.now().format("%Y%m").to_string();
    let [real_name, flow, history, stop, detail, again, resume, list, closed, escaped] = sdk(
        &carrier,
        [
            for_card("GetRealNameStatus", CARD),
            for_card("GetCardLatestFlow", CARD),
            action("GetCardFlowInfo", json!({"Iccid": CARD, "DateList": [month]})),
            for_card("StopSingleCard", CARD),
            for_card("GetCardDetail", CARD),
            for_card("StopSingleCard", CARD),
            for_card("ResumeSingleCard", CARD),
            action("ListCardInfo", json!({"PageNo": 1, "PageSize": 10, "Status": "50"})),
            action(
                "GetCardDetail",
                json!({"Iccid": OTHER_CARD, "DestroyCard": true, "InstanceId": "100001"}),
            ),
            action("ListCardInfo", json!({"PageNo": 1, "PageSize": 10, "TagName": "a b*~测+&="})),
        ],
    );
    assert_eq!(real_name["Data"]["RealNameStatus"], "CERTIFIED");
    assert_eq!((&flow["Success"], &flow["Data"]), (&json!(true), &json!("12.50MB")));
    assert_eq!(
        history["Data"]["ListCardMonthFlow"],
        json!([{"Month": month, "FlowCount": "12.50MB", "ListDayFlow": [
            {"Day": format!("{month}01"), "Flow": "0KB"},
            {"Day": format!("{month}02"), "Flow": "12.50MB"},
        ]}])
    );
    assert_eq!([stop, again, resume].map(|answer| answer["Data"].clone()), [true, false, true]);
    assert_eq!(
        detail["Data"]["VsimCardInfo"],
        json!({
            "Iccid": CARD, "Status": "35", "OsStatus": "200", "CertifyStatus": "2",
            "PeriodAddFlow": "12.50MB", "Period": "1101", "Vendor": "CMCC",
            "VsimInstanceId": 100_001, "TagList": [],
        })
    );
    assert_eq!(list["Data"]["Total"], 1);
    assert_eq!(list["Data"]["List"][0]["PeriodAddFlow"], "6.00GB");
    assert_eq!(closed["Data"]["VsimCardInfo"]["Status"], "50");
    assert_eq!(escaped["Data"]["Total"], 2);
    assert_eq!(carrier.card(CARD).status(), NetworkStatus::Active);
}

#[tokio::test]
async fn the_official_sdk_raises_the_right_error_for_each_refusal() {
    let carrier = start(&[]).await;
    let with = |field: &str| {
        let mut call = for_card("GetCardDetail", CARD);
        call[field] = "wrong".into();
        call
    };
    let throttled = Fault::Throttled { retry_after: Duration::from_secs(2) };
    carrier.card(CARD).set_unknown(true).set_fault(throttled.only(Kind::Stop));
    carrier.card(OTHER_CARD).set_status(NetworkStatus::Cancelled);
    carrier.set_fault(Fault::InternalError.only(Kind::Resume));
    let answers = sdk(
        &carrier,
        [
            with("key"),
            with("secret"),
            for_card("GetCardDetail", CARD),
            for_card("GetCardDetail", OTHER_CARD),
            action("ListCardInfo", json!({"PageNo": 1, "PageSize": 11})),
            for_card("StopSingleCard", CARD),
            for_card("ResumeSingleCard", CARD),
        ],
    );
    let expected = [
        ("ClientException", "InvalidAccessKeyId.NotFound"),
        ("ClientException", "SignatureDoesNotMatch"),
        ("ClientException", "linkcard.common.CardNotExist"),
        ("ClientException", "linkcard.common.CardDestroy"),
        ("ClientException", "IllegalParameter"),
        ("ThrottlingException", "Throttling.User"),
        ("ServerException", "Service.InternalError"),
    ];
    assert_eq!(answers, expected.map(|(raised, code)| json!({"raised": raised, "Code": code})));
}

#[tokio::test]
async fn a_refusal_under_http_200_raises_nothing_in_the_sdk() {
    let carrier = start(&[Quirk::RefuseWith2xx, Quirk::NoPersonalRealName]).await;
    let [answer] = sdk(&carrier, [for_card("GetRealNameStatus", CARD)]);
    assert_eq!(answer["Success"], false);
    assert_eq!(answer["Code"], "linkcard.common.VnoCardNotSupported");
}

#[tokio::test]
async fn an_old_or_malformed_timestamp_is_refused() {
    let carrier = start(&[]).await;
    for (timestamp, code) in
        [("2020-01-02T03:04:05Z", "InvalidTimeStamp.Expired"), ("20200102", "IllegalTimestamp")]
    {
        let path = format!(
            "/?AccessKeyId={DEFAULT_KEY}&SignatureMethod=HMAC-SHA1&SignatureVersion=1.0\
             &SignatureNonce=1&Timestamp={timestamp}"
        );
        assert_eq!(call(&carrier, "POST", &path).send().await.json["Code"], code);
    }
}
