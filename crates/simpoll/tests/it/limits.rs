//! Concurrency limits: where they live, how they change, and what operators see of them.

use std::{sync::Arc, time::Duration};

use simpoll_coord::{Clock, MemoryCoordinator};
use simpoll_core::TaskType;

use crate::{
    concurrency::{expect_slots, holding, wait_for_rejections},
    support::*,
};

const REALNAME: &str = "/concurrency/realname";
const STORED: &str = "SELECT max_concurrency FROM tb_polling_concurrency_config";

async fn expect_limit(app: &App, task_type: &str, limit: u32) {
    let path = format!("/concurrency/{task_type}");
    assert_eq!(app.api.get(&path).await["max_concurrency"], limit);
    assert_eq!(
        app.sql(&format!("{STORED} WHERE task_type = '{task_type}'")).await,
        [limit.to_string()]
    );
    if app.cluster.is_some() {
        assert_eq!(app.redis::<u32>(&format!("GET polling:concurrency:config:{task_type}")), limit);
    }
}

/// An idle server whose count of real-name slots is stuck.
async fn stuck_at(on: Deployment, count: u32) -> App {
    let memory = Arc::new(MemoryCoordinator::new(Clock::default()));
    let app = App::start_altered(Installation::new(on).await, |settings| {
        if on == Deployment::Embedded {
            settings.coordinator = memory.clone();
        }
    })
    .await;
    match on {
        Deployment::Embedded => memory.plant_stuck_slots(TaskType::RealName, count),
        Deployment::Cluster => {
            app.redis(&format!("SET polling:concurrency:current:realname {count}"))
        }
    }
    app
}

on_both!(a_start_copies_the_tables_limits);
async fn a_start_copies_the_tables_limits(on: Deployment) {
    let installation = App::start(on).await.stop().await;
    installation
        .sql("UPDATE tb_polling_concurrency_config SET max_concurrency = max_concurrency + 1")
        .await;
    if on == Deployment::Cluster {
        installation.redis::<()>("FLUSHALL");
    }
    let app = App::start_in(installation).await;
    for (task_type, limit) in
        [("realname", 51), ("carddata", 51), ("package", 31), ("stoprestart", 11)]
    {
        expect_limit(&app, task_type, limit).await;
    }
}

on_both!(a_limit_changed_at_run_time_survives_a_restart);
async fn a_limit_changed_at_run_time_survives_a_restart(on: Deployment) {
    let app = App::start(on).await;
    app.api.set_limit("realname", 80).await;
    let app = App::start_in(app.stop().await).await;
    expect_limit(&app, "realname", 80).await;
    assert!(app.logs.find("WARN", "a limit differed").is_empty());
}

on_both!(an_empty_table_means_the_default_limits);
async fn an_empty_table_means_the_default_limits(on: Deployment) {
    let installation = App::start(on).await.stop().await;
    installation.sql("DELETE FROM tb_polling_concurrency_config").await;
    let app = App::start_in(installation).await;
    for (task_type, limit) in
        [("realname", 50), ("carddata", 50), ("package", 30), ("stoprestart", 10)]
    {
        expect_limit(&app, task_type, limit).await;
    }
}

on_both!(the_table_wins_a_disagreement_at_start);
async fn the_table_wins_a_disagreement_at_start(on: Deployment) {
    let installation = App::start(on).await.stop().await;
    installation.sql("UPDATE tb_polling_concurrency_config SET max_concurrency = 7").await;
    let app = App::start_in(installation).await;
    expect_limit(&app, "realname", 7).await;
    if on == Deployment::Cluster {
        let line = app.logs.wait_for("WARN", "a limit differed").await;
        assert_eq!([&line["old_value"], &line["new_value"]], [50, 7]);
    }
}

on_both!(a_raised_limit_is_stored_logged_and_used_at_once);
async fn a_raised_limit_is_stored_logged_and_used_at_once(on: Deployment) {
    let (app, held) = holding(on, 90).await;
    app.api.set_limit("realname", 80).await;
    expect_limit(&app, "realname", 80).await;
    held.wait_for(80).await;
    wait_for_rejections(&app).await;
    assert_eq!(app.carrier.record().peak(), 80);

    let line = app.logs.wait_for("INFO", "concurrency limit changed").await;
    let fields = ["task_type", "old_value", "new_value", "operator"].map(|name| &line[name]);
    assert_eq!(json!(fields), json!(["realname", 50, 80, "admin"]));
}

on_both!(a_lowered_limit_lets_running_tasks_finish_and_is_no_leak);
async fn a_lowered_limit_lets_running_tasks_finish_and_is_no_leak(on: Deployment) {
    let (app, held) = holding(on, 90).await;
    let status = app.api.set_limit("realname", 30).await;
    assert_eq!((&status["current_concurrency"], &status["warnings"]), (&json!(50), &json!([])));
    wait_for_rejections(&app).await;

    held.release(20);
    expect_slots(&app, "realname", 30).await;
    wait_for_rejections(&app).await;
    assert_eq!(app.carrier.record().calls(), 50);

    app.carrier.reset_peaks();
    held.release_all();
    app.carrier.wait_until(|record| record.calls() == 90).await;
    assert_eq!(app.carrier.record().peak(), 30);
}

on_both!(a_limit_of_zero_or_less_is_refused);
async fn a_limit_of_zero_or_less_is_refused(on: Deployment) {
    let app = App::start(on).await;
    for limit in [0, -5] {
        let (status, problem) =
            app.api.call("PUT", REALNAME, json!({ "max_concurrency": limit })).await;
        assert_eq!((status, &problem["code"]), (422, &json!("invalid_request")));
        assert!(problem["detail"].as_str().unwrap().contains("must be greater than 0"));
    }
    expect_limit(&app, "realname", 50).await;
}

on_both!(a_limit_above_200_is_applied_with_a_warning);
async fn a_limit_above_200_is_applied_with_a_warning(on: Deployment) {
    let app = App::start(on).await;
    assert_eq!(app.api.set_limit("realname", 200).await["warnings"], json!([]));
    let warning = app.api.set_limit("realname", 201).await["warnings"][0].to_string();
    assert!(warning.contains("overload the gateway") && warning.contains("10-100"));
    expect_limit(&app, "realname", 201).await;
}

on_both!(a_failed_table_update_puts_the_old_limit_back);
async fn a_failed_table_update_puts_the_old_limit_back(on: Deployment) {
    let app = App::start(on).await;
    app.refuse_updates("tb_polling_concurrency_config", "NEW.max_concurrency = 80").await;
    let (status, problem) = app.api.call("PUT", REALNAME, json!({ "max_concurrency": 80 })).await;
    assert_eq!((status, &problem["detail"]), (500, &json!("see the server's log")));
    expect_limit(&app, "realname", 50).await;
}

on_cluster!(the_table_is_not_changed_unless_redis_was);
async fn the_table_is_not_changed_unless_redis_was(on: Deployment) {
    let app = App::start(on).await;
    app.cluster().redis_proxy.cut();
    assert_eq!(app.api.call("PUT", REALNAME, json!({ "max_concurrency": 80 })).await.0, 503);
    expect_limit(&app, "realname", 50).await;
}

on_both!(the_status_shows_each_types_limit_count_and_rate);
async fn the_status_shows_each_types_limit_count_and_rate(on: Deployment) {
    let (app, _held) = holding(on, 30).await;
    let fields = ["task_type", "max_concurrency", "current_concurrency", "usage_rate"];
    let row = |status: &Value| json!(fields.map(|name| &status[name]));
    assert_eq!(
        row(&app.api.wait_for_slots("realname", 30).await),
        json!(["realname", 50, 30, 60.0])
    );
    let all: Vec<Value> = app.api.items("/concurrency").await.iter().map(row).collect();
    let expected = json!([
        ["realname", 50, 30, 60.0],
        ["carddata", 50, 0, 0.0],
        ["package", 30, 0, 0.0],
        ["stoprestart", 10, 0, 0.0]
    ]);
    assert_eq!(json!(all), expected);
}

on_both!(a_count_above_the_limit_warns_of_a_leak);
async fn a_count_above_the_limit_warns_of_a_leak(on: Deployment) {
    let status = stuck_at(on, 60).await.api.get(REALNAME).await;
    assert_eq!(status["current_concurrency"], 60);
    assert!(status["warnings"][0].as_str().unwrap().contains("Possible leak"));
}

on_both!(five_minutes_at_the_limit_suggest_raising_it);
async fn five_minutes_at_the_limit_suggest_raising_it(on: Deployment) {
    let (app, _held) = holding(on, 51).await;
    assert_eq!(app.api.wait_for_slots("realname", 50).await["warnings"], json!([]));
    // Each step is shorter than a lease, so that the slots stay taken throughout.
    for _ in 0..38 {
        app.advance(Duration::from_secs(8));
        wait_for_rejections(&app).await;
    }
    let status =
        app.api.wait_for(REALNAME, |status| status["warning_codes"] == json!(["saturated"])).await;
    assert!(status["warnings"][0].as_str().unwrap().contains("higher limit"));
}

on_both!(a_reset_frees_a_stuck_count_and_is_audited);
async fn a_reset_frees_a_stuck_count_and_is_audited(on: Deployment) {
    let app = stuck_at(on, 50).await;
    app.api.add_card(0).await;
    wait_for_rejections(&app).await;
    assert_eq!(app.carrier.record().calls_of(Kind::RealName), 0);

    app.api.post("/concurrency/realname/reset", json!({ "reason": "stuck" })).await;
    app.api.wait_for_card(0, |card| card["last_realname_check_at"].is_string()).await;
    expect_slots(&app, "realname", 0).await;
    let record = &app.api.items("/audit?action=concurrency.reset").await[0];
    assert_eq!([&record["operator"], &record["target"]], ["admin", "realname"]);
    assert_eq!(record["detail"], json!({ "before": 50, "after": 0, "reason": "stuck" }));
}

on_both!(a_reset_keeps_the_slots_of_running_tasks);
async fn a_reset_keeps_the_slots_of_running_tasks(on: Deployment) {
    let (app, _held) = holding(on, 60).await;
    let status =
        app.api.post("/concurrency/realname/reset", json!({ "reason": "just in case" })).await;
    assert_eq!(status["current_concurrency"], 50);
    wait_for_rejections(&app).await;
    assert_eq!(app.carrier.record().peak(), 50);
}

on_both!(the_self_check_reports_and_frees_a_stuck_count);
async fn the_self_check_reports_and_frees_a_stuck_count(on: Deployment) {
    let app = stuck_at(on, 50).await;
    app.sql(
        "UPDATE tb_polling_concurrency_config SET max_concurrency = 9 WHERE task_type = 'package'",
    )
    .await;
    app.advance(Duration::from_mins(5));
    let warning = app.logs.wait_for("WARN", "a slot count is stuck").await;
    assert_eq!(
        (&warning["task_type"], &warning["current_concurrency"]),
        (&json!("realname"), &json!(50))
    );
    let error = app.logs.wait_for("ERROR", "a wrong slot count was reset").await;
    assert_eq!([&error["before"], &error["after"]], [50, 0]);
    expect_slots(&app, "realname", 0).await;
    expect_limit(&app, "package", 9).await;
}

on_both!(each_task_type_has_slots_of_its_own);
async fn each_task_type_has_slots_of_its_own(on: Deployment) {
    let app = App::start(on).await;
    app.api.set_limit("realname", 2).await;
    app.api.set_limit("carddata", 3).await;
    app.api.set_limit("package", 1).await;
    let _held = app.carrier.hold_calls();
    app.api.add_cards(0..5).await;
    expect_slots(&app, "realname", 2).await;
    expect_slots(&app, "carddata", 3).await;
    app.api.wait_for_card(4, |card| card["last_package_check_at"].is_string()).await;
    assert_eq!(app.api.get("/concurrency/package").await["peak_concurrency"], 1);
    expect_slots(&app, "package", 0).await;

    app.api.set_limit("stoprestart", 4).await;
    for number in 0..5 {
        app.api.post(&format!("/cards/{}/stop", iccid(number)), json!({ "reason": "test" })).await;
    }
    expect_slots(&app, "stoprestart", 4).await;
}
