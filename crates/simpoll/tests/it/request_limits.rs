//! Requests that are too large, too deep or too slow are refused, and the server carries on.

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

use crate::support::*;

/// Sends these bytes and no more, and reads until the server hangs up.
async fn send_and_stall(api: &Api, text: String) -> String {
    let mut stream = TcpStream::connect(api.url.trim_start_matches("http://")).await.unwrap();
    stream.write_all(text.as_bytes()).await.unwrap();
    let mut answer = String::new();
    stream.read_to_string(&mut answer).await.unwrap();
    answer
}

fn head(api: &Api, path: &str, length: u64) -> String {
    format!(
        "POST /api/v1{path} HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer {}\r\n\
         Content-Length: {length}\r\nConnection: close\r\n\r\n",
        api.token
    )
}

on_both!(requests_past_a_limit_are_refused_and_hold_up_no_other: embedded = Embedded);
async fn requests_past_a_limit_are_refused_and_hold_up_no_other(on: Deployment) {
    let app = App::start(on).await;
    let api = &app.api;
    let post = |path, body: String| send_and_stall(api, head(api, path, body.len() as u64) + &body);
    let others = async {
        let deep = format!(r#"{{"iccid": "{}", "tags": {}"#, iccid(2), "[".repeat(100_000));
        assert!(post("/cards", deep).await.starts_with("HTTP/1.1 4"));
        assert!(post("/cards", " ".repeat((2 << 20) + 1)).await.contains("at most 2 MiB"));
        let terabyte = head(api, "/cards/import", 1 << 40);
        assert!(send_and_stall(api, terabyte).await.contains("too_large"));
        assert_eq!(api.call("GET", "/cards?limit=1001", Value::Null).await.0, 422);
        api.add_card(1).await;
    };
    let (half_a_head, half_a_body, half_a_file, ()) = tokio::join!(
        send_and_stall(api, "GET /healthz HTTP/1.1\r\n".into()),
        send_and_stall(api, head(api, "/cards", 100) + "{"),
        send_and_stall(api, head(api, "/cards/import", 100) + &iccid(3) + "\n"),
        others,
    );
    assert!(!half_a_head.contains("200 OK"));
    assert!(half_a_body.contains("too_slow") && half_a_file.contains("too_slow"));
    assert_eq!(api.items("/cards").await.len(), 1);
}
