//! Frozen and cut-off workers, wrong clocks, a Redis that forgets, and starting and stopping.

use std::{fs, process::Command};

use futures_util::future::join_all;
use simpoll_testbed::{Proxy, Redis, output};

use crate::{
    support::*,
    workers::{cluster, wait_for_written},
};

const PATIENT: &str = "timeout = '5m'";
const LIMIT: usize = 5;

/// An API process, with a limit of five and twenty cards that are due once.
async fn front(installation: &Installation) -> Process {
    let (front, _) = cluster(installation, 0, 20, 3600).await;
    front.api.set_limit("realname", LIMIT as i64).await;
    front
}

async fn worker_with(installation: &Installation, variables: &[(&str, &str)]) -> Process {
    let mut command = installation.command(&["serve", "--role", "worker"]);
    command.envs(variables.iter().copied());
    Process::spawn(installation, command).await
}

/// Waits until workers have often found every slot taken, and so had their chance to take one more.
async fn wait_for_rejections(api: &Api) {
    let rejections = |status: &Value| status["reject_count_1h"].as_u64().unwrap_or(0);
    let goal = rejections(&api.get("/concurrency/realname").await) + 20;
    api.wait_for("/concurrency/realname", |status| rejections(status) >= goal).await;
}

on_cluster!(a_worker_that_wakes_after_its_lease_starts_no_call);
async fn a_worker_that_wakes_after_its_lease_starts_no_call(on: Deployment) {
    let installation = Installation::new(on).await.with_config(PATIENT);
    let (front, held) = (front(&installation).await, installation.carrier.hold_calls());
    let sleeper = worker_with(&installation, &[]).await;
    held.wait_for(LIMIT).await;
    sleeper.signal("STOP").await;
    let _other = worker_with(&installation, &[]).await;
    held.wait_for(2 * LIMIT).await;

    held.release(LIMIT);
    sleeper.signal("CONT").await;
    wait_for_rejections(&front.api).await;
    assert!(sleeper.end("TERM").await.success());
    assert_eq!(installation.carrier.record().calls(), 2 * LIMIT as u64);
}

on_cluster!(a_worker_that_is_cut_off_from_redis_hangs_up_before_its_slots_pass_to_another);
async fn a_worker_that_is_cut_off_from_redis_hangs_up_before_its_slots_pass_to_another(
    on: Deployment,
) {
    let installation = Installation::new(on).await.with_config(PATIENT);
    let (_front, held) = (front(&installation).await, installation.carrier.hold_calls());
    let link = Proxy::to(installation.cluster().redis.port()).await;
    let url = format!("redis://127.0.0.1:{}", link.port());
    let _cut_off = worker_with(&installation, &[("SIMPOLL_REDIS_URL", &url)]).await;
    held.wait_for(LIMIT).await;
    let _other = worker_with(&installation, &[]).await;

    link.set_delay(std::time::Duration::from_secs(3600));
    installation.carrier.wait_until(|record| record.calls() == 2 * LIMIT as u64).await;
    assert_eq!(installation.carrier.record().peak(), LIMIT);
}

on_cluster!(old_data_in_redis_brings_back_no_limit_and_hides_no_card_or_call);
async fn old_data_in_redis_brings_back_no_limit_and_hides_no_card_or_call(on: Deployment) {
    let mut installation = Installation::new(on).await.with_config(PATIENT);
    let (front, _workers) = cluster(&installation, 2, 0, 3600).await;
    installation.redis::<()>("SAVE");
    let held = installation.carrier.hold_calls();
    front.api.set_limit("realname", LIMIT as i64).await;
    front.api.add_cards(0..20).await;
    held.wait_for(LIMIT).await;

    installation.cluster.as_mut().unwrap().redis.restart().await;
    wait_for_rejections(&front.api).await;
    assert_eq!(installation.redis::<usize>("GET polling:concurrency:config:realname"), LIMIT);
    held.release_all();
    wait_for_written(&installation, 20).await;
    assert_eq!(installation.carrier.record().peak(), LIMIT);
}

on_cluster!(workers_follow_a_sentinel_failover_and_their_calls_still_count);
async fn workers_follow_a_sentinel_failover_and_their_calls_still_count(on: Deployment) {
    for master_dies in [true, false] {
        let mut installation = Installation::new(on).await.with_config(PATIENT);
        let master = &installation.cluster().redis;
        let replica = Redis::start_replica(master).await;
        let sentinel = Redis::start_sentinel("main", master).await;
        let url = format!("redis+sentinel://127.0.0.1:{}/main", sentinel.port());
        let variables = [("SIMPOLL_REDIS_URL", url.as_str())];
        assert!(front(&installation).await.end("TERM").await.success());
        let held = installation.carrier.hold_calls();
        let _first = worker_with(&installation, &variables).await;
        held.wait_for(LIMIT).await;

        let fail_over = async || sentinel.command("SENTINEL FAILOVER main").await;
        eventually("a failover", || async { fail_over().await.starts_with("+OK").then_some(()) })
            .await;
        if master_dies {
            installation.cluster.as_mut().unwrap().redis.stop().await;
        }
        let new_port = format!("\r\n{}\r\n", replica.port());
        let is_done = async || sentinel.command("SENTINEL MASTERS").await.contains(&new_port);
        eventually("its end", || async { is_done().await.then_some(()) }).await;
        // With no record of the calls, only their worker can keep them counted.
        replica
            .command("DEL polling:concurrency:leases polling:concurrency:current:realname")
            .await;
        let mut command = installation.command(&["serve"]);
        command.envs(variables);
        let newcomer = Process::spawn(&installation, command).await;
        wait_for_rejections(&newcomer.api).await;

        held.release_all();
        wait_for_written(&installation, 20).await;
        assert_eq!(installation.carrier.record().peak(), LIMIT, "master dies: {master_dies}");
    }
}

on_cluster!(workers_whose_clocks_are_days_apart_keep_to_the_time_of_redis);
async fn workers_whose_clocks_are_days_apart_keep_to_the_time_of_redis(on: Deployment) {
    let installation = Installation::new(on).await.with_config(PATIENT);
    let (front, held) = (front(&installation).await, installation.carrier.hold_calls());
    let started = chrono::Utc::now();
    let library = output(Command::new("faketime").args(["-f", "+0", "printenv", "LD_PRELOAD"]));
    let mut workers = Vec::new();
    // The one that is ahead would take the other's leases for lapsed, and checked cards for due.
    for (offset, days) in [("-2d", -2), ("+2d", 2)] {
        let variables =
            [("LD_PRELOAD", &*library), ("FAKETIME", offset), ("DONT_FAKE_MONOTONIC", "1")];
        let worker = worker_with(&installation, &variables).await;
        let its_day = (started + chrono::TimeDelta::days(days)).format("\"%F").to_string();
        let next_day = (started + chrono::TimeDelta::days(days + 1)).format("\"%F").to_string();
        assert!(worker.log().contains(&its_day) || worker.log().contains(&next_day));
        workers.push(worker);
        held.wait_for(LIMIT).await;
    }
    wait_for_rejections(&front.api).await;
    held.release_all();
    wait_for_written(&installation, 20).await;

    let record = installation.carrier.record();
    assert_eq!((record.peak(), record.calls()), (LIMIT, 20));
    for card in front.api.items("/cards").await {
        assert!((started..chrono::Utc::now()).contains(&time(&card["last_realname_check_at"])));
    }
}

on_both!(sigterm_writes_the_calls_that_finish_and_hands_back_the_rest);
async fn sigterm_writes_the_calls_that_finish_and_hands_back_the_rest(on: Deployment) {
    let installation = Installation::new(on).await.with_config(PATIENT);
    let server = Process::start(&installation, "all").await;
    let held = installation.carrier.hold_calls();
    server.api.only_check(&[("real_name", 3600)]).await;
    server.api.add_cards(0..5).await;
    held.wait_for(5).await;

    server.signal("TERM").await;
    held.release(3);
    assert!(server.end("TERM").await.success());
    wait_for_written(&installation, 3).await;
    held.release_all();
    // A claim that had been left to run out would take five minutes.
    let _successor = Process::start(&installation, "all").await;
    wait_for_written(&installation, 5).await;
    assert_eq!(installation.carrier.record().calls(), 7);
}

on_cluster!(workers_that_start_together_migrate_once);
async fn workers_that_start_together_migrate_once(on: Deployment) {
    let installation = Installation::new(on).await;
    installation.write_config();
    let in_a_new_schema = [("SIMPOLL_DATABASE_SCHEMA", "together")];
    for worker in join_all((0..5).map(|_| worker_with(&installation, &in_a_new_schema))).await {
        assert!(worker.is_ready().await);
    }
    assert_eq!(installation.sql("SELECT count(*) FROM together.simpoll_schema").await, ["1"]);
    let configs = "SELECT count(*) FROM together.tb_polling_config";
    assert_eq!(installation.sql(configs).await, ["3"]);
}

on_both!(a_database_from_a_newer_release_is_refused_untouched);
async fn a_database_from_a_newer_release_is_refused_untouched(on: Deployment) {
    let installation = Installation::new(on).await;
    let server = Process::start(&installation, "all").await;
    server.api.add_card(1).await;
    assert!(server.end("TERM").await.success());
    installation.sql("UPDATE simpoll_schema SET version = version + 1").await;
    let contents = async || match on {
        Deployment::Embedded => {
            fs::read(installation.folder.path().join("simpoll-data/simpoll.db")).unwrap()
        }
        Deployment::Cluster => {
            let dump = "SELECT schema_to_xml('public', true, true, '')";
            installation.sql(dump).await.concat().into_bytes()
        }
    };
    let before = contents().await;

    for command in [&["serve"][..], &["token", "create", "late", "--role", "admin"]] {
        let refusal = installation.command(command).output().await.unwrap();
        let message = String::from_utf8(refusal.stderr).unwrap();
        assert!(!refusal.status.success() && message.contains("newer simpoll"), "{message}");
    }
    assert!(contents().await == before);
}

on_both!(a_shells_low_limit_on_open_files_costs_no_slot: embedded = Embedded);
async fn a_shells_low_limit_on_open_files_costs_no_slot(on: Deployment) {
    let installation = Installation::new(on).await.with_config(PATIENT);
    installation.write_config();
    let server = Process::spawn(&installation, installation.serve_under("-Sn 64")).await;
    let held = installation.carrier.hold_calls();
    server.api.only_check(&[("real_name", 3600)]).await;
    server.api.set_limit("realname", 100).await;
    server.api.add_cards(0..100).await;
    held.wait_for(100).await;
    assert_eq!(installation.carrier.record().calls(), 100);
}
