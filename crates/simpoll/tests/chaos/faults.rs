//! The faults, and the seeded order in which they come.

use std::{
    process::Command,
    time::{Duration, Instant},
};

use fastrand::Rng;
use simpoll_sim::Fault as Answer;
use simpoll_testbed::{Proxy, Redis, eventually, output};
use strum::{Display, VariantArray};
use tokio::time::sleep;

use crate::{
    stage::{LATENCY, Links, Stage, TIMEOUT},
    support::Deployment,
};

/// Longer than a lease.
pub const LONGEST_FAULT: Duration = Duration::from_secs(12);
/// Longer than the time that workers get to reassert their calls, and shorter than the timeout.
const SLOW_ANSWER: Duration = Duration::from_millis(2500);
const HANGING_CALLS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Display, VariantArray)]
pub enum Fault {
    #[strum(to_string = "`kill -9`")]
    Kill,
    #[strum(to_string = "SIGTERM")]
    Terminate,
    #[strum(to_string = "A process freezes")]
    Freeze,
    #[strum(to_string = "The disk is full")]
    FullDisk,
    #[strum(to_string = "Redis is flushed")]
    RedisFlush,
    #[strum(to_string = "Redis crashes, and returns with old data")]
    RedisCrash,
    #[strum(to_string = "Redis fails over to a lagging replica")]
    RedisFailover,
    #[strum(to_string = "Links to Redis are cut")]
    RedisCut,
    #[strum(to_string = "Links to Redis are slow")]
    RedisDelay,
    #[strum(to_string = "PostgreSQL crashes")]
    DatabaseCrash,
    #[strum(to_string = "Links to PostgreSQL are cut")]
    DatabaseCut,
    #[strum(to_string = "Links to PostgreSQL are slow")]
    DatabaseDelay,
    #[strum(to_string = "The carrier hangs")]
    CarrierHang,
    #[strum(to_string = "The carrier is slow")]
    CarrierDelay,
    #[strum(to_string = "The carrier answers rubbish")]
    CarrierRubbish,
    #[strum(to_string = "The carrier refuses or throttles")]
    CarrierRefusal,
}

/// One fault, at one time and place.
#[derive(Clone, Copy, Debug)]
pub struct Strike {
    pub fault: Fault,
    pub lasts: Duration,
    starts_after: Duration,
    /// Picks the worker, the links or the answer.
    dice: usize,
}

/// Deals every fault once before it deals any again.
pub struct Deck {
    faults: Vec<Fault>,
    random: Rng,
}

impl Deck {
    pub fn new(on: Deployment, seed: u64, size: usize) -> Self {
        use Fault::*;
        let mut kinds = match on {
            Deployment::Embedded => vec![Kill, Terminate, FullDisk, CarrierHang, CarrierRubbish],
            Deployment::Cluster => {
                Fault::VARIANTS.iter().copied().filter(|&fault| fault != FullDisk).collect()
            }
        };
        let mut random = Rng::with_seed(seed);
        let shuffled = std::iter::repeat_with(|| {
            random.shuffle(&mut kinds);
            kinds.clone()
        });
        Self { faults: shuffled.flatten().take(size).collect(), random }
    }

    pub fn left(&self) -> usize {
        self.faults.len()
    }

    /// The faults of one round.
    pub fn deal(&mut self) -> Vec<Strike> {
        let mut round: Vec<Strike> = Vec::new();
        for _ in 0..self.random.usize(2..=5) {
            let fits = |next: &Fault| round.iter().all(|dealt| dealt.fault.goes_with(*next));
            let Some(place) = self.faults.iter().take(3).position(fits) else { break };
            let fault = self.faults.remove(place);
            let outlasts_lease = matches!(fault, Fault::Freeze | Fault::RedisCut);
            let lasts = match outlasts_lease && self.random.usize(..5) == 0 {
                true => LONGEST_FAULT,
                false => Duration::from_millis(self.random.u64(300..2200)),
            };
            let starts_after = Duration::from_millis(self.random.u64(..1000));
            round.push(Strike { fault, lasts, starts_after, dice: self.random.usize(..60) });
        }
        round
    }
}

impl Fault {
    /// One thing suffers one fault at a time. Nor are calls made slow while a worker is unable to
    /// vouch for them, as they would then count against no limit.
    fn goes_with(self, other: Self) -> bool {
        let silences = |fault| matches!(fault, Self::Freeze | Self::RedisCut | Self::RedisDelay);
        let uncounted = |one, another| one == Self::CarrierDelay && silences(another);
        self.victim() != other.victim() && !uncounted(self, other) && !uncounted(other, self)
    }

    fn victim(self) -> &'static str {
        use Fault::*;
        match self {
            Kill | Terminate | Freeze | FullDisk => "process",
            RedisFlush | RedisCrash | RedisFailover => "Redis",
            RedisCut | RedisDelay => "links to Redis",
            DatabaseCrash => "PostgreSQL",
            DatabaseCut | DatabaseDelay => "links to PostgreSQL",
            CarrierHang | CarrierDelay | CarrierRubbish | CarrierRefusal => "carrier",
        }
    }
}

impl Strike {
    /// Ends when the fault is over. A worker that it has ended stays down.
    pub async fn run(&self, stage: &Stage) {
        use Fault::*;
        sleep(self.starts_after).await;
        match self.fault {
            Kill | Terminate | Freeze | FullDisk => self.on_process(stage).await,
            RedisFlush | RedisCrash | RedisFailover | DatabaseCrash => self.on_server(stage).await,
            RedisCut | RedisDelay => self.on_links(stage, |links| &links.redis).await,
            DatabaseCut | DatabaseDelay => self.on_links(stage, |links| &links.database).await,
            CarrierHang | CarrierDelay | CarrierRubbish | CarrierRefusal => {
                self.on_carrier(stage).await
            }
        }
    }

    async fn on_process(&self, stage: &Stage) {
        let mut place = stage.workers[self.dice % stage.workers.len()].process.lock().await;
        let process = place.take().expect("a round begins with every worker running");
        match self.fault {
            Fault::Kill => assert!(!process.end("KILL").await.success()),
            Fault::Terminate => assert!(process.end("TERM").await.success(), "SIGTERM: not exit 0"),
            Fault::Freeze => {
                process.signal("STOP").await;
                sleep(self.lasts).await;
                process.signal("CONT").await;
                *place = Some(process);
            }
            Fault::FullDisk => {
                let limit_files = |size| {
                    let arguments = [format!("--pid={}", process.id()), format!("--fsize={size}:")];
                    output(Command::new("prlimit").args(arguments));
                };
                limit_files("0");
                let is_unready = async || (!process.is_ready().await).then_some(());
                eventually("/readyz to tell of the full disk", &is_unready).await;
                sleep(self.lasts).await;
                limit_files("unlimited");
                // An operator may well restart it, which must find the files whole.
                if self.dice.is_multiple_of(2) {
                    process.end("KILL").await;
                } else {
                    *place = Some(process);
                }
            }
            other => unreachable!("{other:?} strikes no process"),
        }
    }

    async fn on_server(&self, stage: &Stage) {
        let servers = stage.servers.as_ref().expect("only a cluster has servers");
        if self.fault == Fault::DatabaseCrash {
            let mut database = servers.database.lock().await;
            database.crash().await;
            sleep(self.lasts).await;
            return database.restart().await;
        }
        let mut redis = servers.redis.lock().await;
        match self.fault {
            Fault::RedisFlush => drop(redis.command("FLUSHALL").await),
            Fault::RedisCrash => {
                redis.stop().await;
                sleep(self.lasts).await;
                redis.restart().await;
            }
            Fault::RedisFailover => {
                // Its copy on disk is also the old data that later crashes come back with.
                let replica = Redis::start_replica(&redis).await;
                replica.command("REPLICAOF NO ONE").await;
                sleep(self.lasts).await;
                redis.stop().await;
                let links = stage.workers.iter().flat_map(|worker| &worker.links);
                links.for_each(|links| links.redis.redirect(replica.port()));
                *redis = replica;
            }
            other => unreachable!("{other:?} strikes no server"),
        }
    }

    /// Strikes one worker's link, or everybody's.
    async fn on_links(&self, stage: &Stage, pick: fn(&Links) -> &Proxy) {
        let mut links: Vec<&Proxy> =
            stage.workers.iter().flat_map(|worker| &worker.links).map(pick).collect();
        if self.dice % 5 < 3 {
            links = vec![links[self.dice % links.len()]];
        }
        for link in &links {
            match self.fault {
                Fault::RedisCut | Fault::DatabaseCut => link.cut(),
                _ => link.set_delay(Duration::from_millis([20, 100, 500, 3000][self.dice % 4])),
            }
        }
        sleep(self.lasts).await;
        for link in links {
            link.restore();
            link.set_delay(Duration::ZERO);
        }
    }

    async fn on_carrier(&self, stage: &Stage) {
        let carrier = stage.carrier();
        let throttled = Answer::Throttled { retry_after: Duration::from_secs(1) };
        let rubbish =
            [Answer::Rubbish, Answer::EmptyField, Answer::MissingField, Answer::Disconnect];
        let refusals =
            [Answer::Unavailable, Answer::InternalError, Answer::WrongPassword, throttled];
        match self.fault {
            Fault::CarrierDelay => {
                carrier.set_latency(SLOW_ANSWER);
                sleep(LATENCY * 2).await;
                carrier.set_latency(LATENCY);
                return sleep(SLOW_ANSWER).await;
            }
            Fault::CarrierHang => {
                let timed_out = Instant::now() + LONGEST_FAULT + TIMEOUT;
                stage.hanging.lock().push((HANGING_CALLS, timed_out));
                carrier.set_fault(Answer::Hang.times(HANGING_CALLS as u64));
            }
            Fault::CarrierRubbish => carrier.set_fault(rubbish[self.dice % 4].clone()),
            Fault::CarrierRefusal => carrier.set_fault(refusals[self.dice % 4].clone()),
            other => unreachable!("{other:?} strikes no carrier"),
        }
        sleep(self.lasts).await;
        carrier.clear_fault();
    }
}
