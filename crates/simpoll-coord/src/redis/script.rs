//! Calls into the Lua under `lua/`, which is loaded as one script. Both ways, it speaks JSON.

use std::sync::LazyLock;

use redis::Script;
use serde::{Serialize, de::DeserializeOwned};
use simpoll_core::Time;

use super::{RedisCoordinator, link::Connection};
use crate::{Error, Result, score::Score};

/// One call of the script. It is made once connected, since connecting sets the clock.
pub struct Call<'a> {
    pub now: Time,
    coordinator: &'a RedisCoordinator,
    connection: Connection,
}

static SCRIPT: LazyLock<Script> = LazyLock::new(|| {
    Script::new(concat!(
        include_str!("lua/keys.lua"),
        include_str!("lua/counters.lua"),
        include_str!("lua/slots.lua"),
        include_str!("lua/queues.lua"),
        include_str!("lua/accounts.lua"),
        include_str!("lua/exchange.lua"),
        include_str!("lua/settle.lua"),
        include_str!("lua/main.lua"),
    ))
});

impl<'a> Call<'a> {
    pub async fn begin(coordinator: &'a RedisCoordinator) -> Result<Self> {
        let connection = coordinator.link.connection().await?;
        Ok(Self { now: coordinator.clock.now(), coordinator, connection })
    }

    pub async fn run<T: DeserializeOwned>(
        &self,
        operation: &str,
        request: impl Serialize,
    ) -> Result<T> {
        let mut invocation = SCRIPT.arg(operation);
        invocation
            .arg(serde_json::to_vec(&request).map_err(Error::new)?)
            .arg(&self.coordinator.prefix)
            .arg(&self.coordinator.worker)
            .arg(&*self.connection.run_id)
            .arg(self.connection.generation)
            .arg(self.now.timestamp_micros())
            .arg(Score::reached(self.now).to_string());
        let reply: Vec<u8> = self
            .connection
            .call(|mut redis| async move { invocation.invoke_async(&mut redis).await })
            .await?;
        // The parser's own message could quote a carrier token.
        serde_json::from_slice(&reply)
            .map_err(|_| Error(format!("unreadable reply to {operation}")))
    }
}
