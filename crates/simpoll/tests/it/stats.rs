//! `/stats`, its history, and `simpoll status`.

use std::time::Duration;

use crate::support::*;

const HOUR: Duration = Duration::from_secs(3600);

fn named<'a>(list: &'a Value, field: &str, name: &str) -> &'a Value {
    list.as_array().unwrap().iter().find(|item| item[field] == name).unwrap()
}

fn successes(history: &Value) -> u64 {
    let points = history["points"].as_array().unwrap();
    points.iter().map(|point| point["succeeded"].as_u64().unwrap()).sum()
}

async fn wait_for_fleet(api: &Api, [cards, verified, failing]: [u64; 3]) -> Value {
    let counts = |fleet: &Value| json!([fleet["cards"], fleet["verified"], fleet["failing"]]);
    api.wait_for("/stats", |stats| counts(&stats["fleet"]) == json!([cards, verified, failing]))
        .await
}

on_both!(checks_are_measured_by_task_type_and_by_account);
async fn checks_are_measured_by_task_type_and_by_account(on: Deployment) {
    let installation = Installation::new(on).await;
    let url = installation.carrier.url();
    let other = format!("[accounts.other]\nconnector = 'gateway'\nbase_url = '{url}'\n");
    let app = App::start_in(installation.with_config(&other)).await;
    let api = &app.api;
    api.only_check(&[("real_name", 3600)]).await;
    app.carrier.set_latency(Duration::from_millis(50));
    app.carrier.card(iccid(0)).set_unknown(true);
    app.carrier.card(iccid(1)).set_latency(Duration::from_millis(600));
    api.add_cards(0..4).await;
    api.post("/cards", json!({ "iccid": iccid(4), "account": "other" })).await;

    let done = |stats: &Value| stats["total"]["succeeded"] == 4 && stats["total"]["failed"] == 1;
    let stats = api.wait_for("/stats", done).await;
    let summary =
        |of: &Value| json!([of["success_rate"], of["freshness"], of["queued"], of["backlog"]]);
    let realname = named(&stats["task_types"], "task_type", "realname");
    assert_eq!(summary(realname), json!([80.0, 80.0, 5, 0]));
    assert_eq!(
        summary(named(&stats["task_types"], "task_type", "carddata")),
        json!([null, null, 0, 0])
    );
    assert_eq!(summary(named(&stats["accounts"], "account", "default")), json!([75.0, 75.0, 4, 0]));
    assert_eq!(summary(named(&stats["accounts"], "account", "other")), json!([100.0, 100.0, 1, 0]));
    let latency = |name: &str| realname["latency_ms"][name].as_f64().unwrap();
    assert!(latency("p50") >= 50.0 && latency("p99") >= 600.0, "{realname}");
    assert!((5.0 / 60.0..=2.5).contains(&realname["checks_per_second"].as_f64().unwrap()));
    assert_eq!(successes(&api.get("/stats/history?account=other").await), 1);
    assert_eq!(successes(&api.get("/stats/history?task_type=carddata").await), 0);
}

on_both!(cards_that_wait_show_as_backlog_lag_and_lost_freshness);
async fn cards_that_wait_show_as_backlog_lag_and_lost_freshness(on: Deployment) {
    let app = App::start(on).await;
    let api = &app.api;
    api.only_check(&[("real_name", 3600)]).await;
    app.carrier.set_fault(Fault::Throttled { retry_after: Duration::from_secs(600) });
    api.add_cards(0..10).await;
    let waiting = |measures: &Value| {
        measures["backlog"] == 10 && measures["lag_seconds"].as_f64() >= Some(1.0)
    };
    let stats = api.wait_for("/stats", |stats| waiting(&stats["total"])).await;
    assert_eq!(stats["total"]["freshness"], 0.0);
    let charted = |history: &Value| history["points"].as_array().unwrap().iter().any(waiting);
    api.wait_for("/stats/history", charted).await;

    app.carrier.clear_fault();
    app.advance(Duration::from_secs(900));
    let stats = api.wait_for("/stats", |stats| stats["total"]["succeeded"] == 10).await;
    let total = &stats["total"];
    assert_eq!(
        json!([total["backlog"], total["lag_seconds"], total["freshness"]]),
        json!([0, 0.0, 100.0])
    );
}

on_both!(the_fleet_is_counted_as_it_changes_and_the_counts_stay_short);
async fn the_fleet_is_counted_as_it_changes_and_the_counts_stay_short(on: Deployment) {
    let app = App::start(on).await;
    let api = &app.api;
    app.sql("UPDATE card_census SET taken_at = '2999-01-01T00:00:00.000000Z'").await;
    api.only_check(&[("real_name", 3600)]).await;
    app.carrier.card(iccid(0)).verify();
    app.carrier.card(iccid(1)).set_unknown(true);
    api.add_cards(0..110).await;
    app.sql(&format!("INSERT INTO iot_cards (iccid) VALUES ('{}')", iccid(110))).await;
    wait_for_fleet(api, [111, 1, 1]).await;

    api.delete(&format!("/cards/{}", iccid(1))).await;
    api.patch(&format!("/cards/{}", iccid(2)), json!({ "card_category": "industry" })).await;
    let folded =
        || async { (app.sql("SELECT id FROM card_counts").await.len() < 100).then_some(()) };
    eventually("the counts to be folded", folded).await;
    let three_segments = |stats: &Value| stats["fleet"]["segments"].as_array().unwrap().len() == 3;
    api.wait_for("/stats", three_segments).await;
    let stats = wait_for_fleet(api, [110, 1, 0]).await;
    assert_eq!(named(&stats["fleet"]["segments"], "card_category", "industry")["cards"], 1);
}

on_both!(a_census_finds_what_other_software_changed);
async fn a_census_finds_what_other_software_changed(on: Deployment) {
    let app = App::start(on).await;
    app.api.remove_configs().await;
    app.api.add_cards(0..3).await;
    app.sql("DELETE FROM iot_cards WHERE id = 1").await;
    app.sql("UPDATE iot_cards SET real_name_status = 1, last_error = 'realname: no' WHERE id = 2")
        .await;
    app.advance(Duration::from_secs(10));
    let stats = wait_for_fleet(&app.api, [2, 1, 1]).await;
    assert_eq!(stats["fleet"]["segments"][1]["failing_realname"], 1);
}

on_both!(history_survives_a_restart_and_each_span_forgets_in_its_time);
async fn history_survives_a_restart_and_each_span_forgets_in_its_time(on: Deployment) {
    let app = App::start(on).await;
    app.api.only_check(&[("real_name", 366 * 86_400)]).await;
    app.api.add_cards(0..3).await;
    app.carrier.wait_until(|record| record.calls() == 3).await;
    let app = App::start_in(app.stop().await).await;
    let spans = async || {
        let mut found = Vec::new();
        for span in ["hour", "day", "month"] {
            found.push(successes(&app.api.get(&format!("/stats/history?span={span}")).await));
        }
        found
    };
    assert_eq!(spans().await, [3, 3, 3]);

    app.advance(2 * HOUR);
    assert_eq!(spans().await, [0, 3, 3]);
    let quiet = app.api.wait_for("/stats", |stats| stats["total"]["succeeded"] == 0).await;
    assert!(quiet["lanes"][0]["typical_latency_ms"].is_number(), "{quiet}");
    app.advance(24 * HOUR);
    assert_eq!(spans().await, [0, 0, 3]);
    app.advance(30 * 24 * HOUR);
    assert_eq!(spans().await, [0, 0, 0]);
    let old = "SELECT step_seconds FROM stats_history WHERE activities LIKE '%succeeded%'";
    eventually("old steps to go", || async { app.sql(old).await.is_empty().then_some(()) }).await;
}

on_cluster!(a_process_that_polls_nothing_reports_the_work_of_all_workers);
async fn a_process_that_polls_nothing_reports_the_work_of_all_workers(on: Deployment) {
    let installation = Installation::new(on).await;
    installation.carrier.set_latency(Duration::from_millis(200));
    let front = Process::start(&installation, "api").await;
    let (first, _second) = (
        Process::start(&installation, "worker").await,
        Process::start(&installation, "worker").await,
    );
    let api = &front.api;
    api.only_check(&[("real_name", 3600)]).await;
    api.add_cards(0..60).await;
    let stats = api.wait_for("/stats", |stats| stats["total"]["succeeded"] == 60).await;
    let polls = |stats: &Value| -> Vec<Value> {
        stats["workers"]
            .as_array()
            .unwrap()
            .iter()
            .map(|process| process["polls"].clone())
            .collect()
    };
    assert_eq!(polls(&stats), [false, true, true]);

    first.end("KILL").await;
    api.wait_for("/stats", |stats| polls(stats) == [false, true]).await;
    assert_eq!(successes(&api.get("/stats/history").await), 60);
}

on_cluster!(without_redis_the_queues_are_unknown_and_the_rest_is_still_there);
async fn without_redis_the_queues_are_unknown_and_the_rest_is_still_there(on: Deployment) {
    let app = App::start(on).await;
    app.api.add_cards(0..2).await;
    app.cluster().redis_proxy.cut();
    let without_queues =
        |stats: &Value| stats["fleet"]["cards"] == 2 && stats["total"]["backlog"].is_null();
    let stats = app.api.wait_for("/stats", without_queues).await;
    assert_eq!(
        json!([stats["total"]["freshness"], stats["total"]["lag_seconds"]]),
        json!([null, null])
    );
}

on_both!(status_prints_the_headline);
async fn status_prints_the_headline(on: Deployment) {
    let app = App::start(on).await;
    app.api.only_check(&[("real_name", 3600)]).await;
    app.carrier.card(iccid(0)).set_unknown(true);
    app.api.add_cards(0..4).await;
    let done = |stats: &Value| stats["total"]["succeeded"] == 3 && stats["total"]["failed"] == 1;
    app.api.wait_for("/stats", done).await;
    let status = async |more: &[&str]| {
        let client = ["status", "--url", &app.api.url, "--token", &app.api.token];
        let output = app.command(&[&client, more].concat()).output().await.unwrap();
        String::from_utf8(output.stdout).unwrap()
    };
    let text = status(&[]).await;
    assert!(
        text.starts_with("Cards: 4 (0 verified, 0 stopped, 1 failing)\nFresh: 75.0%\nWorkers: 1\n"),
        "{text}"
    );
    let row = text.lines().find(|line| line.starts_with("realname")).unwrap();
    assert!(row.contains("75.0%") && row.ends_with("0/50"), "{text}");
    let json: Value = serde_json::from_str(&status(&["--json"]).await).unwrap();
    assert_eq!(
        json!([json["fleet"]["cards"], json["concurrency"][0]["max_concurrency"]]),
        json!([4, 50])
    );
}
