//! Both implementations give the same answers to the same random calls.

use std::time::Duration;

use fastrand::Rng;
use simpoll_coord::{
    Claim, Due, Exchange, Hold, LaneRequest, Placement, Requeue, Settlement, Tally,
};
use simpoll_core::{CardId, Job, Lane, TaskType, Time};
use strum::VariantArray;

use crate::rig::*;

#[tokio::test]
async fn memory_and_redis_agree() {
    for seed in 0..3 {
        let (redis, _server) = Rig::with_server().await;
        let mut players = [Rig::memory().healed().await, redis].map(|rig| Player::new(rig, seed));
        for step in 0..1200 {
            let (memory, redis) = (players[0].play().await, players[1].play().await);
            assert_eq!(memory, redis, "seed {seed}, step {step}");
        }
    }
}

struct Player {
    rig: Rig,
    random: Rng,
    lanes: Vec<Lane>,
    claims: Vec<(Lane, Claim)>,
}

impl Player {
    fn new(rig: Rig, seed: u64) -> Self {
        let jobs = [Job::RealName, Job::Package, Job::Command, Job::Status];
        let lanes = jobs.iter().flat_map(|&job| [lane_of(job, "default"), lane_of(job, "b")]);
        Self { rig, random: Rng::with_seed(seed), lanes: lanes.collect(), claims: Vec::new() }
    }

    /// Makes one call, and describes its answer.
    async fn play(&mut self) -> String {
        let (rig, lane) = (self.rig.clone(), self.lane());
        let task_type = TaskType::VARIANTS[self.random.usize(..4)];
        let answer = match self.random.u8(..22) {
            0..5 => self.exchange().await,
            5..8 => format!("{:?}", rig.settle(&self.settlement()).await),
            8..12 => format!("{:?}", rig.place(&lane, &self.placements()).await),
            12..15 => {
                let longest = [1000, 3_000_000, 20_000_000, 900_000_000][self.random.usize(..4)];
                rig.clock().advance(Duration::from_micros(self.random.u64(..longest)));
                format!("{:?}", rig.backlogs(&self.lanes).await)
            }
            15 => format!("{:?}", rig.due_times(self.card(), &self.lanes).await),
            16 => format!("{:?}", (rig.slot_status(task_type).await, rig.tally(task_type).await)),
            17 => format!("{:?}", rig.set_limit(task_type, self.random.u32(1..20)).await),
            18 => {
                rig.plant_stuck_slots(task_type, self.random.u32(..4)).await;
                format!("{:?}", rig.slot_status(task_type).await)
            }
            19 => format!("{:?}", rig.reset_slots(task_type).await),
            20 => {
                let hold = Hold { until: self.time(), ..hold_until(0) };
                let hold = self.random.bool().then_some(&hold);
                format!("{:?}", rig.set_hold(&lane.account, hold).await)
            }
            _ => {
                let spacing = Duration::from_micros(self.random.u64(..2_000_000));
                format!("{:?}", rig.reserve_turn(&lane.account, spacing).await)
            }
        };
        assert!(!answer.contains("Err("), "{answer}");
        format!("{answer}, woken: {}", rig.was_woken().await)
    }

    async fn exchange(&mut self) -> String {
        let random = &mut self.random;
        random.shuffle(&mut self.lanes);
        let lanes =
            self.lanes[..random.usize(..=self.lanes.len())].iter().map(|lane| LaneRequest {
                lane: lane.clone(),
                keep: random.u32(..3),
                extra: random.u32(..5),
                ready_calls: random.u32(..2),
                spare_cards: random.u32(..3),
                batch_size: random.u32(1..3),
                claim_for: Duration::from_millis(random.u64(..30_000)),
                account_limit: random.bool().then(|| random.u32(1..12)),
                contending: random.bool(),
            });
        let exchange = Exchange { lanes: lanes.collect(), rejections: vec![TaskType::Package] };
        let grant = self.rig.exchange(&exchange).await.unwrap();
        for (request, granted) in exchange.lanes.iter().zip(&grant.lanes) {
            self.claims.extend(granted.claims.iter().map(|&claim| (request.lane.clone(), claim)));
        }
        format!("{grant:?}")
    }

    fn settlement(&mut self) -> Settlement {
        let mut requeues: Vec<_> = self.lanes.iter().map(|lane| (lane.clone(), vec![])).collect();
        self.random.shuffle(&mut self.claims);
        for (lane, claim) in self.claims.split_off(self.claims.len() / 3) {
            let next = [None, Some(claim.was_due), Some(self.due())][self.random.usize(..3)];
            let batch = requeues.iter_mut().find(|batch| batch.0 == lane).unwrap();
            batch.1.push(Requeue { claim, next });
        }
        let tally = Tally { successes: 2, failures: 1, duration_ms: self.random.u64(..1 << 36) };
        Settlement {
            requeues,
            placements: vec![(self.lane(), self.placements())],
            tallies: vec![(TaskType::RealName, tally)],
            cached: vec![],
        }
    }

    fn placements(&mut self) -> Vec<(CardId, Placement)> {
        (0..self.random.u8(..20)).map(|_| (self.card(), self.placement())).collect()
    }

    fn placement(&mut self) -> Placement {
        match self.random.u8(..9) {
            0 => Placement::Remove,
            7.. => Placement::Urge { rank: self.random.u8(..3), only_if_due: self.random.bool() },
            1..4 => Placement::NoLaterThan(self.due()),
            _ => Placement::Within {
                due: self.time(),
                latest: self.time(),
                even_if_claimed: self.random.bool(),
            },
        }
    }

    fn due(&mut self) -> Due {
        if self.random.u8(..6) == 0 {
            Due::Urgent(self.random.u8(..))
        } else {
            Due::At(self.time())
        }
    }

    fn time(&mut self) -> Time {
        self.rig.clock().now() - secs(30) + Duration::from_micros(self.random.u64(..60_000_000))
    }

    /// Redis breaks ties by a member's text, which is numeric order only at equal length.
    fn card(&mut self) -> CardId {
        CardId(self.random.i64(10..40))
    }

    fn lane(&mut self) -> Lane {
        self.lanes[self.random.usize(..self.lanes.len())].clone()
    }
}
