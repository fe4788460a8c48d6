//! The connection to Redis, made anew after any error.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use chrono::DateTime;
use redis::{
    AsyncConnectionConfig, ConnectionAddr, InfoDict, PushInfo, PushKind, RedisResult,
    aio::MultiplexedConnection,
};
use tokio::{
    sync::{Mutex, Notify},
    time::timeout,
};

use super::address::Address;
use crate::{Clock, Error, Result};

pub struct Link {
    address: Address,
    clock: Clock,
    wake_channel: String,
    wake: Arc<Notify>,
    latest: Mutex<Option<Connection>>,
}

#[derive(Clone)]
pub struct Connection {
    /// Differs after every restart or failover of the server.
    pub run_id: Arc<str>,
    /// Counts this link's connections.
    pub generation: u64,
    server: ConnectionAddr,
    redis: MultiplexedConnection,
    is_broken: Arc<AtomicBool>,
}

/// How long connecting, or one command, may take.
const PATIENCE: Duration = Duration::from_secs(2);

impl Link {
    pub fn new(address: Address, clock: Clock, wake_channel: String) -> Self {
        Self { address, clock, wake_channel, wake: Arc::default(), latest: Mutex::default() }
    }

    pub async fn connection(&self) -> Result<Connection> {
        promptly(async {
            let mut latest = self.latest.lock().await;
            let generation = match &*latest {
                Some(latest) if !latest.is_broken.load(Relaxed) => return Ok(latest.clone()),
                Some(broken) => broken.generation + 1,
                None => 0,
            };
            // Boxed, so that the size of this rare step does not weigh on every call.
            Ok(latest.insert(Box::pin(self.connect(generation)).await?).clone())
        })
        .await
    }

    /// The connection, made anew if the Sentinels now name another master. The old one may go on
    /// taking writes for a while, and workers on both would each have the whole limit.
    pub async fn connection_to_present_master(&self) -> Result<Connection> {
        let connection = self.connection().await?;
        // Silent Sentinels are no reason to leave a master that answers.
        match timeout(PATIENCE, self.address.resolve()).await {
            Ok(Ok(master)) if *master.get_connection_info().addr() != connection.server => {
                connection.is_broken.store(true, Relaxed);
                self.connection().await
            }
            _ => Ok(connection),
        }
    }

    pub async fn woken(&self) {
        self.wake.notified().await;
    }

    pub async fn align_clock(&self, connection: &Connection) -> Result<()> {
        let asked = Instant::now();
        let (seconds, micros): (i64, i64) = connection
            .call(|mut redis| async move { redis::cmd("TIME").query_async(&mut redis).await })
            .await?;
        let time = DateTime::from_timestamp_micros(seconds * 1_000_000 + micros);
        self.clock.align(time.unwrap_or_default(), asked, Instant::now());
        Ok(())
    }

    async fn connect(&self, generation: u64) -> Result<Connection> {
        let is_broken = Arc::new(AtomicBool::new(false));
        let (wake, broken) = (self.wake.clone(), is_broken.clone());
        let config = AsyncConnectionConfig::new()
            .set_connection_timeout(None)
            .set_response_timeout(None)
            .set_push_sender(move |push: PushInfo| {
                match push.kind {
                    PushKind::Message => wake.notify_one(),
                    PushKind::Disconnection => broken.store(true, Relaxed),
                    _ => {}
                }
                Ok::<(), ()>(())
            });
        let client = self.address.resolve().await.map_err(Error::new)?;
        let redis = client.get_multiplexed_async_connection_with_config(&config).await;
        let mut redis = redis.map_err(Error::new)?;

        let info = redis::cmd("INFO").query_async(&mut redis).await.map_err(Error::new)?;
        let run_id = run_id_of_master(&info)?.into();
        redis.subscribe(&self.wake_channel).await.map_err(Error::new)?;
        let server = client.get_connection_info().addr().clone();
        let connection = Connection { run_id, generation, server, redis, is_broken };
        self.align_clock(&connection).await?;
        Ok(connection)
    }
}

impl Connection {
    /// Any failure retires the connection: the server may be gone, or no longer the master.
    pub async fn call<T, F>(&self, command: impl FnOnce(MultiplexedConnection) -> F) -> Result<T>
    where
        F: Future<Output = RedisResult<T>>,
    {
        let answer = command(self.redis.clone());
        promptly(async { answer.await.map_err(Error::new) })
            .await
            .inspect_err(|_| self.is_broken.store(true, Relaxed))
    }
}

async fn promptly<T>(step: impl Future<Output = Result<T>>) -> Result<T> {
    let answer = timeout(PATIENCE, step).await;
    answer.map_err(|_| Error(format!("no answer within {} s", PATIENCE.as_secs())))?
}

fn run_id_of_master(info: &InfoDict) -> Result<String> {
    let field = |name| info.get::<String>(name);
    if field("cluster_enabled").as_deref() == Some("1") {
        return Err(Error::new(
            "Redis Cluster is not supported, because a claim spans several keys; \
             use a single server, or Sentinel",
        ));
    }
    if field("role").as_deref() != Some("master") {
        return Err(Error::new(
            "this server is not a master; name the master, or its Sentinels with redis+sentinel://",
        ));
    }
    field("run_id").ok_or_else(|| Error::new("INFO shows no run_id, so a restart would go unseen"))
}
