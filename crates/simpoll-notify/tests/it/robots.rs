use axum::http::StatusCode;

use crate::{receiver::*, *};

const SUCCESS: &str = r#"{"errcode":0,"code":0}"#;

fn robot(kind: &str, receiver: &Receiver) -> Channel {
    channel(json!({ "kind": kind, "url": receiver.url }))
}

fn signing_robot(kind: &str, receiver: &Receiver, secret: &str) -> Channel {
    channel(json!({ "kind": kind, "url": receiver.url, "secret": secret }))
}

#[tokio::test]
async fn dingtalk_is_signed_in_the_url() {
    let receiver = Receiver::start(|request| {
        let signed = format!("{}\nSECexample0001", request.query["timestamp"]);
        let is_ours = verifies("SECexample0001", &signed, &request.query["sign"]);
        if is_ours {
            r#"{"errcode":"0"}"#
        } else {
            r#"{"errcode":310000,"errmsg":"sign not match"}"#
        }
    })
    .await;
    send(&signing_robot("dingtalk", &receiver, "SECexample0001"), &message()).await.unwrap();
    let request = &receiver.requests()[0];
    assert_eq!(request.query["sign"], "E89X3sXlaHsCrw3/gwpJ38Lz694sxqwLYK0qQrzoqMM=");
    assert_eq!(request.query["access_token"], TOKEN);
    let text = json!({ "content": "[simpoll] Card stopped" });
    assert_eq!(request.json(), json!({ "msgtype": "text", "text": text, "msgUuid": "msg_0001" }));

    assert_eq!(remedy(&signing_robot("dingtalk", &receiver, "SECother")).await, Remedy::FixChannel);
}

#[tokio::test]
async fn feishu_is_signed_in_the_body() {
    let receiver = Receiver::start(|request| {
        let body = request.json();
        let key = format!("{}\nexample0001", body["timestamp"].as_str().unwrap());
        let is_ours = verifies(&key, "", body["sign"].as_str().unwrap());
        if is_ours { r#"{"StatusCode":0}"# } else { r#"{"code":19021,"StatusCode":0}"# }
    })
    .await;
    send(&signing_robot("feishu", &receiver, "example0001"), &message()).await.unwrap();
    let expected = json!({
        "timestamp": "1800000000",
        "sign": "kp8dJPIlZAcPFsEWp//Y9e44KEFxeUDUwe61mZviMOg=",
        "msg_type": "text",
        "content": { "text": "[simpoll] Card stopped" },
    });
    assert_eq!(receiver.requests()[0].json(), expected);

    assert_eq!(remedy(&signing_robot("feishu", &receiver, "other")).await, Remedy::FixChannel);
}

#[tokio::test]
async fn wecom_is_known_by_its_key_and_gets_plain_text() {
    let receiver = Receiver::start(|request| {
        if request.query["access_token"] == TOKEN { SUCCESS } else { r#"{"errcode":93000}"# }
    })
    .await;
    send(&robot("wecom", &receiver), &message()).await.unwrap();
    let expected = json!({ "msgtype": "text", "text": { "content": "[simpoll] Card stopped" } });
    assert_eq!(receiver.requests()[0].json(), expected);

    let wrong = channel(json!({ "kind": "wecom", "url": format!("{}x", receiver.url) }));
    assert_eq!(remedy(&wrong).await, Remedy::FixChannel);
}

#[tokio::test]
async fn each_services_errors_are_sorted() {
    let cases = [
        ("dingtalk", 200, r#"{"errcode":410100}"#, retry_after(600)),
        ("dingtalk", 200, r#"{"errcode":-1}"#, retry_after(0)),
        ("dingtalk", 200, r#"{"errcode":400101}"#, Remedy::FixChannel),
        ("dingtalk", 200, r#"{"errcode":430102}"#, Remedy::DropMessage),
        ("wecom", 200, r#"{"errcode":45009}"#, retry_after(60)),
        ("wecom", 200, r#"{"errcode":40058}"#, Remedy::DropMessage),
        ("feishu", 200, r#"{"code":11232}"#, retry_after(60)),
        ("feishu", 400, r#"{"code":9499,"msg":"Bad Request"}"#, Remedy::DropMessage),
        ("feishu", 400, r#"{"code":9499,"msg":"too many request"}"#, retry_after(60)),
        ("feishu", 502, "<html>", retry_after(5)),
        ("wecom", 200, "", retry_after(0)),
        ("wecom", 200, r#"{"errmsg":"ok"}"#, retry_after(0)),
    ];
    for (kind, status, answer, expected) in cases {
        let receiver =
            Receiver::start(move |_| (StatusCode::from_u16(status).unwrap(), answer)).await;
        assert_eq!(remedy(&robot(kind, &receiver)).await, expected, "{kind} {answer}");
    }
}

#[tokio::test]
async fn users_text_mentions_nobody_and_fits_every_robot() {
    let title = "<@boss> <at user_id=\"all\">\r\n\u{202e}\u{7}x".into();
    let message = Message { title, lines: vec!["车".repeat(1000)], ..message() };
    for (kind, text) in
        [("dingtalk", "/text/content"), ("wecom", "/text/content"), ("feishu", "/content/text")]
    {
        let receiver = Receiver::start(|_| SUCCESS).await;
        send(&robot(kind, &receiver), &message).await.unwrap();
        let body = receiver.requests()[0].json();
        let text = body.pointer(text).unwrap().as_str().unwrap();
        assert!(text.starts_with("[simpoll] ＜＠boss＞ ＜at user_id=\"all\"＞  x\n车"), "{text}");
        assert!(text.len() <= 2000 && text.ends_with("车…"));
    }
}

#[tokio::test]
async fn a_token_that_the_service_repeats_is_hidden() {
    let answer =
        json!({ "errcode": 300001, "errmsg": format!("no token {TOKEN} for SECx") }).to_string();
    let receiver = Receiver::start(move |_| answer.clone()).await;
    let failure =
        send(&signing_robot("dingtalk", &receiver, "SECx"), &message()).await.unwrap_err();
    assert_eq!(
        failure.message,
        "DingTalk refused the message with code 300001: no token *** for ***"
    );
}
