//! A server inside the test's process, so that its clock can be moved and its log read.

use std::{ops::Deref, sync::Arc, time::Duration};

use simpoll::{Config, ProcessRole, Wiring};
use simpoll_coord::Coordinator;
use simpoll_core::Time;
use simpoll_engine::Settings;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use super::{Api, Deployment, Installation, installation::ADMIN_TOKEN, logs::Logs};

/// Dereferences to its [`Installation`].
pub struct App {
    pub api: Api,
    pub logs: Logs,
    pub coordinator: Arc<dyn Coordinator>,
    installation: Installation,
    shutdown: CancellationToken,
    running: JoinHandle<()>,
}

impl App {
    pub async fn start(on: Deployment) -> Self {
        Self::start_in(Installation::new(on).await).await
    }

    pub async fn start_in(installation: Installation) -> Self {
        Self::start_altered(installation, |_| {}).await
    }

    /// `alter` may replace a connector or the coordinator, or move the clock before the start.
    pub async fn start_altered(
        installation: Installation,
        alter: impl FnOnce(&mut Settings),
    ) -> Self {
        let config = Config::load(Some(&installation.write_config())).unwrap();
        let mut wiring = Wiring::connect(&config, ProcessRole::All).await.unwrap();
        alter(&mut wiring.settings);
        let coordinator = wiring.settings.coordinator.clone();
        let service = wiring.start().await.unwrap();
        let api = Api::new(format!("http://{}", service.address.unwrap()), ADMIN_TOKEN);
        let shutdown = CancellationToken::new();
        let running = tokio::spawn(service.run(shutdown.clone()));
        Self { api, logs: Logs::of_this_test(), coordinator, installation, shutdown, running }
    }

    /// Shuts down as on SIGTERM.
    pub async fn stop(self) -> Installation {
        self.shutdown.cancel();
        self.running.await.unwrap();
        self.installation
    }

    pub fn now(&self) -> Time {
        self.coordinator.clock().now()
    }

    /// Moves the server's clock and the carrier's. The server notices within a second.
    pub fn advance(&self, by: Duration) {
        self.carrier.advance(by);
        self.coordinator.clock().advance(by);
    }
}

impl Deref for App {
    type Target = Installation;

    fn deref(&self) -> &Installation {
        &self.installation
    }
}
