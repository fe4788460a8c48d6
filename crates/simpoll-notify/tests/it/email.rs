use base64::{Engine, prelude::BASE64_STANDARD};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    net::TcpListener,
    task::JoinHandle,
};

use crate::*;

/// Serves one SMTP session, answers the message with `verdict`, and returns the lines that it got.
async fn mail_server(verdict: &'static str) -> (Value, JoinHandle<Vec<String>>) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let settings = json!({
        "kind": "email",
        "host": "127.0.0.1",
        "port": listener.local_addr().unwrap().port(),
        "tls": "none",
        "username": "ops",
        "password": "letmein-please",
        "from": "simpoll <simpoll@example.com>",
        "to": ["gone@example.com", "ops@example.com"],
    });
    let login = format!("AUTH PLAIN {}", BASE64_STANDARD.encode("\0ops\0letmein-please"));
    let session = tokio::spawn(async move {
        let (reader, mut writer) = listener.accept().await.unwrap().0.into_split();
        let mut lines = BufReader::new(reader).lines();
        let (mut heard, mut in_message) = (Vec::new(), false);
        writer.write_all(b"220 ready\r\n").await.unwrap();
        while let Ok(Some(line)) = lines.next_line().await {
            heard.push(line.clone());
            let reply = match line.as_str() {
                "." => verdict,
                _ if in_message => continue,
                "DATA" => "354 go on",
                "RCPT TO:<gone@example.com>" => "550 no such user",
                line if line == login => "235 welcome",
                line if line.starts_with("AUTH") => "535 wrong password",
                line if line.starts_with("EHLO") => "250-hello\r\n250 AUTH PLAIN",
                _ => "250 ok",
            };
            in_message = line == "DATA";
            if writer.write_all(format!("{reply}\r\n").as_bytes()).await.is_err() {
                break;
            }
        }
        heard
    });
    (settings, session)
}

#[tokio::test]
async fn an_email_is_plain_text_and_users_text_adds_no_header() {
    let (settings, session) = mail_server("250 queued").await;
    let title = "Stopped\r\nBcc: x@example.com".into();
    let message = Message { title, lines: vec!["a\r\n.\r\nb".into()], ..message() };
    send(&channel(settings), &message).await.unwrap();

    let heard = session.await.unwrap();
    let expected = [
        "RCPT TO:<ops@example.com>",
        "Message-ID: <msg_0001@example.com>",
        "Date: Fri, 15 Jan 2027 08:00:00 +0000",
        "Subject: [simpoll] Stopped  Bcc: x@example.com",
        "Content-Type: text/plain; charset=utf-8",
        "a  .  b",
    ];
    for line in expected {
        assert!(heard.contains(&line.into()), "{line} is not in {heard:#?}");
    }
    assert!(!heard.iter().any(|line| line.starts_with("Bcc")));
}

#[tokio::test]
async fn a_passing_refusal_is_retried_and_a_lasting_one_is_not() {
    for (verdict, expected) in [("451 later", retry_after(0)), ("554 spam", Remedy::DropMessage)] {
        let (settings, _session) = mail_server(verdict).await;
        assert_eq!(remedy(&channel(settings)).await, expected, "{verdict}");
    }
}

#[tokio::test]
async fn a_wrong_password_or_recipient_is_a_fault_of_the_settings() {
    for (key, value) in [("password", json!("guess")), ("to", json!(["gone@example.com"]))] {
        let (mut settings, _session) = mail_server("250 queued").await;
        settings[key] = value;
        assert_eq!(remedy(&channel(settings)).await, Remedy::FixChannel, "{key}");
    }
}

#[tokio::test]
async fn no_password_is_sent_to_a_server_that_does_not_offer_starttls() {
    let (mut settings, session) = mail_server("250 queued").await;
    settings["tls"] = "starttls".into();
    assert_eq!(remedy(&channel(settings)).await, Remedy::FixChannel);
    assert!(!session.await.unwrap().iter().any(|line| line.starts_with("AUTH")));
}
