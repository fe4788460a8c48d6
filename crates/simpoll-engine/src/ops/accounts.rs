//! How each carrier account is doing, and pausing one.
//!
//! A pause lives in SQL alone, and workers read it with every heartbeat. So it outlasts a restart
//! and a flush of Redis, and is in force before a new worker makes its first call.

use std::time::{Duration, Instant};

use chrono::{DateTime, Utc};
use serde::Serialize;
use serde_json::json;
use simpoll_coord::{Hold, HoldCause};
use simpoll_core::{AccountName, Caller, Change, Enforcement, Fact};
use simpoll_store::{AccountPause, Db, Traffic, TrafficReport};
use strum::VariantArray;
use tracing::info;
use utoipa::ToSchema;

use super::check_length;
use crate::{
    Engine, Error, Result,
    carrier::{Carrier, RATE_SPAN},
};

/// An older report is that of a worker that has gone, or has fallen idle.
const REPORT_HOLDS_FOR: Duration = Duration::from_secs(5);
const LAST_ERROR_SHOWS_FOR: Duration = Duration::from_hours(24);

#[derive(Debug, Serialize, ToSchema)]
pub struct AccountView {
    pub name: AccountName,
    pub connector: &'static str,
    pub state: AccountState,
    pub pause: Option<AccountPause>,
    /// Why the account is throttled or down, and when it is tried next.
    pub hold: Option<Hold>,
    pub enforcement: Enforcement,
    pub supported_checks: Vec<Fact>,
    /// Checks that the carrier lacks. They are never scheduled.
    pub unsupported_checks: Vec<Fact>,
    pub supported_changes: Vec<Change>,
    /// Cards in one call.
    pub batch_size: u32,
    /// Requests a second.
    pub max_rate: Option<f64>,
    pub max_concurrency: Option<u32>,
    /// Requests a second over the last ten seconds, on all workers together.
    pub rate: f64,
    #[serde(flatten)]
    pub traffic: Traffic,
    /// Checks and commands that are due and wait for a call. Null while Redis is down.
    pub backlog: Option<u64>,
    /// The due time of the one that has waited longest.
    pub oldest_due_at: Option<DateTime<Utc>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum AccountState {
    Ok,
    /// The carrier has asked us to slow down.
    Throttled,
    /// The breaker is open.
    Down,
    /// An operator has paused it.
    Paused,
    /// Redis is down, so no account is called.
    Unknown,
}

impl Engine {
    pub async fn accounts(&self) -> Result<Vec<AccountView>> {
        self.view_accounts(self.carriers.values().map(|carrier| &**carrier).collect()).await
    }

    pub async fn account(&self, name: &AccountName) -> Result<AccountView> {
        Ok(self.view_accounts(vec![self.carrier_named(name)?]).await?.remove(0))
    }

    /// No call starts until it is resumed, not even a stop or a resume. Cards keep their place.
    pub async fn pause_account(
        &self,
        caller: &Caller,
        name: &AccountName,
        reason: &str,
    ) -> Result<AccountView> {
        self.set_paused(caller, name, reason, true).await
    }

    pub async fn resume_account(
        &self,
        caller: &Caller,
        name: &AccountName,
        reason: &str,
    ) -> Result<AccountView> {
        self.set_paused(caller, name, reason, false).await
    }

    /// The accounts' part of a heartbeat.
    pub(crate) async fn exchange_account_news(&self, db: &mut Db) -> Result<()> {
        let asked = Instant::now();
        let pauses = db.account_pauses().await?;
        let mut reports = Vec::new();
        for (name, carrier) in &self.carriers {
            carrier.hear_of_pause(pauses.iter().any(|pause| pause.account == *name), asked);
            reports.extend(carrier.traffic().map(|traffic| TrafficReport {
                account: name.clone(),
                process: self.upkeep.process_name.clone(),
                at: self.now(),
                traffic,
            }));
        }
        if !reports.is_empty() {
            db.report_traffic(&reports).await?;
            if self.upkeep.leads() {
                db.forget_traffic_before(self.now() - LAST_ERROR_SHOWS_FOR).await?;
            }
        }
        Ok(())
    }

    async fn set_paused(
        &self,
        caller: &Caller,
        name: &AccountName,
        reason: &str,
        paused: bool,
    ) -> Result<AccountView> {
        let carrier = self.carrier_named(name)?;
        check_length("reason", Some(reason), 1000)?;
        let mut db = self.store.begin().await?;
        let (action, changed) = if paused {
            let (account, operator, reason) = (name.clone(), caller.name.clone(), reason.into());
            let pause = AccountPause { account, at: self.now(), operator, reason };
            ("account.pause", db.pause_account(pause).await?)
        } else {
            ("account.resume", db.resume_account(name).await?)
        };
        if changed {
            self.audit(&mut db, caller, action, name, json!({ "reason": reason })).await?;
        }
        db.commit().await?;
        carrier.hear_of_pause(paused, Instant::now());
        info!(account = %name, paused, operator = caller.name, "an account's pause was set");
        self.account(name).await
    }

    fn carrier_named(&self, name: &AccountName) -> Result<&Carrier> {
        self.carriers.get(name).map(|carrier| &**carrier).ok_or(Error::NotFound("account"))
    }

    async fn view_accounts(&self, carriers: Vec<&Carrier>) -> Result<Vec<AccountView>> {
        let mut db = self.store.read().await?;
        let (pauses, reports) = (db.account_pauses().await?, db.traffic_reports().await?);
        drop(db);
        let mut views = Vec::new();
        for Carrier { account, .. } in carriers {
            let name = &account.name;
            let pause = pauses.iter().find(|pause| pause.account == *name).cloned();
            let shared = self.shared_state(name).await;
            let state = match (&pause, shared.as_ref().map(|shared| shared.hold.as_ref())) {
                (Some(_), _) => AccountState::Paused,
                (_, None) => AccountState::Unknown,
                (_, Some(None)) => AccountState::Ok,
                (_, Some(Some(Hold { cause: HoldCause::Down, .. }))) => AccountState::Down,
                (_, Some(Some(_))) => AccountState::Throttled,
            };
            let traits = account.connector.traits();
            let (supported_checks, unsupported_checks) =
                Fact::VARIANTS.iter().partition(|&&fact| traits.batch_size(fact).is_some());
            let traffic = self.sum_traffic(reports.iter().filter(|report| report.account == *name));
            views.push(AccountView {
                name: name.clone(),
                connector: account.connector_name,
                state,
                pause,
                enforcement: account.enforcement,
                supported_checks,
                unsupported_checks,
                supported_changes: traits.changes.clone(),
                batch_size: traits.batch_size(Fact::Usage).unwrap_or(1),
                max_rate: account.max_rate,
                max_concurrency: account.max_concurrency,
                rate: traffic.requests_10s as f64 / RATE_SPAN.as_secs_f64(),
                traffic,
                backlog: shared.as_ref().map(|shared| shared.backlog),
                oldest_due_at: shared.as_ref().and_then(|shared| shared.oldest_due_at),
                hold: shared.and_then(|shared| shared.hold),
            });
        }
        Ok(views)
    }

    /// `None` while Redis is down; the rest of an account's view comes from SQL.
    async fn shared_state(&self, name: &AccountName) -> Option<SharedState> {
        if !self.upkeep.coordinator_is_up() {
            return None;
        }
        let mut lanes = self.lanes();
        lanes.retain(|lane| lane.account == *name && lane.job.calls_carrier());
        let backlogs = self.coordinator.backlogs(&lanes).await.ok()?;
        Some(SharedState {
            hold: self.coordinator.hold(name).await.ok()?,
            backlog: backlogs.iter().map(|backlog| backlog.due).sum(),
            oldest_due_at: backlogs.iter().filter_map(|backlog| backlog.oldest_due).min(),
        })
    }

    fn sum_traffic<'a>(&self, reports: impl Iterator<Item = &'a TrafficReport>) -> Traffic {
        let (mut sum, now) = (Traffic::default(), self.now());
        for TrafficReport { at, traffic, .. } in reports {
            if *at + REPORT_HOLDS_FOR > now {
                sum.requests_10s += traffic.requests_10s;
                sum.requests_1m += traffic.requests_1m;
                sum.account_errors_1m += traffic.account_errors_1m;
                sum.card_errors_1m += traffic.card_errors_1m;
            }
            if traffic.last_error_at > sum.last_error_at.max(Some(now - LAST_ERROR_SHOWS_FOR)) {
                (sum.last_error, sum.last_error_at) =
                    (traffic.last_error.clone(), traffic.last_error_at);
            }
        }
        sum
    }
}

struct SharedState {
    hold: Option<Hold>,
    backlog: u64,
    oldest_due_at: Option<DateTime<Utc>>,
}
