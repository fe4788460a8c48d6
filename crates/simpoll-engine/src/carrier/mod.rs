//! Calling an account within its limits: pacing, tokens, splitting batches and the breaker.
//! It is all done here, once, so that connectors need do none of it.

mod breaker;
mod pacing;
mod reading;
mod riding;
pub(crate) mod statements;
mod token;
mod traffic;
pub(crate) mod triage;

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use simpoll_carrier::{Account, Call, Connector, Failure};
use simpoll_coord::{Coordinator, Hold, SharedToken};
use simpoll_core::{CardId, Job, Time};
use simpoll_store::Traffic;
use tracing::{info, warn};

pub(crate) use breaker::Blame;
use breaker::Breaker;
pub(crate) use traffic::RATE_SPAN;
use traffic::TrafficLog;

/// Cards whose packages are judged in one slot.
const PACKAGE_BATCH: u32 = 20;

/// An account at run time.
pub(crate) struct Carrier {
    pub account: Account,
    coordinator: Arc<dyn Coordinator>,
    standing: Mutex<Standing>,
    /// Locked throughout a sign-in, so that one serves all callers.
    token: tokio::sync::Mutex<Option<SharedToken>>,
}

#[derive(Default)]
struct Standing {
    /// As last heard from the coordinator, or as set by this worker since.
    hold: Option<Hold>,
    /// When this worker last asked for a renewal of its leases, and got it.
    renewed: Option<Instant>,
    breaker: Breaker,
    /// Whether an operator has paused the account, and when that was read from SQL.
    paused: bool,
    pause_read: Option<Instant>,
    traffic: TrafficLog,
    walk: Option<statements::Walk>,
}

impl Carrier {
    pub fn new(account: Account, coordinator: Arc<dyn Coordinator>) -> Self {
        Self { account, coordinator, standing: Mutex::default(), token: Default::default() }
    }

    /// The cards that one slot carries. `None` if the carrier cannot do the job.
    pub fn batch_size(&self, job: Job) -> Option<u32> {
        let traits = self.account.connector.traits();
        match (job, job.fact()) {
            (Job::Statement, _) => Some(self.account.connector.statements()?.batch_size),
            (_, Some(fact)) => traits.batch_size(fact),
            (Job::Package, _) => Some(PACKAGE_BATCH),
            _ => Some(1),
        }
    }

    /// Takes in the answer to an exchange that was sent at `asked`.
    pub fn hear(&self, hold: Option<&Hold>, asked: Instant) {
        let now = self.coordinator.clock().now();
        let mut standing = self.standing.lock();
        standing.renewed = Some(asked);
        // A hold that this worker has just set may not have reached the coordinator yet.
        let own_until = standing.hold.as_ref().map(|own| own.until).filter(|until| *until > now);
        if own_until <= hold.map(|hold| hold.until) {
            standing.hold = hold.cloned();
        }
    }

    pub fn hold(&self) -> Option<Hold> {
        self.standing.lock().hold.clone()
    }

    /// Takes in what SQL said no earlier than `asked`, unless something newer has been heard.
    pub fn hear_of_pause(&self, paused: bool, asked: Instant) {
        let mut standing = self.standing.lock();
        if standing.pause_read <= Some(asked) {
            (standing.paused, standing.pause_read) = (paused, Some(asked));
        }
    }

    pub fn is_paused(&self) -> bool {
        self.standing.lock().paused
    }

    pub fn traffic(&self) -> Option<Traffic> {
        self.standing.lock().traffic.report(Instant::now())
    }

    /// Whether all cards get a statement every day, whatever becomes of their live checks.
    fn sweeps_daily(&self) -> bool {
        self.account.connector.statements().is_some_and(|statements| statements.daily)
    }

    /// Makes a request with the account's token, and once more if that has expired.
    pub async fn call<R: Request>(&self, request: &R) -> Result<R::Answer, Failure> {
        let connector = &*self.account.connector;
        let mut refused = None;
        loop {
            let token = match connector.traits().signs_in {
                true => Some(Box::pin(self.token(refused.as_ref())).await?),
                false => None,
            };
            let now = self.coordinator.clock().now();
            match request.send(connector, &Call { now, token: token.as_ref(), pacer: self }).await {
                Err(Failure::TokenExpired) if token.is_some() && refused.is_none() => {
                    refused = token
                }
                outcome => return outcome,
            }
        }
    }

    /// Runs a call about `card`, lets the breaker learn from it, and says whom a failure concerns.
    pub async fn watch<T>(
        &self,
        card: CardId,
        call: impl Future<Output = Result<T, Failure>>,
    ) -> Result<T, (Failure, Blame)> {
        let started = self.coordinator.clock().now();
        let _open = OpenCall::begin(self);
        let outcome = call.await;
        let now = self.coordinator.clock().now();
        let failure = match outcome {
            Ok(answer) => {
                self.answered(card, started).await;
                return Ok(answer);
            }
            Err(failure) => failure,
        };
        let verdict = {
            let Standing { breaker, hold, traffic, .. } = &mut *self.standing.lock();
            let verdict = breaker.failed(card, &failure, hold.as_ref(), now);
            if failure != Failure::HeldBack {
                traffic.failure(verdict.blame, &failure, now);
            }
            *hold = verdict.hold.clone().or(hold.take());
            verdict
        };
        if let Some(hold) = &verdict.hold {
            let Hold { cause, until, message, .. } = hold;
            warn!(account = %self.account.name, ?cause, %until, error = message, "account on hold");
            Box::pin(self.share_hold(Some(hold))).await;
        } else if matches!(failure, Failure::Card(_) | Failure::Batch(_)) {
            self.answered(card, started).await;
        }
        Err((failure, verdict.blame))
    }

    /// The least time between two requests. The carrier judges the rate where they arrive, so
    /// there is a margin for some to be delayed on the way.
    pub fn spacing(&self) -> Option<Duration> {
        self.account.max_rate.map(|rate| Duration::from_secs_f64(1.07 / rate))
    }

    async fn answered(&self, card: CardId, started: Time) {
        let lifted = {
            let mut standing = self.standing.lock();
            standing.breaker.answered(card, self.coordinator.clock().now());
            // A call from before the hold proves nothing about the time after it.
            standing.hold.take_if(|hold| hold.until <= started).is_some()
        };
        if lifted {
            info!(account = %self.account.name, "account is answering again");
            Box::pin(self.share_hold(None)).await;
        }
    }

    async fn share_hold(&self, hold: Option<&Hold>) {
        if let Err(error) = self.coordinator.set_hold(&self.account.name, hold).await {
            warn!(account = %self.account.name, %error, "other workers could not be told");
        }
    }
}

/// One thing to ask of a connector.
pub(crate) trait Request: Sync {
    type Answer: Send;

    fn send<'a>(
        &'a self,
        connector: &'a dyn Connector,
        call: &'a Call<'a>,
    ) -> BoxFuture<'a, Result<Self::Answer, Failure>>;
}

/// Counts a call as open until it ends, however it does.
struct OpenCall<'a>(&'a Carrier);

impl<'a> OpenCall<'a> {
    fn begin(carrier: &'a Carrier) -> Self {
        carrier.standing.lock().breaker.open_calls += 1;
        Self(carrier)
    }
}

impl Drop for OpenCall<'_> {
    fn drop(&mut self) {
        self.0.standing.lock().breaker.open_calls -= 1;
    }
}
