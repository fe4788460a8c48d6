//! Slots: taking them, returning them and counting them.

use std::time::Duration;

use async_trait::async_trait;
use simpoll_carrier::{Answers, Call, CardRef, Connector, Failure, Traits};
use simpoll_core::{Change, Fact};
use simpoll_sim::Hold;

use crate::{support::*, workers::wait_for_written};

const REALNAME: &str = "/concurrency/realname";

/// A server whose only work is the real-name checks of these cards, held open at the carrier.
pub async fn holding(on: Deployment, cards: usize) -> (App, Hold) {
    let app = App::start(on).await;
    app.api.only_check(&[("real_name", 86_400)]).await;
    let held = app.carrier.hold_calls_of(Kind::RealName);
    app.api.add_cards(0..cards).await;
    held.wait_for(cards.min(50)).await;
    (app, held)
}

/// Checks the count through the API and, in a cluster, in Redis.
pub async fn expect_slots(app: &App, task_type: &str, taken: u32) {
    app.api.wait_for_slots(task_type, taken).await;
    if app.cluster.is_some() {
        assert_eq!(
            app.redis::<u32>(&format!("GET polling:concurrency:current:{task_type}")),
            taken
        );
    }
}

/// Ends once the worker has made further passes, all of which found no free slot.
pub async fn wait_for_rejections(app: &App) -> Value {
    let before = app.api.get(REALNAME).await["reject_count_1h"].as_u64().unwrap();
    // The count restarts if the hour happens to turn.
    let grown = |now: &Value| now["reject_count_1h"].as_u64().unwrap().abs_diff(before) >= 3;
    app.api.wait_for(REALNAME, grown).await
}

on_both!(a_task_takes_a_free_slot);
async fn a_task_takes_a_free_slot(on: Deployment) {
    let (app, held) = holding(on, 30).await;
    expect_slots(&app, "realname", 30).await;
    app.api.add_card(30).await;
    held.wait_for(31).await;
    expect_slots(&app, "realname", 31).await;
}

on_both!(a_task_that_finds_no_slot_waits_and_runs_once_one_is_free);
async fn a_task_that_finds_no_slot_waits_and_runs_once_one_is_free(on: Deployment) {
    let (app, held) = holding(on, 50).await;
    app.api.add_card(50).await;
    wait_for_rejections(&app).await;
    assert_eq!(app.carrier.record().calls(), 50);
    expect_slots(&app, "realname", 50).await;
    assert!(time(&app.api.card(50).await["next_checks"]["realname"]) <= app.now());

    held.release(1);
    app.carrier.wait_until(|record| record.calls_for(iccid(50), Kind::RealName) == 1).await;
    assert_eq!(app.carrier.record().peak(), 50);
    assert_eq!(app.logs.find("ERROR", ""), [] as [Value; 0]);
}

on_both!(a_success_returns_its_slot);
async fn a_success_returns_its_slot(on: Deployment) {
    let (app, held) = holding(on, 2).await;
    held.release(1);
    expect_slots(&app, "realname", 1).await;
    held.release(1);
    expect_slots(&app, "realname", 0).await;
}

on_both!(a_failure_or_a_timeout_returns_its_slot);
async fn a_failure_or_a_timeout_returns_its_slot(on: Deployment) {
    let app = App::start_in(Installation::new(on).await.with_config("timeout = '1s'")).await;
    app.api.only_check(&[("real_name", 3600)]).await;
    app.carrier.card(iccid(0)).set_fault(Fault::Hang);
    app.carrier.card(iccid(1)).set_unknown(true);
    app.api.add_cards(0..2).await;
    for number in 0..2 {
        app.api.wait_for_card(number, |card| card["last_error"].is_string()).await;
    }
    expect_slots(&app, "realname", 0).await;
}

struct PanicsOnCardZero(Box<dyn Connector>);

#[async_trait]
impl Connector for PanicsOnCardZero {
    fn traits(&self) -> &Traits {
        self.0.traits()
    }

    async fn read(
        &self,
        call: &Call<'_>,
        fact: Fact,
        cards: &[CardRef<'_>],
    ) -> Result<Answers, Failure> {
        assert_ne!(cards[0].iccid.as_str(), iccid(0), "a bug in a connector");
        self.0.read(call, fact, cards).await
    }

    async fn change(
        &self,
        call: &Call<'_>,
        change: Change,
        card: CardRef<'_>,
        key: &str,
    ) -> Result<(), Failure> {
        self.0.change(call, change, card, key).await
    }
}

on_both!(a_panic_returns_its_slot_and_the_worker_carries_on);
async fn a_panic_returns_its_slot_and_the_worker_carries_on(on: Deployment) {
    let app = App::start_altered(Installation::new(on).await, |settings| {
        let mut account = settings.accounts.remove(0);
        account.connector = Box::new(PanicsOnCardZero(account.connector));
        settings.accounts.push(account);
    })
    .await;
    app.api.only_check(&[("real_name", 3600)]).await;
    app.api.set_limit("realname", 1).await;
    app.api.add_card(0).await;
    app.api.wait_for_card(0, |card| card["last_error"] == "realname: the check panicked").await;
    app.api.add_card(1).await;
    app.api.wait_for_card(1, |card| card["last_realname_check_at"].is_string()).await;
    expect_slots(&app, "realname", 0).await;
}

on_cluster!(no_call_is_made_while_redis_cannot_be_reached);
async fn no_call_is_made_while_redis_cannot_be_reached(on: Deployment) {
    let (app, held) = holding(on, 60).await;
    app.cluster().redis_proxy.cut();
    app.logs.wait_for("ERROR", "no slot can be taken").await;
    held.release_all();
    wait_for_written(&app, 50).await;
    app.api.add_card(60).await;
    assert_eq!(app.api.get(REALNAME).await["warning_codes"], json!(["coordinator_down"]));
    assert_eq!(app.carrier.record().calls(), 50);

    app.cluster().redis_proxy.restore();
    app.carrier.wait_until(|record| record.distinct_cards(Kind::RealName) == 61).await;
}

on_cluster!(a_slot_that_cannot_be_returned_is_logged_with_its_task);
async fn a_slot_that_cannot_be_returned_is_logged_with_its_task(on: Deployment) {
    let (app, held) = holding(on, 1).await;
    app.cluster().redis_proxy.cut();
    held.release_all();
    let line = app.logs.wait_for("ERROR", "a slot could not be returned").await;
    assert_eq!([&line["task_type"], &line["task_id"]], ["realname", "realname:1"]);

    app.cluster().redis_proxy.restore();
    eventually("the slot", || async {
        (app.redis::<u32>("GET polling:concurrency:current:realname") == 0).then_some(())
    })
    .await;
}

on_both!(a_full_task_type_holds_up_no_other);
async fn a_full_task_type_holds_up_no_other(on: Deployment) {
    let (app, _held) = holding(on, 60).await;
    app.api.only_check(&[("real_name", 3600), ("card_data", 3600)]).await;
    app.carrier.wait_until(|record| record.distinct_cards(Kind::Usage) == 60).await;
    expect_slots(&app, "realname", 50).await;
}

on_both!(the_count_and_its_peak_are_recorded);
async fn the_count_and_its_peak_are_recorded(on: Deployment) {
    let (app, held) = holding(on, 7).await;
    held.release(4);
    assert_eq!(app.api.wait_for_slots("realname", 3).await["peak_concurrency"], 7);
    if on == Deployment::Cluster {
        let read = "HMGET polling:stats:concurrency:realname current_concurrency peak_concurrency";
        assert_eq!(app.redis::<[u32; 2]>(read), [3, 7]);
    }
}

on_both!(rejections_are_counted_and_logged_sparingly);
async fn rejections_are_counted_and_logged_sparingly(on: Deployment) {
    let (app, _held) = holding(on, 51).await;
    let status = wait_for_rejections(&app).await;
    let lines = app.logs.find("INFO", "no slot is free");
    assert!((lines.len() as u64) < status["reject_count_1h"].as_u64().unwrap());
    let fields =
        ["task_type", "current_concurrency", "max_concurrency"].map(|name| &lines[0][name]);
    assert_eq!(json!(fields), json!(["realname", 50, 50]));
    if on == Deployment::Cluster {
        assert!(app.redis::<u64>("HGET polling:stats:concurrency:realname reject_count_1h") >= 3);
    }
}

on_both!(rejections_restart_with_the_hour_and_the_peak_stays);
async fn rejections_restart_with_the_hour_and_the_peak_stays(on: Deployment) {
    let (app, held) = holding(on, 51).await;
    wait_for_rejections(&app).await;
    held.release_all();
    app.api.wait_for_card(50, |card| card["last_realname_check_at"].is_string()).await;
    expect_slots(&app, "realname", 0).await;

    app.advance(Duration::from_hours(1));
    let status = app.api.wait_for(REALNAME, |status| status["reject_count_1h"] == 0).await;
    assert_eq!(status["peak_concurrency"], 50);
    if on == Deployment::Cluster {
        let read = "HMGET polling:stats:concurrency:realname reject_count_1h peak_concurrency";
        eventually("the hash", || async { (app.redis::<[u32; 2]>(read) == [0, 50]).then_some(()) })
            .await;
    }
}

on_both!(a_shutdown_writes_results_and_leaves_no_slot_held);
async fn a_shutdown_writes_results_and_leaves_no_slot_held(on: Deployment) {
    let (app, held) = holding(on, 2).await;
    let coordinator = app.coordinator.clone();
    let (installation, ()) = tokio::join!(app.stop(), async { held.release(1) });
    assert_eq!(
        installation.sql("SELECT count(last_realname_check_at) FROM iot_cards").await,
        ["1"]
    );
    let status = coordinator.slot_status(simpoll_core::TaskType::RealName).await.unwrap();
    assert_eq!(status.current, 0);

    let app = App::start_in(installation).await;
    app.carrier.wait_until(|record| record.calls() == 3).await;
}
