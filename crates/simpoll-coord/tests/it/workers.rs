//! Several workers on one Redis.

use std::time::Duration;

use chrono::Utc;
use simpoll_coord::{Clock, LaneRequest, SLOT_LEASE};
use simpoll_core::{AccountName, Job};
use simpoll_testbed::Redis;
use tokio::task::JoinSet;

use crate::rig::*;

#[tokio::test]
async fn racing_workers_share_the_limit_and_no_card() {
    let (rig, _server) = Rig::with_server().await;
    rig.put(1..=100, by(0)).await;
    let workers = (0..8).map(|_| rig.colleague());
    let racing: JoinSet<_> = workers.map(|rig| async move { rig.serve(ask(0, 9)).await }).collect();
    let mut claimed: Vec<i64> = racing.join_all().await.iter().flat_map(cards).collect();
    assert_eq!((claimed.len(), rig.current().await), (50, 50));
    claimed.sort();
    claimed.dedup();
    assert_eq!(claimed.len(), 50);
}

#[tokio::test]
async fn an_account_limit_spans_workers() {
    let (rig, _server) = Rig::with_server().await;
    rig.serve(LaneRequest { lane: lane_of(Job::CardData, "default"), ..ask(7, 0) }).await;
    let request = LaneRequest { account_limit: Some(10), ..ask_ready(0, 9) };
    assert_eq!(rig.colleague().serve(request).await.slots, 3);
}

#[tokio::test]
async fn a_dead_workers_slots_pass_to_another() {
    let (dead, _server) = Rig::with_server().await;
    let heir = dead.colleague();
    dead.serve(ask(50, 0)).await;
    let grant = heir.serve(ask_ready(0, 50)).await;
    assert_eq!((grant.slots, grant.view.held_by_others, grant.view.rivals), (0, 50, 1));
    heir.clock().advance(SLOT_LEASE);
    assert_eq!((heir.serve(ask_ready(0, 50)).await.slots, heir.current().await), (50, 50));
}

#[tokio::test]
async fn a_contender_is_a_rival_for_half_a_second() {
    let (rig, _server) = Rig::with_server().await;
    rig.colleague().serve(LaneRequest { contending: true, ..ask(0, 0) }).await;
    assert_eq!(rig.serve(ask(1, 0)).await.view.rivals, 1);
    rig.clock().advance(Duration::from_millis(500));
    assert_eq!(rig.serve(ask(1, 0)).await.view.rivals, 0);
}

#[tokio::test]
async fn a_new_worker_needs_no_healing_and_is_woken_by_the_others() {
    let (rig, _server) = Rig::with_server().await;
    let newcomer = rig.colleague();
    assert!(!newcomer.needs_healing().await.unwrap());
    assert!(!newcomer.was_woken().await);
    rig.put([1], urgent(0)).await;
    assert!(newcomer.was_woken().await);
}

#[tokio::test]
async fn a_slow_signer_does_not_end_its_successors_right() {
    let (slow, _server) = Rig::with_server().await;
    let account = AccountName::default();
    assert!(slow.begin_sign_in(&account, secs(5)).await.unwrap());
    slow.clock().advance(secs(5));
    assert!(slow.colleague().begin_sign_in(&account, secs(5)).await.unwrap());
    slow.finish_sign_in(&account, None).await.unwrap();
    assert!(!slow.begin_sign_in(&account, secs(5)).await.unwrap());
}

#[tokio::test]
async fn a_wrong_clock_is_set_before_it_can_end_anyones_lease() {
    let server = Redis::start().await;
    let right = Rig::connect(&server.url(), Clock::default()).healed().await;
    right.serve(ask(50, 0)).await;
    let clock = Clock::default();
    clock.set(Utc::now() + secs(86_400), std::time::Instant::now());
    assert_eq!(Rig::connect(&server.url(), clock.clone()).current().await, 50);
    assert!((clock.now() - Utc::now()).num_seconds().abs() < 60);
}
