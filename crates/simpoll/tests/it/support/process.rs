//! The built binary, as a child process.

use std::{fs, path::PathBuf, process::ExitStatus};

use serde_json::Value;
use simpoll_testbed::eventually;
use tokio::process::{Child, Command};

use super::{Api, Installation, installation::ADMIN_TOKEN};

const BINARY: &str = env!("CARGO_BIN_EXE_simpoll");

/// A running `simpoll serve`. It is killed when dropped.
pub struct Process {
    pub api: Api,
    child: Child,
    log_file: PathBuf,
}

impl Installation {
    /// `simpoll` with these arguments, in the installation's folder and a bare environment.
    pub fn command(&self, arguments: &[&str]) -> Command {
        self.bare_command(BINARY, arguments)
    }

    /// `simpoll serve` from a shell that has called `ulimit` with these options.
    pub fn serve_under(&self, ulimit: &str) -> Command {
        self.bare_command(
            "bash",
            &["-c", &format!(r#"ulimit {ulimit} && exec "$0" serve"#), BINARY],
        )
    }

    fn bare_command(&self, program: &str, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(arguments).current_dir(self.folder.path()).env_clear().kill_on_drop(true);
        command
    }
}

impl Process {
    pub async fn start(installation: &Installation, role: &str) -> Self {
        if !installation.folder.path().join("simpoll.toml").exists() {
            installation.write_config();
        }
        Self::spawn(installation, installation.command(&["serve", "--role", role])).await
    }

    /// Takes a command that becomes `simpoll serve`, for a test that has more to set.
    pub async fn spawn(installation: &Installation, mut command: Command) -> Self {
        let log_file = installation.folder.path().join(format!("{}.log", fastrand::u64(..)));
        let child = command.stderr(fs::File::create(&log_file).unwrap()).spawn().unwrap();
        let address = eventually("the server to start", || async {
            let log = fs::read_to_string(&log_file).unwrap();
            assert!(!log.lines().any(|line| line.starts_with("error")), "{log}");
            let mut lines = log.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
            lines.find_map(|line| line["address"].as_str().map(String::from))
        })
        .await;
        Self { api: Api::new(format!("http://{address}"), ADMIN_TOKEN), child, log_file }
    }

    pub fn id(&self) -> u32 {
        self.child.id().unwrap()
    }

    /// Whether `/readyz` says so.
    pub async fn is_ready(&self) -> bool {
        let probe = self.api.http.get(format!("{}/readyz", self.api.url));
        probe.send().await.unwrap().status() == 200
    }

    pub fn log(&self) -> String {
        fs::read_to_string(&self.log_file).unwrap()
    }

    /// Sends a signal by its name, such as `STOP`.
    pub async fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().await.unwrap().success());
    }

    /// Sends a signal that ends it, such as `TERM` or `KILL`, and waits.
    pub async fn end(mut self, signal: &str) -> ExitStatus {
        self.signal(signal).await;
        self.child.wait().await.unwrap()
    }
}
