//! Manual triggers, and checking one card while the caller waits.

use std::ops::Range;

use crate::support::*;

async fn trigger(api: &Api, task_type: &str, cards: Range<usize>) -> String {
    let iccids: Vec<String> = cards.map(iccid).collect();
    path(&api.post("/triggers", json!({ "task_type": task_type, "iccids": iccids })).await)
}

async fn trigger_all(api: &Api) -> Value {
    api.post("/triggers", json!({ "task_type": "realname", "filter": {} })).await
}

fn path(trigger: &Value) -> String {
    format!("/triggers/{}", trigger["id"])
}

/// Answers with its total, succeeded and failed.
async fn completion(api: &Api, path: &str) -> [i64; 3] {
    let trigger = api.wait_for(path, |trigger| trigger["state"] == "completed").await;
    assert!(trigger["finished_at"].is_string() && trigger["total_is_final"] == true);
    ["total", "succeeded", "failed"].map(|name| trigger[name].as_i64().unwrap())
}

/// Has no config, so that every call is a trigger's.
async fn unpolled(on: Deployment, cards: usize) -> App {
    let app = App::start(on).await;
    app.api.remove_configs().await;
    app.insert_cards(cards).await;
    app.api.wait_for("/stats", |stats| stats["fleet"]["cards"] == cards).await;
    app
}

fn check_path(number: usize) -> String {
    format!("/cards/{}/check", iccid(number))
}

on_both!(a_list_is_checked_once_and_each_failure_is_told);
async fn a_list_is_checked_once_and_each_failure_is_told(on: Deployment) {
    let app = unpolled(on, 4).await;
    app.carrier.card(iccid(0)).verify();
    app.carrier.card(iccid(1)).set_unknown(true);
    let iccids = [0, 1, 2, 2, 99].map(iccid);
    let started =
        app.api.post("/triggers", json!({ "task_type": "realname", "iccids": iccids })).await;
    assert_eq!(completion(&app.api, &path(&started)).await, [4, 2, 2]);
    assert_eq!(app.api.card(0).await["real_name_status"], 1);
    assert_eq!(app.carrier.record().calls(), 3);

    let failures = app.api.items(&format!("{}/failures", path(&started))).await;
    assert_eq!([&failures[0]["iccid"], &failures[1]["iccid"]], [&iccid(99), &iccid(1)]);
    assert_eq!(failures[0]["error"], "there is no such card");
    let last_error = app.api.card(1).await["last_error"].as_str().unwrap().to_owned();
    assert!(last_error.ends_with(failures[1]["error"].as_str().unwrap()));
    assert_eq!(app.api.items("/triggers?state=completed").await.len(), 1);
    assert_eq!(app.api.items("/triggers?state=running").await.len(), 0);
    assert_eq!(app.api.items("/audit?action=trigger.create").await.len(), 1);
}

on_both!(every_task_type_can_be_triggered);
async fn every_task_type_can_be_triggered(on: Deployment) {
    let app = unpolled(on, 1).await;
    for (task_type, field) in [
        ("realname", "last_realname_check_at"),
        ("carddata", "last_card_data_check_at"),
        ("package", "last_package_check_at"),
        ("stoprestart", "last_status_check_at"),
    ] {
        let card = app.api.post(&check_path(0), json!({ "task_type": task_type })).await;
        assert!(card[field].is_string(), "{task_type}: {card}");
    }
}

on_both!(an_answer_that_was_asked_for_earlier_does_not_serve_a_trigger);
async fn an_answer_that_was_asked_for_earlier_does_not_serve_a_trigger(on: Deployment) {
    let app = unpolled(on, 1).await;
    let held = app.carrier.hold_answers();
    let first = trigger(&app.api, "realname", 0..1).await;
    held.wait_for(1).await;
    app.carrier.card(iccid(0)).verify();
    let second = trigger(&app.api, "realname", 0..1).await;
    held.wait_for(2).await;

    held.release(1);
    assert_eq!(completion(&app.api, &first).await, [1, 1, 0]);
    assert_eq!(app.api.get(&second).await["state"], "running");
    held.release_all();
    assert_eq!(completion(&app.api, &second).await, [1, 1, 0]);
    assert_eq!(app.api.card(0).await["real_name_status"], 1);
}

on_both!(a_trigger_goes_ahead_of_a_backlog_and_stays_within_the_limit);
async fn a_trigger_goes_ahead_of_a_backlog_and_stays_within_the_limit(on: Deployment) {
    let app = App::start(on).await;
    app.api.only_check(&[("real_name", 3600)]).await;
    app.api.set_limit("realname", 1).await;
    let held = app.carrier.hold_calls();
    app.insert_cards(200).await;
    held.wait_for(1).await;
    let middle = trigger(&app.api, "realname", 100..103).await;
    for _ in 0..4 {
        held.release(1);
        held.wait_for(1).await;
    }
    assert_eq!(completion(&app.api, &middle).await, [3, 3, 0]);
    assert_eq!(app.carrier.record().peak(), 1);
}

on_both!(a_large_filter_is_taken_on_bit_by_bit_and_delays_no_single_card);
async fn a_large_filter_is_taken_on_bit_by_bit_and_delays_no_single_card(on: Deployment) {
    let app = unpolled(on, 12_000).await;
    app.api.set_limit("realname", 1).await;
    let held = app.carrier.hold_calls();
    let bulk = trigger_all(&app.api).await;
    assert_eq!((&bulk["total"], &bulk["total_is_final"]), (&json!(12_000), &json!(false)));
    eventually("a full window", || async {
        (app.sql("SELECT count(*) FROM trigger_cards").await == ["10000"]).then_some(())
    })
    .await;

    let single = trigger(&app.api, "realname", 11_999..12_000).await;
    for _ in 0..2 {
        held.release(1);
        held.wait_for(1).await;
    }
    assert_eq!(completion(&app.api, &single).await, [1, 1, 0]);
    assert_eq!(app.api.get(&path(&bulk)).await["total_is_final"], false);
}

on_both!(a_trigger_survives_a_restart);
async fn a_trigger_survives_a_restart(on: Deployment) {
    let installation = Installation::new(on).await.with_config("batch_size = 100");
    let server = Process::start(&installation, "all").await;
    server.api.remove_configs().await;
    installation.insert_cards(10_700).await;
    server.api.set_limit("realname", 2).await;
    let held = installation.carrier.hold_calls();
    let bulk = path(&trigger_all(&server.api).await);
    held.wait_for(1).await;
    server.end("TERM").await;
    drop(held);

    let server = Process::start(&installation, "all").await;
    assert_eq!(completion(&server.api, &bulk).await, [10_700, 10_700, 0]);
    assert_eq!(installation.carrier.record().distinct_cards(Kind::RealName), 10_700);
}

on_cluster!(a_trigger_survives_a_flush_of_redis);
async fn a_trigger_survives_a_flush_of_redis(on: Deployment) {
    let app = unpolled(on, 30).await;
    app.api.set_limit("realname", 1).await;
    let held = app.carrier.hold_calls();
    let all = path(&trigger_all(&app.api).await);
    held.wait_for(1).await;
    app.redis::<()>("FLUSHALL");
    held.release_all();
    assert_eq!(completion(&app.api, &all).await, [30, 30, 0]);
}

on_both!(a_cancelled_trigger_makes_no_more_calls);
async fn a_cancelled_trigger_makes_no_more_calls(on: Deployment) {
    let app = unpolled(on, 50).await;
    app.api.set_limit("realname", 1).await;
    let held = app.carrier.hold_calls();
    let all = path(&trigger_all(&app.api).await);
    held.wait_for(1).await;
    let cancelled = app.api.post(&format!("{all}/cancel"), Value::Null).await;
    assert_eq!(cancelled["state"], "cancelled");
    held.release_all();
    app.api.wait_for("/queues", |queues| queues["items"][0]["queued"] == 0).await;
    assert_eq!(app.carrier.record().calls(), 1);
    assert_eq!(app.api.post(&format!("{all}/cancel"), Value::Null).await, cancelled);
}

on_both!(a_card_that_can_no_longer_be_checked_fails_its_trigger);
async fn a_card_that_can_no_longer_be_checked_fails_its_trigger(on: Deployment) {
    let app = unpolled(on, 2).await;
    app.sql(&format!("UPDATE iot_cards SET account = 'gone' WHERE iccid = '{}'", iccid(1))).await;
    let held = app.carrier.hold_calls();
    let both = trigger(&app.api, "realname", 0..2).await;
    held.wait_for(1).await;
    app.api.delete(&format!("/cards/{}", iccid(0))).await;
    assert_eq!(completion(&app.api, &both).await, [2, 0, 2]);
    let failures = json!(app.api.items(&format!("{both}/failures")).await).to_string();
    assert!(failures.contains("was deleted") && failures.contains("config file"), "{failures}");
}

on_both!(a_check_answers_with_the_fresh_card_or_says_why_not);
async fn a_check_answers_with_the_fresh_card_or_says_why_not(on: Deployment) {
    let app = unpolled(on, 2).await;
    app.carrier.card(iccid(0)).verify();
    assert_eq!(app.api.post(&check_path(0), Value::Null).await["real_name_status"], 1);

    app.carrier.card(iccid(1)).set_unknown(true);
    let (status, problem) = app.api.call("POST", &check_path(1), Value::Null).await;
    assert_eq!((status, &problem["code"]), (409, &json!("check_failed")));
    assert_eq!(app.api.call("POST", &check_path(2), Value::Null).await.0, 404);

    let _held = app.carrier.hold_calls();
    let (status, problem) =
        app.api.call("POST", &check_path(0), json!({ "wait_seconds": 1 })).await;
    assert_eq!((status, &problem["code"]), (409, &json!("check_pending")));
}

on_cluster!(a_process_that_only_serves_the_api_can_check_a_card);
async fn a_process_that_only_serves_the_api_can_check_a_card(on: Deployment) {
    let installation = Installation::new(on).await;
    let front = Process::start(&installation, "api").await;
    let _worker = Process::start(&installation, "worker").await;
    front.api.remove_configs().await;
    front.api.add_card(0).await;
    installation.carrier.card(iccid(0)).verify();
    assert_eq!(front.api.post(&check_path(0), Value::Null).await["real_name_status"], 1);
}

on_both!(a_trigger_needs_either_a_list_or_a_filter);
async fn a_trigger_needs_either_a_list_or_a_filter(on: Deployment) {
    let app = App::start(on).await;
    for body in [
        json!({ "task_type": "realname" }),
        json!({ "task_type": "realname", "iccids": [] }),
        json!({ "task_type": "realname", "iccids": [iccid(0)], "filter": {} }),
        json!({ "task_type": "realname", "filter": { "acount": "x" } }),
        json!({ "task_type": "other", "filter": {} }),
    ] {
        assert_eq!(app.api.call("POST", "/triggers", body).await.0, 422);
    }
    assert_eq!(completion(&app.api, &path(&trigger_all(&app.api).await)).await, [0, 0, 0]);
    assert_eq!(app.api.call("GET", "/triggers/99", Value::Null).await.0, 404);
}
