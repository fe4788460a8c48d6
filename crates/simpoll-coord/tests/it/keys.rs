//! What other software sees in Redis, and what it may leave there.

use std::time::Duration;

use simpoll_coord::{
    CachedCard, Clock, Coordinator, Due, Exchange, Placement, RedisCoordinator, RedisSettings,
    Settlement, SlotReset, Tally,
};
use simpoll_core::{CardId, ConfigId, Job, RealName, TaskType};

use crate::rig::*;

#[tokio::test]
async fn counts_and_statistics_are_plain_integers_that_restart_while_idle() {
    let (rig, server) = Rig::with_server().await;
    let url = server.url();
    let tallies = vec![(TaskType::RealName, Tally { successes: 1, failures: 2, duration_ms: 123 })];
    rig.settle(&Settlement { tallies, ..Settlement::default() }).await.unwrap();
    let exchange = Exchange { lanes: vec![ask(31, 0)], rejections: vec![TaskType::RealName] };
    rig.exchange(&exchange).await.unwrap();

    let counts = "MGET polling:concurrency:config:realname polling:concurrency:current:realname";
    let slots = "HMGET polling:stats:concurrency:realname \
                 current_concurrency peak_concurrency reject_count_1h";
    let outcomes =
        "HMGET polling:stats:realname success_count_1h failure_count_1h total_duration_1h";
    assert_eq!(plain::<Vec<String>>(&url, counts).await, ["50", "31"]);
    assert_eq!(plain::<Vec<String>>(&url, slots).await, ["31", "31", "1"]);
    assert_eq!(plain::<Vec<String>>(&url, outcomes).await, ["1", "2", "123"]);

    rig.clock().advance(secs(3600));
    rig.grant([]).await;
    assert_eq!(plain::<Vec<String>>(&url, slots).await, ["0", "31", "0"]);
    assert_eq!(plain::<Vec<String>>(&url, outcomes).await, ["0", "0", "0"]);
}

#[tokio::test]
async fn queues_are_scored_in_unix_seconds() {
    let (rig, server) = Rig::with_server().await;
    let due = Placement::NoLaterThan(Due::At(at(60) + Duration::from_millis(25)));
    rig.put([7], due).await;
    rig.put_in(&lane_of(Job::Command, "unicom"), [7], due).await;
    for key in ["polling:queue:realname", "polling:queue:stoprestart:unicom"] {
        assert_eq!(plain::<f64>(&server.url(), &format!("ZSCORE {key} 7")).await, 1800000060.025);
    }
}

#[tokio::test]
async fn the_prefix_starts_every_key() {
    let server = simpoll_testbed::Redis::start().await;
    let settings = RedisSettings { url: server.url(), prefix: "fleet".into(), worker: "a".into() };
    let coordinator = RedisCoordinator::new(settings, Clock::default()).unwrap();
    coordinator.place(&lane(), &[(CardId(1), by(0))]).await.unwrap();
    coordinator.cache(&[cached(1)]).await.unwrap();
    coordinator.exchange(&Exchange { lanes: vec![ask(1, 1)], rejections: vec![] }).await.unwrap();
    let keys: Vec<String> = plain(&server.url(), "KEYS *").await;
    assert!(keys.len() > 3 && keys.iter().all(|key| key.starts_with("fleet:")), "{keys:?}");
}

#[tokio::test]
async fn a_cached_card_is_a_hash_that_expires() {
    let (rig, server) = Rig::with_server().await;
    let url = server.url();
    let read = "HMGET polling:card:7 real_name_status last_realname_check_at matched_config_id";
    rig.cache(&[cached(7)]).await.unwrap();
    assert_eq!(plain::<Vec<String>>(&url, read).await, ["1", "2027-01-15T08:00:00Z", "3"]);
    assert!((1..=120).contains(&plain::<i64>(&url, "TTL polling:card:7").await));

    let blank = CachedCard { last_realname_check_at: None, matched_config_id: None, ..cached(7) };
    rig.cache(&[blank]).await.unwrap();
    assert_eq!(plain::<Vec<String>>(&url, read).await, ["1", "", ""]);
    rig.forget_cached(&[CardId(7)]).await.unwrap();
    assert!(!plain::<bool>(&url, "EXISTS polling:card:7").await);
}

#[tokio::test]
async fn a_spoilt_cache_key_fails_only_its_own_write() {
    let (rig, server) = Rig::with_server().await;
    plain::<()>(&server.url(), "SET polling:card:1 text").await;
    let settlement = Settlement {
        placements: vec![(lane(), vec![(CardId(1), by(60))])],
        cached: vec![cached(1), cached(2)],
        ..Settlement::default()
    };
    let failure = rig.settle(&settlement).await.unwrap().unwrap().to_string();
    assert!(failure.contains("polling:card:1") && failure.contains("WRONGTYPE"), "{failure}");
    assert_eq!(rig.due_time(1).await, Some(at(60)));
    assert!(plain::<bool>(&server.url(), "EXISTS polling:card:2").await);
}

#[tokio::test]
async fn foreign_scores_are_served_and_foreign_members_dropped() {
    let (rig, server) = Rig::with_server().await;
    let entries = "0 1 1799999999 2 -inf 3 -1 4 1799999999.123456 5 +inf 6 \
                   0 junk 0 007 0 1.5 0 89860123456789012345 0 9223372036854775808";
    plain::<()>(&server.url(), &format!("ZADD polling:queue:realname {entries}")).await;
    let grant = rig.serve(ask(0, 50)).await;
    let mut claimed = cards(&grant);
    claimed.sort();
    assert_eq!((grant.slots, claimed), (5, vec![1, 2, 3, 4, 5]));
    assert_eq!(rig.backlogs(&[lane()]).await.unwrap()[0].queued, 6);
    assert!(rig.due_time(6).await > Some(at(1_000_000_000)));
}

#[tokio::test]
async fn a_count_set_too_high_stays_until_a_reset() {
    let (rig, server) = Rig::with_server().await;
    plain::<()>(&server.url(), "SET polling:concurrency:current:realname 60").await;
    rig.clock().advance(secs(600));
    assert_eq!((rig.serve(ask_ready(0, 1)).await.slots, rig.current().await), (0, 60));
    let reset = rig.reset_slots(TaskType::RealName).await.unwrap();
    assert_eq!(reset, SlotReset { before: 60, after: 0 });
    assert_eq!(plain::<i64>(&server.url(), "GET polling:concurrency:current:realname").await, 0);
}

#[tokio::test]
async fn a_count_set_too_low_frees_no_slot() {
    let (rig, server) = Rig::with_server().await;
    rig.serve(ask(50, 0)).await;
    for value in ["0", "-5", "junk"] {
        let set = format!("SET polling:concurrency:current:realname {value}");
        plain::<()>(&server.url(), &set).await;
        assert_eq!(rig.colleague().serve(ask_ready(0, 1)).await.slots, 0);
        assert_eq!(rig.current().await, 50);
    }
}

#[tokio::test]
async fn an_unreadable_limit_calls_for_healing() {
    let (rig, server) = Rig::with_server().await;
    plain::<()>(&server.url(), "SET polling:concurrency:config:realname many").await;
    let grant = rig.grant([ask_ready(0, 1)]).await;
    assert_eq!((grant.needs_healing, grant.lanes[0].slots), (true, 0));
    assert_eq!(rig.set_limit(TaskType::RealName, 5).await.unwrap(), None);
}

fn cached(card: i64) -> CachedCard {
    CachedCard {
        card: CardId(card),
        real_name_status: RealName::Verified,
        last_realname_check_at: Some(at(0)),
        matched_config_id: Some(ConfigId(3)),
    }
}
