//! Requests that are too large, too deep or too slow are refused, and the server carries on.

use std::io::Cursor;

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};
use zip::{ZipWriter, write::SimpleFileOptions};

use crate::support::*;

const MEMORY_CAP: usize = 256 << 20;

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

/// A server whose allocations fail beyond the cap, which ends it.
async fn start_capped(installation: &Installation) -> Process {
    installation.write_config();
    let mut command = installation.serve_under(&format!("-d {}", MEMORY_CAP >> 10));
    // Each thread's stack counts against the cap, so their number must not follow the machine.
    command.env("TOKIO_WORKER_THREADS", "2");
    Process::spawn(installation, command).await
}

/// A workbook that unpacks to a thousand times its size.
fn bomb() -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (part, mebibytes) in [("xl/workbook.xml", 0), ("xl/worksheets/sheet1.xml", 64)] {
        archive.start_file(part, SimpleFileOptions::default()).unwrap();
        (0..mebibytes)
            .for_each(|_| std::io::Write::write_all(&mut archive, &[b' '; 1 << 20]).unwrap());
    }
    archive.finish().unwrap().into_inner()
}

on_both!(files_past_a_limit_are_refused_within_a_memory_cap);
async fn files_past_a_limit_are_refused_within_a_memory_cap(on: Deployment) {
    let installation = Installation::new(on).await;
    let server = start_capped(&installation).await;
    let first_row = format!("iccid,note\n{},", iccid(1));
    let files: [(&dyn Fn() -> Vec<u8>, &str); 4] = [
        (&|| (first_row.clone() + &"x".repeat(9 << 10)).into(), "8192"),
        (&|| (first_row.clone() + &"x".repeat(MEMORY_CAP + 1)).into(), "too long"),
        (&|| (first_row.clone() + &"\nx".repeat(19_999_999)).into(), "20000000 lines"),
        (&bomb, "when unpacked"),
    ];
    for (file, cause) in files {
        let answer = server.api.request("POST", "/cards/import").body(file()).send().await;
        let answer = answer.unwrap().text().await.unwrap();
        assert!(answer.contains(cause), "{cause}: {answer}");
    }
    assert_eq!(server.api.items("/cards").await.len(), 0);
    assert!(server.end("TERM").await.success());
}

on_both!(requests_past_a_limit_are_refused_within_a_memory_cap_and_hold_up_no_other);
async fn requests_past_a_limit_are_refused_within_a_memory_cap_and_hold_up_no_other(
    on: Deployment,
) {
    let installation = Installation::new(on).await;
    let server = start_capped(&installation).await;
    let api = &server.api;
    let post = |path, body: String| send_and_stall(api, head(api, path, body.len() as u64) + &body);
    let others = async {
        let deep = format!(r#"{{"iccid": "{}", "tags": {}"#, iccid(2), "[".repeat(100_000));
        assert!(post("/cards", deep).await.starts_with("HTTP/1.1 4"));
        assert!(post("/cards", " ".repeat((2 << 20) + 1)).await.contains("at most 2 MiB"));
        let terabyte = head(api, "/cards/import", 1 << 40);
        assert!(send_and_stall(api, terabyte).await.contains("too_large"));
        assert_eq!(api.call("GET", "/cards?limit=1001", Value::Null).await.0, 422);
        let list = json!({ "task_type": "realname", "iccids": vec![iccid(1); 50_001] });
        assert!(post("/triggers", list.to_string()).await.contains("50000"));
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
