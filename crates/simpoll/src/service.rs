//! Putting a server together from its config.

use std::{
    fs::{File, OpenOptions},
    io::{IsTerminal, Write, stderr},
    net::SocketAddr,
    os::unix::fs::OpenOptionsExt,
    sync::Arc,
};

use anyhow::{Context, Result, bail};
use simpoll_core::Role;
use simpoll_engine::{Engine, Error, Settings};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tracing::{info, warn};

use crate::Config;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum ProcessRole {
    /// Serve the API and poll.
    All,
    /// Only serve the API.
    Api,
    /// Only poll, and answer health probes and Prometheus.
    Worker,
}

/// The parts of a server, connected and not yet started.
pub struct Wiring {
    pub settings: Settings,
    role: ProcessRole,
    listener: Option<TcpListener>,
    data_lock: Option<File>,
}

pub struct Service {
    pub engine: Arc<Engine>,
    /// `None` for a worker whose port was taken.
    pub address: Option<SocketAddr>,
    role: ProcessRole,
    listener: Option<TcpListener>,
    _data_lock: Option<File>,
}

impl Wiring {
    pub async fn connect(config: &Config, role: ProcessRole) -> Result<Self> {
        if role != ProcessRole::All && !config.is_cluster() {
            bail!("--role needs a cluster; set `database_url` and `redis_url`, or leave it out");
        }
        let data_lock = if config.is_cluster() { None } else { Some(config.lock_data_dir()?) };
        let listener = match (config.bind().await, role) {
            // Workers on one machine often share a config file, and need no port to work.
            (Err(error), ProcessRole::Worker) => {
                warn!(error = format!("{error:#}"), "this worker answers no health probes");
                None
            }
            (listener, _) => Some(listener?),
        };
        let process_name = format!("{}-{:08x}", std::process::id(), fastrand::u32(..));
        let settings = Settings {
            store: config.open_store().await?,
            coordinator: config.open_coordinator(&process_name).await?,
            accounts: config.accounts()?,
            process_name,
            polls: role != ProcessRole::Api,
            alone: !config.is_cluster(),
            admin_token: config.admin_token.clone(),
        };
        Ok(Self { settings, role, listener, data_lock })
    }

    pub async fn start(self) -> Result<Service> {
        let Self { settings, role, listener, data_lock } = self;
        if settings.accounts.is_empty() {
            warn!("no account is configured, so no card can be polled; see `simpoll init`");
        }
        let address = listener.as_ref().map(TcpListener::local_addr).transpose()?;
        let engine = Engine::start(settings).await?;
        Ok(Service { engine, address, role, listener, _data_lock: data_lock })
    }
}

impl Service {
    /// Ends after `shutdown`, once requests and calls have ended and their results are written.
    pub async fn run(self, shutdown: CancellationToken) {
        info!(address = self.address.map(tracing::field::display), role = ?self.role, "started");
        let router = match self.role {
            ProcessRole::Worker => simpoll_api::health_router(self.engine.clone()),
            _ => simpoll_api::router(self.engine.clone()),
        };
        let polling = tokio::spawn(self.engine.run(shutdown.clone()));
        let serving = async {
            if let Some(listener) = self.listener {
                simpoll_api::serve(listener, router, shutdown).await;
            }
        };
        // A server that has stopped polling must not stay up and look healthy.
        tokio::join!(serving, async { polling.await.expect("polling never fails") });
        info!("stopped");
    }

    /// Makes the first token, unless there is one. It never goes to the log.
    pub async fn ensure_admin_token(&self, config: &Config) -> Result<()> {
        let tokens = self.engine.tokens("simpoll");
        if config.admin_token.is_some() || !tokens.list().await?.is_empty() {
            return Ok(());
        }
        let token = match tokens.create("admin", Role::Admin).await {
            // Another process that started with this one has made it.
            Err(Error::Conflict { .. }) => return Ok(()),
            issued => issued?.token,
        };
        if stderr().is_terminal() {
            eprintln!("\nYour admin token, shown this once:\n\n    {token}\n");
            return Ok(());
        }
        let file = config.data_file("admin-token")?;
        let mut options = OpenOptions::new();
        options.write(true).create(true).truncate(true).mode(0o600);
        options.open(&file).and_then(|mut file| writeln!(file, "{token}")).with_context(|| {
            format!("cannot write {}; make a token with `simpoll token create`", file.display())
        })?;
        info!(file = %file.display(), "an admin token was made");
        Ok(())
    }
}
