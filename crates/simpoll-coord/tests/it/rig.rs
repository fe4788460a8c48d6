//! A coordinator on a stopped clock, and short ways to talk to it.

use std::{ops::Deref, sync::Arc, time::Duration};

use redis::FromRedisValue;
use simpoll_coord::{
    Claim, Clock, Coordinator, Due, Exchange, Grant, Hold, HoldCause, LaneGrant, LaneRequest,
    MemoryCoordinator, Placement, RedisCoordinator, RedisSettings, Requeue, Settlement,
};
use simpoll_core::{AccountName, CardId, Job, Lane, TaskType, Time};
use simpoll_testbed::Redis;
use strum::VariantArray;
use tokio::time::timeout;

pub const CLAIM_FOR: Duration = secs(45);

#[derive(Clone)]
pub struct Rig {
    coordinator: Arc<dyn Coordinator>,
    backend: Backend,
}

#[derive(Clone)]
enum Backend {
    Memory(Arc<MemoryCoordinator>),
    Redis(String),
}

impl Rig {
    pub fn memory() -> Self {
        let memory = Arc::new(MemoryCoordinator::new(Clock::stopped_at(at(0))));
        Self { coordinator: memory.clone(), backend: Backend::Memory(memory) }
    }

    pub fn redis(url: &str) -> Self {
        Self::connect(url, Clock::stopped_at(at(0)))
    }

    /// A healed coordinator, and the server that must outlive it.
    pub async fn with_server() -> (Self, Redis) {
        let server = Redis::start().await;
        (Self::redis(&server.url()).healed().await, server)
    }

    /// Likewise, for a server that is found through a Sentinel.
    pub async fn with_sentinel() -> (Self, [Redis; 2]) {
        let server = Redis::start().await;
        let sentinel = Redis::start_sentinel("main", &server).await;
        let rig = Self::redis(&format!("redis+sentinel://127.0.0.1:{}/main", sentinel.port()));
        (Self { backend: Backend::Redis(server.url()), ..rig }.healed().await, [server, sentinel])
    }

    pub fn connect(url: &str, clock: Clock) -> Self {
        let worker = fastrand::u64(..).to_string();
        let settings = RedisSettings { url: url.into(), prefix: "polling".into(), worker };
        let coordinator = Arc::new(RedisCoordinator::new(settings, clock).unwrap());
        Self { coordinator, backend: Backend::Redis(url.into()) }
    }

    /// Another worker on the same Redis and clock.
    pub fn colleague(&self) -> Self {
        let Backend::Redis(url) = &self.backend else { panic!("memory has one worker") };
        Self::connect(url, self.clock().clone())
    }

    pub async fn healed(self) -> Self {
        self.restore_limits().await;
        self.mark_healed(Duration::ZERO).await.unwrap();
        self
    }

    pub async fn restore_limits(&self) {
        for &task_type in TaskType::VARIANTS {
            self.set_limit(task_type, task_type.default_limit()).await.unwrap();
        }
    }

    pub async fn plant_stuck_slots(&self, task_type: TaskType, slots: u32) {
        match &self.backend {
            Backend::Memory(memory) => memory.plant_stuck_slots(task_type, slots),
            Backend::Redis(url) => {
                plain(url, &format!("INCRBY polling:concurrency:current:{task_type} {slots}")).await
            }
        }
    }

    /// Places cards in the usual [`lane`].
    pub async fn put(&self, cards: impl IntoIterator<Item = i64>, placement: Placement) {
        self.put_in(&lane(), cards, placement).await;
    }

    pub async fn put_in(&self, lane: &Lane, cards: impl IntoIterator<Item = i64>, how: Placement) {
        let placements: Vec<_> = cards.into_iter().map(|card| (CardId(card), how)).collect();
        self.place(lane, &placements).await.unwrap();
    }

    pub async fn grant(&self, lanes: impl Into<Vec<LaneRequest>>) -> Grant {
        self.exchange(&Exchange { lanes: lanes.into(), rejections: vec![] }).await.unwrap()
    }

    pub async fn serve(&self, request: LaneRequest) -> LaneGrant {
        self.grant([request]).await.lanes.remove(0)
    }

    pub async fn claim_one(&self) -> Claim {
        self.serve(ask(0, 1)).await.claims[0]
    }

    pub async fn requeue(&self, claim: Claim, next: Option<Due>) {
        let requeues = vec![(lane(), vec![Requeue { claim, next }])];
        let settlement = Settlement { requeues, ..Settlement::default() };
        assert!(self.settle(&settlement).await.unwrap().is_none());
    }

    pub async fn due_time(&self, card: i64) -> Option<Time> {
        self.due_times(CardId(card), &[lane()]).await.unwrap()[0]
    }

    pub async fn current(&self) -> u32 {
        self.slot_status(TaskType::RealName).await.unwrap().current
    }

    /// Takes the pending wake-up, if there is one.
    pub async fn was_woken(&self) -> bool {
        // Redis answers this only after it has delivered what was published before.
        self.ping().await.unwrap();
        timeout(Duration::ZERO, self.woken()).await.is_ok()
    }
}

impl Deref for Rig {
    type Target = dyn Coordinator;

    fn deref(&self) -> &Self::Target {
        &*self.coordinator
    }
}

/// Runs a command as other software would.
pub async fn plain<T: FromRedisValue>(url: &str, command: &str) -> T {
    try_plain(url, command).await.unwrap()
}

pub async fn try_plain<T: FromRedisValue>(url: &str, command: &str) -> redis::RedisResult<T> {
    let patient =
        redis::AsyncConnectionConfig::new().set_connection_timeout(None).set_response_timeout(None);
    let client = redis::Client::open(url)?;
    let mut connection = client.get_multiplexed_async_connection_with_config(&patient).await?;
    let words: Vec<&str> = command.split(' ').collect();
    redis::Cmd::new().arg(words).query_async(&mut connection).await
}

/// Seconds from the start of every test, which is on the hour.
pub fn at(seconds: i64) -> Time {
    Time::from_timestamp(1_800_000_000 + seconds, 0).unwrap()
}

pub const fn secs(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}

pub fn by(seconds: i64) -> Placement {
    Placement::NoLaterThan(Due::At(at(seconds)))
}

pub fn urgent(rank: u8) -> Placement {
    Placement::NoLaterThan(Due::Urgent(rank))
}

pub fn within(due: i64, latest: i64, even_if_claimed: bool) -> Placement {
    Placement::Within { due: at(due), latest: at(latest), even_if_claimed }
}

pub fn hold_until(seconds: i64) -> Hold {
    Hold {
        cause: HoldCause::Down, until: at(seconds), strikes: 2, message: "网关 \"502\"".into()
    }
}

pub fn lane() -> Lane {
    Lane { job: Job::RealName, account: AccountName::default() }
}

pub fn lane_of(job: Job, account: &str) -> Lane {
    Lane { job, account: account.parse().unwrap() }
}

/// Asks for slots in the usual [`lane`], each with a newly claimed card.
pub fn ask(keep: u32, extra: u32) -> LaneRequest {
    LaneRequest {
        lane: lane(),
        keep,
        extra,
        ready_calls: 0,
        spare_cards: 0,
        batch_size: 1,
        claim_for: CLAIM_FOR,
        account_limit: None,
        contending: false,
    }
}

/// Asks for slots whose cards are at hand.
pub fn ask_ready(keep: u32, extra: u32) -> LaneRequest {
    LaneRequest { ready_calls: extra, ..ask(keep, extra) }
}

pub fn cards(grant: &LaneGrant) -> Vec<i64> {
    grant.claims.iter().map(|claim| claim.card.0).collect()
}
