//! Reaching Redis, losing it, and getting it back.

use std::time::Duration;

use simpoll_coord::{Clock, Coordinator, Exchange, RedisCoordinator, RedisSettings};
use simpoll_testbed::{Proxy, Redis, eventually};

use crate::rig::*;

#[tokio::test]
async fn calls_in_flight_count_again_after_a_flush() {
    let (rig, server) = Rig::with_server().await;
    let other = rig.colleague();
    rig.serve(ask(30, 0)).await;
    other.serve(ask(15, 0)).await;
    plain::<()>(&server.url(), "FLUSHALL").await;

    let grant = rig.grant([ask_ready(30, 20)]).await;
    assert_eq!((grant.needs_healing, grant.lanes[0].slots, grant.types[0].current), (true, 30, 30));
    rig.restore_limits().await;
    rig.mark_healed(secs(2)).await.unwrap();
    assert_eq!(rig.serve(ask_ready(30, 20)).await.slots, 30);
    other.serve(ask(15, 0)).await;
    rig.clock().advance(secs(2));
    assert_eq!((rig.serve(ask_ready(30, 20)).await.slots, rig.current().await), (35, 50));
}

#[tokio::test]
async fn a_flush_during_healing_is_not_marked_as_healed() {
    let (rig, server) = Rig::with_server().await;
    plain::<()>(&server.url(), "FLUSHALL").await;
    rig.mark_healed(secs(0)).await.unwrap();
    rig.restore_limits().await;
    assert!(rig.needs_healing().await.unwrap());
}

#[tokio::test]
async fn a_restart_with_old_data_grants_nothing_until_healed() {
    let (rig, mut server) = Rig::with_server().await;
    rig.put([1], by(0)).await;
    plain::<()>(&server.url(), "SAVE").await;
    server.stop().await;
    assert!(rig.exchange(&Exchange::default()).await.is_err());
    server.restart().await;

    let grant = rig.grant([ask(0, 1)]).await;
    assert_eq!((grant.needs_healing, grant.types[0].limit), (true, 50));
    assert_eq!((grant.lanes[0].slots, grant.lanes[0].view.due), (0, 1));
    assert!(rig.colleague().needs_healing().await.unwrap());
    rig.mark_healed(secs(0)).await.unwrap();
    assert_eq!(rig.serve(ask(0, 1)).await.slots, 1);
}

#[tokio::test]
async fn a_cut_or_silent_link_fails_calls_and_then_recovers_without_healing() {
    let (direct, server) = Rig::with_server().await;
    let proxy = Proxy::to(server.port()).await;
    let rig = Rig::redis(&format!("redis://127.0.0.1:{}", proxy.port()));
    rig.ping().await.unwrap();

    proxy.cut();
    assert!(rig.needs_healing().await.is_err());
    proxy.restore();
    assert!(!rig.needs_healing().await.unwrap());

    proxy.set_delay(secs(3600));
    assert_eq!(rig.ping().await.unwrap_err().to_string(), "Redis: no answer within 2 s");
    proxy.set_delay(Duration::ZERO);
    assert!(!rig.was_woken().await);
    direct.put([1], urgent(0)).await;
    assert!(rig.was_woken().await);
}

#[tokio::test]
async fn an_exchange_from_an_abandoned_connection_returns_no_slot() {
    let (rig, server) = Rig::with_server().await;
    let proxy = Proxy::to(server.port()).await;
    // Two coordinators of one name stand for a worker's old connection and its new one.
    let [old, new] = [server.port(), proxy.port()].map(|port| {
        let url = format!("redis://127.0.0.1:{port}");
        let settings = RedisSettings { url, prefix: "polling".into(), worker: "same".into() };
        RedisCoordinator::new(settings, rig.clock().clone()).unwrap()
    });
    new.ping().await.unwrap();
    proxy.cut();
    assert!(new.ping().await.is_err());
    proxy.restore();

    new.exchange(&Exchange { lanes: vec![ask(9, 0)], rejections: vec![] }).await.unwrap();
    let error = old.exchange(&Exchange::default()).await.unwrap_err().to_string();
    assert!(error.contains("overtaken"), "{error}");
    assert_eq!(rig.current().await, 9);
}

#[tokio::test]
async fn a_password_is_used_and_never_shown() {
    let server = Redis::start_with(&["--requirepass", "p@ss-right"]).await;
    let url = |login: &str| format!("redis://{login}127.0.0.1:{}/3", server.port());
    Rig::redis(&url(":p%40ss-right@")).healed().await;
    assert!(plain::<bool>(&url(":p%40ss-right@"), "EXISTS polling:state").await);
    for (login, cause) in [(":ss-wrong@", "WRONGPASS"), ("", "NOAUTH")] {
        let error = Rig::redis(&url(login)).ping().await.unwrap_err().to_string();
        assert!(error.contains(cause) && !error.contains("ss-"), "{error}");
    }
}

#[test]
fn a_bad_url_is_refused_without_being_quoted() {
    for url in [
        "secret",
        "http://:secret@127.0.0.1",
        "redis://:secret@127.0.0.1/first",
        "redis+sentinel://:secret@127.0.0.1:26379",
        "redis+sentinel://:secret@127.0.0.1:26379/",
        "redis+sentinel://:secret@127.0.0.1:port/main",
        "redis+sentinel://127.0.0.1/main?password=secret",
    ] {
        let settings = RedisSettings { url: url.into(), prefix: "p".into(), worker: "w".into() };
        let error = RedisCoordinator::new(settings, Clock::default()).err().expect(url).to_string();
        assert!(error.contains("must look like") && !error.contains("secret"), "{error}");
    }
}

#[tokio::test]
async fn redis_cluster_is_refused_by_name() {
    let server = Redis::start_with(&["--cluster-enabled", "yes"]).await;
    let error = Rig::redis(&server.url()).ping().await.unwrap_err().to_string();
    assert!(error.contains("Redis Cluster is not supported"), "{error}");
}

#[tokio::test]
async fn a_demoted_master_is_given_up() {
    let (rig, server) = Rig::with_server().await;
    let successor = Redis::start().await;
    plain::<()>(&server.url(), &format!("REPLICAOF 127.0.0.1 {}", successor.port())).await;
    assert!(rig.exchange(&Exchange { lanes: vec![ask(1, 0)], rejections: vec![] }).await.is_err());
    let error = rig.ping().await.unwrap_err().to_string();
    assert!(error.contains("not a master"), "{error}");
}

#[tokio::test]
async fn a_sentinel_failover_is_followed_and_calls_for_healing() {
    let mut master = Redis::start_with(&["--repl-diskless-sync-delay", "0"]).await;
    let replica =
        Redis::start_with(&["--replicaof", "127.0.0.1", &master.port().to_string()]).await;
    Rig::redis(&format!("{}/2", master.url())).healed().await.put([1], by(60)).await;
    eventually("the replica has the queue", || async {
        try_plain(&format!("{}/2", replica.url()), "EXISTS polling:queue:realname")
            .await
            .ok()
            .filter(|&exists: &bool| exists)
    })
    .await;

    let sentinel = Redis::start_sentinel("main", &master).await;
    let dead = Proxy::to(sentinel.port()).await;
    dead.cut();
    let hosts = format!("127.0.0.1:{},127.0.0.1:{}", dead.port(), sentinel.port());
    let rig = Rig::redis(&format!("redis+sentinel://{hosts}/main/2"));
    assert!(!eventually("the master is found", || async { rig.needs_healing().await.ok() }).await);

    let fail_over = async || try_plain::<()>(&sentinel.url(), "SENTINEL FAILOVER main").await.ok();
    eventually("the failover starts", &fail_over).await;
    master.stop().await;
    assert!(
        eventually("the new master is found", || async { rig.needs_healing().await.ok() }).await
    );
    assert_eq!(rig.due_time(1).await, Some(at(60)));
}
