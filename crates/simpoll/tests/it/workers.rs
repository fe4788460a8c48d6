//! Several processes of the built binary, and what happens when they or their servers fail.

use std::time::{Duration, Instant};

use simpoll_sim::Simulator;

use crate::support::*;

/// An API process and `workers` workers, with these cards due every `interval` seconds.
pub async fn cluster(
    installation: &Installation,
    workers: usize,
    cards: usize,
    interval: u32,
) -> (Process, Vec<Process>) {
    let front = Process::start(installation, "api").await;
    front.api.only_check(&[("real_name", interval)]).await;
    front.api.add_cards(0..cards).await;
    let mut started = Vec::new();
    for _ in 0..workers {
        started.push(Process::start(installation, "worker").await);
    }
    (front, started)
}

/// Ends once the carrier has seen this many more calls.
pub async fn more_calls(carrier: &Simulator, calls: u64) {
    let goal = carrier.record().calls() + calls;
    carrier.wait_until(|record| record.calls() >= goal).await;
}

/// Ends once exactly this many cards have a real-name check in the database.
pub async fn wait_for_written(installation: &Installation, cards: usize) {
    let count = "SELECT count(last_realname_check_at) FROM iot_cards";
    let written = async || (installation.sql(count).await == [cards.to_string()]).then_some(());
    eventually("the checks to be written", &written).await;
}

on_cluster!(three_workers_share_the_limit_and_follow_its_changes);
async fn three_workers_share_the_limit_and_follow_its_changes(on: Deployment) {
    let installation = Installation::new(on).await;
    let carrier = &installation.carrier;
    carrier.set_latency(Duration::from_millis(300));
    let (front, workers) = cluster(&installation, 3, 400, 1).await;
    for limit in [50, 80, 10] {
        front.api.set_limit("realname", limit).await;
        let limit = limit as usize;
        front.api.wait_for_slots("realname", limit as u32).await;
        carrier.wait_until(|record| record.in_flight() == limit).await;
        carrier.reset_peaks();
        more_calls(carrier, 6 * limit as u64).await;
        assert_eq!(carrier.record().peak(), limit);
    }
    for worker in workers {
        assert!(worker.log().contains("check succeeded"), "every worker has its share");
        assert!(worker.end("TERM").await.success());
    }
    front.api.wait_for_slots("realname", 0).await;
}

on_cluster!(a_killed_workers_slots_and_cards_come_back_by_themselves);
async fn a_killed_workers_slots_and_cards_come_back_by_themselves(on: Deployment) {
    let installation = Installation::new(on).await.with_config("timeout = '8s'");
    let held = installation.carrier.hold_calls();
    let (front, mut workers) = cluster(&installation, 1, 70, 3600).await;
    held.wait_for(50).await;
    workers.remove(0).end("KILL").await;
    let killed = Instant::now();
    held.release_all();
    front.api.wait_for_slots("realname", 0).await;
    assert!(killed.elapsed() < Duration::from_secs(15), "the lease is ten seconds");

    let _successor = Process::start(&installation, "worker").await;
    wait_for_written(&installation, 70).await;
}

on_cluster!(a_flush_loses_no_limit_no_card_and_no_call_in_flight);
async fn a_flush_loses_no_limit_no_card_and_no_call_in_flight(on: Deployment) {
    let installation = Installation::new(on).await.with_config("timeout = '5m'");
    let held = installation.carrier.hold_calls();
    let (front, _workers) = cluster(&installation, 3, 120, 3600).await;
    front.api.set_limit("realname", 60).await;
    held.wait_for(60).await;

    installation.redis::<()>("FLUSHALL");
    let healed = |status: &Value| {
        status["current_concurrency"] == 60 && status["reject_count_1h"].as_u64() > Some(10)
    };
    front.api.wait_for("/concurrency/realname", healed).await;
    assert_eq!(installation.redis::<u32>("GET polling:concurrency:config:realname"), 60);
    assert_eq!(installation.carrier.record().calls(), 60);

    held.release_all();
    installation.carrier.wait_until(|record| record.distinct_cards(Kind::RealName) == 120).await;
    assert_eq!(installation.carrier.record().peak(), 60);
    assert_eq!(installation.redis::<u32>("ZCARD polling:queue:realname"), 120);
}

on_cluster!(claiming_stops_while_the_database_is_down_and_readiness_says_so);
async fn claiming_stops_while_the_database_is_down_and_readiness_says_so(on: Deployment) {
    let app = App::start(on).await;
    app.api.only_check(&[("real_name", 1)]).await;
    app.api.add_cards(0..5).await;
    let readiness = |wanted: u16| {
        let probe = app.api.http.get(format!("{}/readyz", app.api.url));
        async move { (probe.send().await.unwrap().status() == wanted).then_some(()) }
    };
    app.cluster().database_proxy.cut();
    eventually("not being ready", || readiness(503)).await;
    app.api.wait_for_slots("realname", 0).await;
    let calls = app.carrier.record().calls();
    app.advance(Duration::from_secs(60));
    eventually("the cards to be due", || async {
        let due = format!("ZCOUNT polling:queue:realname -inf {}", app.now().timestamp());
        (app.redis::<u32>(&due) == 5).then_some(())
    })
    .await;
    assert_eq!(app.api.call("GET", "/cards", Value::Null).await.0, 503);
    assert_eq!(app.carrier.record().calls(), calls);

    app.cluster().database_proxy.restore();
    eventually("being ready", || readiness(200)).await;
    more_calls(&app.carrier, 5).await;
}
