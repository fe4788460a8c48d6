//! Opening what a config names, with errors that say which key to fix.

use std::{
    fs::{self, File},
    os::unix::fs::DirBuilderExt,
    path::PathBuf,
    sync::Arc,
};

use anyhow::{Context, Result, anyhow, ensure};
use secrecy::ExposeSecret;
use simpoll_coord::{Clock, Coordinator, MemoryCoordinator, RedisCoordinator, RedisSettings};
use simpoll_store::Store;
use tokio::net::TcpListener;

use crate::Config;

const SQLITE_FILE: &str = "simpoll.db";

impl Config {
    pub(crate) async fn open_store(&self) -> Result<Store> {
        let Some(url) = &self.database_url else {
            let file = self.data_file(SQLITE_FILE)?;
            let store = Store::sqlite(&file).await;
            return store.with_context(|| format!("cannot open {}", file.display()));
        };
        let store = Store::postgres(url.expose_secret(), self.database_schema.as_deref()).await;
        store.map_err(|error| anyhow!("cannot use PostgreSQL: {error}. Check `database_url`"))
    }

    /// The file of an embedded installation that exists.
    pub(crate) fn embedded_database(&self) -> Result<PathBuf> {
        ensure!(!self.is_cluster(), "this installation is in PostgreSQL; copy it with pg_dump");
        let file = self.data_dir.join(SQLITE_FILE);
        ensure!(file.exists(), "there is no database at {}; check --config", file.display());
        Ok(file)
    }

    pub(crate) async fn open_coordinator(&self, worker: &str) -> Result<Arc<dyn Coordinator>> {
        let Some(url) = &self.redis_url else {
            return Ok(Arc::new(MemoryCoordinator::new(Clock::default())));
        };
        let settings = RedisSettings {
            url: url.expose_secret().into(),
            prefix: self.redis_prefix.clone(),
            worker: worker.into(),
        };
        let advise = |error| anyhow!("cannot use {error}. Check `redis_url`");
        let coordinator = RedisCoordinator::new(settings, Clock::default()).map_err(advise)?;
        coordinator.ping().await.map_err(advise)?;
        Ok(Arc::new(coordinator))
    }

    /// Queues live in the process, so a second server would poll every card again.
    pub(crate) fn lock_data_dir(&self) -> Result<File> {
        let path = self.data_file("lock")?;
        let file =
            File::create(&path).with_context(|| format!("cannot write {}", path.display()))?;
        file.try_lock().map_err(|_| {
            let folder = self.data_dir.display();
            anyhow!("another simpoll is already using {folder}; stop it, or set another `data_dir`")
        })?;
        Ok(file)
    }

    /// Creates `data_dir`, for its owner alone, if need be.
    pub(crate) fn data_file(&self, name: &str) -> Result<PathBuf> {
        let created = fs::DirBuilder::new().recursive(true).mode(0o700).create(&self.data_dir);
        created.with_context(|| {
            format!("cannot create {}; check `data_dir`", self.data_dir.display())
        })?;
        Ok(self.data_dir.join(name))
    }

    pub(crate) async fn bind(&self) -> Result<TcpListener> {
        TcpListener::bind(&self.listen).await.map_err(|error| {
            anyhow!("cannot listen on {}: {error}. Set `listen` to a free HOST:PORT", self.listen)
        })
    }
}
