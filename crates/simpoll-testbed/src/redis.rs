//! A Redis server for one test.

use std::{env, fs, net::Ipv4Addr, path::Path, process::Stdio};

use tempfile::TempDir;
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::TcpStream,
    process::{Child, Command},
    time::timeout,
};

use crate::{PATIENCE, eventually, free_port};

/// A child process, killed with this value. `SIMPOLL_TEST_REDIS_SERVER` names another program
/// than `redis-server`, such as Valkey's.
///
/// It saves nothing by itself. After a `SAVE` command, a restart comes back with that old data.
pub struct Redis {
    process: Child,
    port: u16,
    arguments: Vec<String>,
    directory: TempDir,
}

impl Redis {
    pub async fn start() -> Self {
        Self::start_with(&[]).await
    }

    /// Takes more arguments for the server, such as `["--requirepass", "secret"]`.
    pub async fn start_with(arguments: &[&str]) -> Self {
        Self::start_configured("", arguments).await
    }

    /// A Sentinel that watches `master` under `name`, and fails over on its own word.
    pub async fn start_sentinel(name: &str, master: &Redis) -> Self {
        let config = format!(
            "sentinel monitor {name} 127.0.0.1 {} 1\nsentinel failover-timeout {name} 5000\n",
            master.port
        );
        Self::start_configured(&config, &["--sentinel"]).await
    }

    /// A replica that has caught up with `master`.
    pub async fn start_replica(master: &Redis) -> Self {
        master.command("CONFIG SET repl-diskless-sync-delay 0").await;
        let replica = Self::start().await;
        replica.command(&format!("REPLICAOF 127.0.0.1 {}", master.port)).await;
        let caught_up = async || replica.command("ROLE").await.contains("connected").then_some(());
        eventually("the replica to catch up", &caught_up).await;
        replica
    }

    /// Sends a command, such as `SAVE`, and answers with the raw reply.
    pub async fn command(&self, command: &str) -> String {
        let exchange = async {
            let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, self.port)).await?;
            stream.write_all(format!("{command}\r\n").as_bytes()).await?;
            stream.shutdown().await?;
            let mut reply = String::new();
            stream.read_to_string(&mut reply).await.map(|_| reply)
        };
        exchange.await.unwrap_or_else(|error| panic!("cannot send {command}: {error}"))
    }

    pub fn url(&self) -> String {
        format!("redis://127.0.0.1:{}", self.port)
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    /// Kills the server, as a crash would.
    pub async fn stop(&mut self) {
        self.process.start_kill().ok();
        self.process.wait().await.expect("cannot wait for Redis to end");
    }

    /// Starts the server again on the same port, stopping it first if it runs.
    pub async fn restart(&mut self) {
        self.stop().await;
        self.process = launch(self.directory.path(), self.port, &self.arguments)
            .await
            .unwrap_or_else(|log| panic!("Redis did not restart:\n{log}"));
    }

    async fn start_configured(config: &str, arguments: &[&str]) -> Self {
        let arguments: Vec<String> = arguments.iter().map(ToString::to_string).collect();
        let directory = TempDir::new().expect("cannot make a directory for Redis");
        fs::write(directory.path().join(CONFIG_FILE), config).expect("cannot configure Redis");
        loop {
            let port = free_port();
            match launch(directory.path(), port, &arguments).await {
                Ok(process) => return Self { process, port, arguments, directory },
                Err(log) if log.contains("Address already in use") => {}
                Err(log) => panic!("Redis did not start:\n{log}"),
            }
        }
    }
}

const CONFIG_FILE: &str = "redis.conf";

/// Reads the log to learn of readiness, since an open port may be another test's server.
/// A server that ends instead leaves its log as the error.
async fn launch(directory: &Path, port: u16, arguments: &[String]) -> Result<Child, String> {
    let program = env::var("SIMPOLL_TEST_REDIS_SERVER").unwrap_or_else(|_| "redis-server".into());
    let mut process = Command::new(&program)
        .current_dir(directory)
        .arg(directory.join(CONFIG_FILE))
        .args(["--bind", "127.0.0.1", "--port", &port.to_string(), "--save", ""])
        .args(arguments)
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .unwrap_or_else(|error| panic!("cannot run {program} ({error}): run scripts/test"));

    let mut lines = BufReader::new(process.stdout.take().expect("stdout is piped")).lines();
    let mut log = String::new();
    while let Ok(Ok(Some(line))) = timeout(PATIENCE, lines.next_line()).await {
        if line.contains("Ready to accept connections") || line.contains("+monitor master") {
            // Redis ignores a closed log, where a full pipe would block it.
            return Ok(process);
        }
        log += &line;
        log.push('\n');
    }
    Err(log)
}
