//! What the faults strike: workers, their servers and links, and the carriers.

use std::{
    fs,
    time::{Duration, Instant},
};

use chrono::Datelike;
use simpoll_sim::{Kind, Settings, Simulator};
use simpoll_testbed::{Postgres, Proxy, Redis, eventually, output};
use tokio::{process::Command, sync::Mutex};

use crate::support::{Api, Deployment, Installation, Process};

/// Slow answers keep every slot taken at little cost.
pub const LATENCY: Duration = Duration::from_millis(400);
pub const TIMEOUT: Duration = Duration::from_secs(5);
pub const MAX_CONCURRENCY: usize = 14;
/// Of the second account, in calls a second.
pub const MAX_RATE: u64 = 2;

pub struct Stage {
    pub workers: Vec<Worker>,
    pub servers: Option<Servers>,
    /// The carrier of the account `paced`.
    pub paced_carrier: Simulator,
    /// Calls that are made to hang: how many, and when the last will have timed out.
    pub hanging: parking_lot::Mutex<Vec<(usize, Instant)>>,
    /// When the carriers' peaks were last reset, and the second one's count of calls by then.
    pub watched_since: parking_lot::Mutex<(Instant, u64)>,
    installation: Installation,
}

pub struct Servers {
    pub database: Mutex<Postgres>,
    pub redis: Mutex<Redis>,
}

#[derive(Default)]
pub struct Worker {
    /// `None` from its end until the stage recovers.
    pub process: Mutex<Option<Process>>,
    pub links: Option<Links>,
    /// Outlives the process, as its entry in a load balancer would.
    api: parking_lot::Mutex<Option<Api>>,
}

pub struct Links {
    pub database: Proxy,
    pub redis: Proxy,
}

impl Stage {
    pub async fn start(on: Deployment) -> Self {
        // No cycle may turn during a run.
        let cycle_start_day = (chrono::Utc::now().day() + 14) % 28 + 1;
        let settings = Settings {
            latency: LATENCY,
            jitter: LATENCY / 4,
            change_delay: LATENCY,
            cycle_start_day: Some(cycle_start_day),
            ..Settings::default()
        };
        let paced_carrier = Simulator::start(Settings::default()).await;
        let mut installation = Installation::new(Deployment::Embedded).await.with_config(&format!(
            "timeout = '{TIMEOUT:?}'\nconfirm_every = '1s'\nmax_concurrency = {MAX_CONCURRENCY}
             cycle_start_day = {cycle_start_day}
             [accounts.paced]\nconnector = 'gateway'\nbase_url = '{}'\nmax_rate = {MAX_RATE}",
            paced_carrier.url()
        ));
        installation.carrier = Simulator::start(settings).await;
        installation.write_config();
        // A build during a long run must not change the program under test.
        let copy = [env!("CARGO_BIN_EXE_simpoll").as_ref(), installation.folder.path()];
        output(std::process::Command::new("cp").args(copy));

        let (mut workers, mut servers) = (vec![Worker::default()], None);
        if on == Deployment::Cluster {
            let (database, redis) = tokio::join!(Postgres::start(), Redis::start());
            workers.resize_with(3, Worker::default);
            for worker in &mut workers {
                let (database, redis) =
                    tokio::join!(Proxy::to(database.port()), Proxy::to(redis.port()));
                worker.links = Some(Links { database, redis });
            }
            servers = Some(Servers { database: database.into(), redis: redis.into() });
        }
        let (hanging, watched_since) = (Default::default(), (Instant::now(), 0).into());
        let stage = Self { workers, servers, paced_carrier, hanging, watched_since, installation };
        stage.start_workers().await;
        stage
    }

    pub fn carrier(&self) -> &Simulator {
        &self.installation.carrier
    }

    /// The API of any worker, which may be dead or frozen.
    pub fn api(&self) -> Api {
        let worker = &self.workers[fastrand::usize(..self.workers.len())];
        worker.api.lock().clone().expect("every worker has been started")
    }

    /// Replaces the workers that have ended. Waits until all are ready, and the carrier has
    /// answered a check that was not under way before.
    pub async fn recover(&self) {
        let record = self.carrier().record();
        let goal =
            record.cards_answered(Kind::RealName) + record.in_flight_of(Kind::RealName) as u64;
        self.start_workers().await;
        for worker in &self.workers {
            let process = worker.process.lock().await;
            let is_ready = async || process.as_ref()?.is_ready().await.then_some(());
            eventually("a worker to be ready", &is_ready).await;
        }
        self.carrier().wait_until(|record| record.cards_answered(Kind::RealName) > goal).await;
    }

    /// The lines in any worker's log that tell of a panic.
    pub fn panics(&self) -> Vec<String> {
        let files = fs::read_dir(&self.installation.folder).unwrap();
        let logs = files.map(|file| file.unwrap().path());
        let logs = logs.filter(|path| path.extension().is_some_and(|ending| ending == "log"));
        let text: String = logs.map(|path| fs::read_to_string(path).unwrap()).collect();
        text.lines().filter(|line| line.contains("panicked")).map(String::from).collect()
    }

    async fn start_workers(&self) {
        for worker in &self.workers {
            let mut process = worker.process.lock().await;
            if process.is_none() {
                let started = Process::spawn(&self.installation, self.command(worker)).await;
                *worker.api.lock() = Some(started.api.clone());
                *process = Some(started);
            }
        }
    }

    /// With SIGXFSZ ignored, a limit on file size fails writes as a full disk does.
    fn command(&self, worker: &Worker) -> Command {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", "trap '' XFSZ; exec ./simpoll serve"]);
        command.current_dir(&self.installation.folder).env_clear().kill_on_drop(true);
        command.env("RUST_LOG", "info,simpoll::check=off");
        if let Some(Links { database, redis }) = &worker.links {
            let (database, redis) = (database.port(), redis.port());
            command
                .env("SIMPOLL_DATABASE_URL", format!("postgres://postgres@127.0.0.1:{database}"));
            command.env("SIMPOLL_REDIS_URL", format!("redis://127.0.0.1:{redis}"));
        }
        command
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.installation.folder.disable_cleanup(true);
            eprintln!("The workers' logs are in {}", self.installation.folder.path().display());
        }
    }
}
