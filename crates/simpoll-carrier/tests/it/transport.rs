//! What holds for every request, whichever connector makes it.

use async_trait::async_trait;
use http::StatusCode;
use simpoll_carrier::{Call, CardRef, Failure, Pacer, record};
use simpoll_core::{Fact, Iccid};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpSocket},
};

use crate::{
    canned::{Canned, NOW, TOKEN, describe},
    client::{Client, ICCID, KEY, SECRET},
};

const IDENTITY_NUMBERS: [&str; 3] = ["11010519491231002X", "440524188001010014", "110105491231002"];

#[tokio::test]
async fn a_request_that_is_held_back_is_not_sent() {
    struct Closed;
    #[async_trait]
    impl Pacer for Closed {
        async fn admit(&self) -> Result<(), Failure> {
            Err(Failure::HeldBack)
        }
    }
    let gateway = Canned::start("gateway").await;
    let (call, iccid) = (Call { pacer: &Closed, ..gateway.client.call() }, ICCID.parse().unwrap());
    let outcome =
        gateway.client.connector().read(&call, Fact::Usage, &[CardRef::new(&iccid)]).await;
    assert_eq!((outcome, gateway.requests()), (Err(Failure::HeldBack), 0));
}

#[tokio::test]
async fn the_timeout_covers_the_body_too() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async move {
        let (mut socket, _) = listener.accept().await.unwrap();
        socket.read_u8().await.unwrap();
        socket.write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 99\r\n\r\n{").await.unwrap();
        std::future::pending::<()>().await;
    });
    let client = Client::new("gateway", &url, NOW.parse().unwrap(), &[("timeout", "100ms")]);
    assert_eq!(describe(client.read(Fact::Usage).await), "timeout");
}

#[tokio::test]
async fn a_refused_connection_is_the_accounts_failure_and_shows_no_query() {
    // Bound but not listening, so that no other test can get this port.
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    for scheme in ["http", "https"] {
        let url = format!("{scheme}://{}", socket.local_addr().unwrap());
        let client = Client::new("china-mobile", &url, NOW.parse().unwrap(), &[]);
        let failure = client.connector().sign_in(&client.call()).await.unwrap_err();
        assert!(matches!(&failure, Failure::Unavailable(why) if !why.contains(KEY)), "{failure}");
    }
}

#[tokio::test]
async fn a_redirect_is_not_followed() {
    let gateway = Canned::start("gateway").await;
    gateway.respond((StatusCode::TEMPORARY_REDIRECT, [("location", "/elsewhere")]));
    assert_eq!(describe(gateway.client.read(Fact::Usage).await), "unavailable");
    assert_eq!(gateway.requests(), 1);
}

#[tokio::test]
async fn an_oversized_answer_is_refused() {
    let gateway = Canned::start("gateway").await;
    let padded = |bytes: usize| format!(r#"{{"status":1,"padding":"{}"}}"#, "x".repeat(bytes));
    gateway.reads(Fact::RealName, &[&padded(1 << 20)], "verified").await;
    gateway.reads(Fact::RealName, &[&padded(2 << 20)], "unreadable").await;
}

#[tokio::test]
async fn retry_after_is_seconds_or_a_date_and_at_most_an_hour() {
    let gateway = Canned::start("gateway").await;
    for (header, expected) in [
        ("7", "slow down for 7s"),
        ("Thu, 05 Mar 2026 06:07:39 GMT", "slow down for 30s"),
        ("99999999", "slow down for 3600s"),
        ("-1", "slow down"),
        ("soon", "slow down"),
    ] {
        gateway.respond((StatusCode::TOO_MANY_REQUESTS, [("retry-after", header)]));
        assert_eq!(describe(gateway.client.read(Fact::Usage).await), expected);
    }
}

#[tokio::test]
async fn an_iccid_from_other_software_stays_one_path_segment() {
    let gateway = Canned::start("gateway").await;
    let odd = [Iccid::from_stored("1/stop?a b#")];
    gateway.answers(&[r#"{"status":0}"#]).client.read_many(Fact::RealName, &odd).await.unwrap();
    assert_eq!(gateway.last_line(), "GET /v1/cards/1%2Fstop%3Fa%20b%23/realname");
}

#[tokio::test]
async fn what_a_carrier_echoes_is_hidden_from_failures_and_recordings() {
    let echo = format!(
        "{SECRET} planted%2Fs3cret%23%2B%22%26 身份证{}号\n\u{1b}[2J card {ICCID} {}",
        IDENTITY_NUMBERS.join(","),
        "long ".repeat(100),
    );
    let bodies = [
        echo.clone(),
        serde_json::json!({
            "code": "-9", "message": echo, "status": "0000", "Code": "X", "Message": echo,
            "errorCode": "1", "errorMessage": echo, "used_bytes": echo,
            "data": { "resultCode": "1", "resultDesc": echo },
        })
        .to_string(),
    ];
    let all = ["gateway", "china-mobile", "china-unicom", "china-telecom", "aliyun", "cisco"];
    for connector in all {
        let carrier = Canned::start(connector).await;
        for status in [200, 400, 401, 404, 429, 500, 503] {
            for body in &bodies {
                carrier.answers(&[&format!("{status} {body}")]);
                let (outcome, exchanges) = record(carrier.client.read(Fact::Usage)).await;
                let message = outcome.unwrap_err().to_string();
                assert!(message.chars().count() < 300, "{connector}: {message}");
                assert!(!message.contains(char::is_control), "{connector}: {message}");
                let shown = format!("{message} {exchanges:?}");
                for secret in ["planted", "s3cret"].iter().chain(&IDENTITY_NUMBERS) {
                    assert!(!shown.contains(secret), "{connector} shows {secret}: {shown}");
                }
                assert!(exchanges[0].answer_body.contains(ICCID), "{connector}: {shown}");
            }
        }
    }
}

#[tokio::test]
async fn a_quoted_address_loses_its_query() {
    let gateway = Canned::start("gateway").await;
    gateway.answers(&["502 upstream https://carrier.example/token?password=other failed"]);
    assert_eq!(
        gateway.client.read(Fact::Usage).await.unwrap_err().to_string(),
        "the carrier is unavailable: HTTP 502 Bad Gateway: upstream https://carrier.example/token \
         failed"
    );
}

#[tokio::test]
async fn a_recording_shows_each_exchange_but_not_a_new_token() {
    let mobile = Canned::start("china-mobile").await;
    mobile.answers(&[
        r#"{"status":"0","result":[{"token":"fresh"}]}"#,
        &format!(r#"{{"status":"12021","message":"{TOKEN}"}}"#),
    ]);
    let (_, exchanges) = record(async {
        mobile.client.connector().sign_in(&mobile.client.call()).await.unwrap();
        mobile.client.read(Fact::Status).await
    })
    .await;
    let [sign_in, read] = &exchanges[..] else { panic!("{exchanges:?}") };
    assert!(sign_in.url.contains("/get/token?appid=[hidden]&password=[hidden]&"), "{sign_in:?}");
    assert!(!sign_in.answer_body.contains("fresh"), "{sign_in:?}");
    assert_eq!((read.method.as_str(), read.status), ("POST", Some(200)));
    assert!(read.request_body.contains(r#""token":"[hidden]""#), "{read:?}");
    assert_eq!(read.answer_body, r#"{"status":"12021","message":"[hidden]"}"#);
}
