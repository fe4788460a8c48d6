//! Coordination through Redis or Valkey, for the cluster deployment.
//!
//! `lua/keys.lua` lists the keys and their invariants.

mod address;
mod link;
mod reply;
mod request;
mod script;

use std::{fmt::Display, time::Duration};

use async_trait::async_trait;
use secrecy::ExposeSecret;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::json;
use simpoll_core::{AccountName, CardId, Lane, TaskType, Time};

use self::{
    address::Address,
    link::Link,
    reply::{BacklogReply, GrantReply, SlotsReply, parse_hold, parse_time},
    request::{Cached, ExchangeRequest, SettleRequest, Text, column, queue_name},
    script::Call,
};
use crate::{
    Backlog, CachedCard, Clock, Coordinator, Error, Exchange, Grant, Hold, Placement, Result,
    Settlement, SharedToken, SlotReset, SlotStatus, Tally, score::Score,
};

#[derive(Clone)]
pub struct RedisSettings {
    /// `redis://[[user]:password@]host[:port][/db]`, or with Sentinel
    /// `redis+sentinel://[[user]:password@]host:port,host:port/master-name[/db]`.
    ///
    /// `rediss` in place of `redis` turns TLS on. Sentinels that have a password of their own
    /// take `?sentinel_password=...`.
    pub url: String,
    /// The first word of every key.
    pub prefix: String,
    /// Names this process's leases, so no other process may share it.
    pub worker: String,
}

pub struct RedisCoordinator {
    clock: Clock,
    link: Link,
    prefix: String,
    worker: String,
}

/// Bulk work is split into scripts of this many cards, since Redis serves nobody else during one.
const CARDS_PER_SCRIPT: usize = 2500;

impl RedisCoordinator {
    /// Fails only on a bad URL. The first call connects.
    pub fn new(settings: RedisSettings, clock: Clock) -> Result<Self> {
        let RedisSettings { url, prefix, worker } = settings;
        let link = Link::new(Address::parse(&url)?, clock.clone(), format!("{prefix}:wake"));
        Ok(Self { clock, link, prefix, worker })
    }

    async fn run<T: DeserializeOwned>(
        &self,
        operation: &str,
        request: impl Serialize,
    ) -> Result<T> {
        Call::begin(self).await?.run(operation, request).await
    }
}

#[async_trait]
impl Coordinator for RedisCoordinator {
    fn clock(&self) -> &Clock {
        &self.clock
    }

    async fn ping(&self) -> Result<()> {
        self.link.align_clock(&self.link.connection_to_present_master().await?).await
    }

    async fn exchange(&self, exchange: &Exchange) -> Result<Grant> {
        let call = Call::begin(self).await?;
        let request = ExchangeRequest::new(exchange, call.now);
        let reply: GrantReply = call.run("exchange", request).await?;
        Ok(reply.into_grant(exchange, call.now))
    }

    async fn woken(&self) {
        self.link.woken().await;
    }

    async fn settle(&self, settlement: &Settlement) -> Result<Option<Error>> {
        let call = Call::begin(self).await?;
        let request = SettleRequest::new(settlement, call.now);
        let cache_failure: Option<String> = call.run("settle", request).await?;
        Ok(cache_failure.map(Error))
    }

    async fn place(&self, lane: &Lane, placements: &[(CardId, Placement)]) -> Result<()> {
        for part in placements.chunks(CARDS_PER_SCRIPT) {
            let call = Call::begin(self).await?;
            call.run::<()>("settle", SettleRequest::placing(lane, part, call.now)).await?;
        }
        Ok(())
    }

    async fn due_times(&self, card: CardId, lanes: &[Lane]) -> Result<Vec<Option<Time>>> {
        if lanes.is_empty() {
            return Ok(Vec::new());
        }
        let call = Call::begin(self).await?;
        let request = json!({ "card": Text::from(card), "queues": column(lanes, queue_name) });
        let scores: Vec<Option<Score>> = call.run("scores", request).await?;
        Ok(column(&scores, |score| score.map(|score| score.time(call.now))))
    }

    async fn backlogs(&self, lanes: &[Lane]) -> Result<Vec<Backlog>> {
        if lanes.is_empty() {
            return Ok(Vec::new());
        }
        let call = Call::begin(self).await?;
        let replies: Vec<BacklogReply> = call.run("backlogs", column(lanes, queue_name)).await?;
        Ok(replies.into_iter().map(|reply| reply.into_backlog(call.now)).collect())
    }

    async fn cache(&self, cards: &[CachedCard]) -> Result<()> {
        let mut failure: Option<String> = None;
        for part in cards.chunks(CARDS_PER_SCRIPT) {
            failure = failure.or(self.run("cache", Cached::new(part)).await?);
        }
        failure.map_or(Ok(()), |failure| Err(Error(failure)))
    }

    async fn forget_cached(&self, cards: &[CardId]) -> Result<()> {
        for part in cards.chunks(CARDS_PER_SCRIPT) {
            self.run::<()>("forget_cached", column(part, |&card| Text::from(card))).await?;
        }
        Ok(())
    }

    async fn slot_status(&self, task_type: TaskType) -> Result<SlotStatus> {
        self.run("slot_status", task_type).await.map(SlotsReply::into_status)
    }

    async fn set_limit(&self, task_type: TaskType, limit: u32) -> Result<Option<u32>> {
        self.run("set_limit", json!({ "task_type": task_type, "limit": Text::from(limit) })).await
    }

    async fn reset_slots(&self, task_type: TaskType) -> Result<SlotReset> {
        let (before, after) = self.run("reset_slots", task_type).await?;
        Ok(SlotReset { before, after })
    }

    async fn tally(&self, task_type: TaskType) -> Result<Tally> {
        let (successes, failures, duration_ms) = self.run("tally", task_type).await?;
        Ok(Tally { successes, failures, duration_ms })
    }

    async fn needs_healing(&self) -> Result<bool> {
        self.run("needs_healing", ()).await
    }

    async fn mark_healed(&self, grace: Duration) -> Result<()> {
        self.run("mark_healed", json!({ "grace_us": grace.as_micros() })).await
    }

    async fn reserve_turn(&self, account: &AccountName, spacing: Duration) -> Result<Duration> {
        let call = Call::begin(self).await?;
        let request = json!({ "account": account, "spacing_us": spacing.as_micros() });
        let turn = call.now + Duration::from_micros(call.run("reserve_turn", request).await?);
        // The round trip has used up some of the wait.
        Ok((turn - self.clock.now()).to_std().unwrap_or_default())
    }

    async fn set_hold(&self, account: &AccountName, hold: Option<&Hold>) -> Result<()> {
        let Some(hold) = hold else { return self.run("lift_hold", account).await };
        let request = json!({
            "account": account,
            "hold": json!(hold).to_string(),
            "until_us": Text::from(hold.until.timestamp_micros()),
        });
        self.run("set_hold", request).await
    }

    async fn hold(&self, account: &AccountName) -> Result<Option<Hold>> {
        self.run("hold", account).await.map(parse_hold)
    }

    async fn token(&self, account: &AccountName) -> Result<Option<SharedToken>> {
        let token: Option<(String, String)> = self.run("token", account).await?;
        Ok(token.and_then(|(secret, expires_at)| {
            Some(SharedToken { secret: secret.into(), expires_at: parse_time(&expires_at)? })
        }))
    }

    async fn begin_sign_in(&self, account: &AccountName, within: Duration) -> Result<bool> {
        let request = json!({ "account": account, "within_us": within.as_micros() });
        self.run("begin_sign_in", request).await
    }

    async fn finish_sign_in(
        &self,
        account: &AccountName,
        token: Option<&SharedToken>,
    ) -> Result<()> {
        let request = json!({
            "account": account,
            "token": token.map(|token| token.secret.expose_secret()),
            "until_us": Text(token.map(|token| token.expires_at.timestamp_micros())),
        });
        self.run("finish_sign_in", request).await
    }
}

impl Error {
    fn new(cause: impl Display) -> Self {
        Self(cause.to_string())
    }
}
