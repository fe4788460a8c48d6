use axum::http::StatusCode;
use tokio::net::{TcpListener, TcpSocket};

use crate::{receiver::*, *};

fn webhook(url: &str) -> Channel {
    channel(json!({ "kind": "webhook", "url": url, "secret": WEBHOOK_SECRET }))
}

fn check_signature(request: &Request) -> StatusCode {
    let (id, time) = (request.header("webhook-id"), request.header("webhook-timestamp"));
    let signature = request.header("webhook-signature").strip_prefix("v1,").unwrap();
    let signed = format!("{id}.{time}.{}", request.body);
    let is_ours = verifies("simpoll-example-key-0001", &signed, signature);
    if is_ours { StatusCode::NO_CONTENT } else { StatusCode::UNAUTHORIZED }
}

#[tokio::test]
async fn a_delivery_is_signed_as_standard_webhooks() {
    let receiver = Receiver::start(check_signature).await;
    send(&webhook(&receiver.url), &message()).await.unwrap();
    let signature = "v1,6jcnkG4q9HrnksWmZDHDko41ZpvPvsBqZyWnU9seoME=";
    assert_eq!(receiver.requests()[0].header("webhook-signature"), signature);

    let secret = format!("whsec_{}", "A".repeat(32));
    let other = channel(json!({ "kind": "webhook", "url": receiver.url, "secret": secret }));
    assert!(send(&other, &message()).await.unwrap_err().message.contains("401"));
}

#[tokio::test]
async fn every_refusal_but_gone_is_retried_when_the_receiver_asks() {
    let cases = [
        (500, "", retry_after(0)),
        (404, "", retry_after(0)),
        (429, "", retry_after(5)),
        (429, "90", retry_after(90)),
        (503, "Fri, 15 Jan 2027 08:02:00 GMT", retry_after(120)),
        (503, "99999999999", retry_after(86_400)),
        (410, "", Remedy::DisableChannel),
    ];
    for (status, wait, expected) in cases {
        let status = StatusCode::from_u16(status).unwrap();
        let receiver = Receiver::start(move |_| (status, [("retry-after", wait)])).await;
        assert_eq!(remedy(&webhook(&receiver.url)).await, expected, "{status} {wait}");
    }
}

#[tokio::test]
async fn a_redirect_is_not_followed() {
    let receiver = Receiver::start(|_| axum::response::Redirect::temporary("/elsewhere")).await;
    let failure = send(&webhook(&receiver.url), &message()).await.unwrap_err();
    assert!(failure.message.contains("redirects are not followed"));
    assert_eq!(receiver.requests().len(), 1);
}

#[tokio::test]
async fn an_oversized_body_is_dropped_unsent() {
    let receiver = Receiver::start(check_signature).await;
    let huge = Message { data: "x".repeat(1 << 20).into(), ..message() };
    let failure = send(&webhook(&receiver.url), &huge).await.unwrap_err();
    assert_eq!((failure.remedy, receiver.requests().len()), (Remedy::DropMessage, 0));
}

#[tokio::test]
async fn a_receiver_that_is_down_is_retried_and_its_url_is_not_told() {
    let not_listening = TcpSocket::new_v4().unwrap();
    not_listening.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let url = format!("http://{}/hook?k=v", not_listening.local_addr().unwrap());
    let failure = send(&webhook(&url), &message()).await.unwrap_err();
    assert_eq!(failure.remedy, retry_after(0));
    assert!(failure.message.contains("refused") && !failure.message.contains("hook"), "{failure}");
}

#[tokio::test]
async fn a_receiver_that_hangs_times_out() {
    let silent = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let channel = webhook(&format!("http://{}/", silent.local_addr().unwrap()));
    let notifier = Notifier::new(Duration::from_millis(20)).unwrap();
    let failure = notifier.send(&channel, &message(), now()).await.unwrap_err();
    assert_eq!(
        failure,
        Failure { remedy: retry_after(0), message: "no answer within 20ms".into() }
    );
}
