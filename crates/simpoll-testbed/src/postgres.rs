//! A whole PostgreSQL server for one test, which may crash it or lock it down.

use std::{
    env,
    fs::{self, File},
    os::unix::{
        fs::{MetadataExt, PermissionsExt, chown},
        process::CommandExt,
    },
    path::{Path, PathBuf},
    process::Command,
};

use tempfile::TempDir;
use tokio::process::Child;

use crate::{Certificate, eventually, free_port, output};

/// A child process, stopped with this value. The programs are those in `SIMPOLL_TEST_POSTGRES_BIN`,
/// or else where `pg_config` says. Its user and its database are both `postgres`.
pub struct Postgres {
    process: Option<Child>,
    port: u16,
    programs: PathBuf,
    /// User and group to run as, since PostgreSQL refuses to be root.
    account: Option<(u32, u32)>,
    directory: TempDir,
}

/// Writes that the kernel has taken survive a crash of the server, so there is no need to sync.
const SETTINGS: &str = "listen_addresses = '127.0.0.1'\nunix_socket_directories = ''
fsync = off\nshared_buffers = 16MB\n";

impl Postgres {
    pub async fn start() -> Self {
        let mut server = Self::create(&["--auth=trust"], "");
        server.restart().await;
        server
    }

    /// A server that takes only TLS connections with this password.
    pub async fn start_secured(certificate: &Certificate, password: &str) -> Self {
        let mut server = Self::create(&["--pwfile=password"], password);
        server.write("data/server.crt", fs::read(certificate.file()).expect("no certificate"));
        server.write("data/server.key", fs::read(certificate.key_file()).expect("no key"));
        server.write("data/pg_hba.conf", "hostssl all all 127.0.0.1/32 scram-sha-256\n");
        server.write("data/postgresql.auto.conf", "ssl = on\n");
        server.restart().await;
        server
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    /// Ends the server with no checkpoint, so that its next start has to recover.
    pub async fn crash(&mut self) {
        if let Some(mut process) = self.process.take() {
            output(&mut self.stop_command());
            process.wait().await.expect("cannot wait for PostgreSQL to end");
        }
    }

    /// Starts the server on the same port, crashing it first if it runs.
    pub async fn restart(&mut self) {
        self.crash().await;
        let log_file = self.directory.path().join("log");
        let mut command = self.command("postgres");
        command.args(["-D", "data", "-p", &self.port.to_string()]);
        command.stderr(File::create(&log_file).expect("cannot write PostgreSQL's log"));
        let process = tokio::process::Command::from(command).spawn();
        self.process = Some(process.expect("cannot run postgres"));
        eventually("PostgreSQL to start", || async {
            let log = fs::read_to_string(&log_file).expect("cannot read PostgreSQL's log");
            assert!(!log.contains("system is shut down"), "PostgreSQL did not start:\n{log}");
            log.contains("ready to accept connections").then_some(())
        })
        .await;
    }

    fn create(arguments: &[&str], password: &str) -> Self {
        let programs = env::var("SIMPOLL_TEST_POSTGRES_BIN")
            .unwrap_or_else(|_| output(Command::new("pg_config").arg("--bindir")));
        let directory = TempDir::new().expect("cannot make a directory for PostgreSQL");
        let is_root = directory.path().metadata().is_ok_and(|made| made.uid() == 0);
        let id = |flag| output(Command::new("id").args([flag, "postgres"])).parse().expect("no id");
        let account = is_root.then(|| (id("-u"), id("-g")));
        let server = Self {
            process: None,
            port: free_port(),
            programs: programs.into(),
            account,
            directory,
        };
        server.hand_over(server.directory.path());
        server.write("password", password);
        let usual = ["-D", "data", "-U", "postgres", "-E", "UTF8", "--no-sync"];
        output(server.command("initdb").args(usual).args(arguments));
        server.write("data/postgresql.conf", SETTINGS);
        server
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.directory.path().join(name);
        fs::write(&path, contents).expect("cannot configure PostgreSQL");
        fs::set_permissions(&path, PermissionsExt::from_mode(0o600)).expect("cannot set a mode");
        self.hand_over(&path);
    }

    fn hand_over(&self, path: &Path) {
        let (user, group) = self.account.unzip();
        chown(path, user, group).expect("cannot give a file to the user postgres");
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(self.programs.join(program));
        command.current_dir(self.directory.path()).env("LC_ALL", "C");
        if let Some((user, group)) = self.account {
            command.uid(user).gid(group);
        }
        command
    }

    fn stop_command(&self) -> Command {
        let mut command = self.command("pg_ctl");
        command.args(["stop", "-D", "data", "--mode=immediate", "--no-wait", "--silent"]);
        command
    }
}

/// Killing it outright would leave its shared memory behind.
impl Drop for Postgres {
    fn drop(&mut self) {
        self.stop_command().output().ok();
    }
}
