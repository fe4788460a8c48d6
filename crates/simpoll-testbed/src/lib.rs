//! Throwaway servers for the tests of simpoll.
//!
//! Everything listens on loopback, and panics rather than return an error.

mod certificate;
mod database;
mod postgres;
mod proxy;
mod redis;

use std::{
    net::{Ipv4Addr, TcpListener},
    process::Command,
    time::Duration,
};

use tokio::time::{sleep, timeout};

pub use certificate::Certificate;
pub use database::Database;
pub use postgres::Postgres;
pub use proxy::Proxy;
pub use redis::Redis;

/// Only a failing test waits this long, so it can allow for a heavily loaded machine.
const PATIENCE: Duration = Duration::from_secs(90);

/// Asks `probe` until it has an answer, and fails the test if it never has.
pub async fn eventually<T, F>(what: &str, mut probe: impl FnMut() -> F) -> T
where
    F: Future<Output = Option<T>>,
{
    let answer = async {
        let mut pause = Duration::from_millis(2);
        loop {
            if let Some(answer) = probe().await {
                return answer;
            }
            sleep(pause).await;
            pause = (pause * 2).min(Duration::from_millis(50));
        }
    };
    timeout(PATIENCE, answer).await.unwrap_or_else(|_| panic!("gave up waiting for: {what}"))
}

/// A loopback port that was free a moment ago.
///
/// It lies below the range of outgoing connections, so that none of them takes it while its
/// server is starting or restarting.
pub fn free_port() -> u16 {
    std::iter::repeat_with(|| fastrand::u16(10_000..32_000))
        .take(1000)
        .find(|&port| TcpListener::bind((Ipv4Addr::LOCALHOST, port)).is_ok())
        .expect("no loopback port is free")
}

/// Runs a program that has to succeed, and answers with what it printed.
pub fn output(command: &mut Command) -> String {
    let ended = command
        .output()
        .unwrap_or_else(|error| panic!("cannot run {command:?} ({error}): run scripts/test"));
    assert!(ended.status.success(), "{command:?}: {}", String::from_utf8_lossy(&ended.stderr));
    String::from_utf8_lossy(&ended.stdout).trim().into()
}
