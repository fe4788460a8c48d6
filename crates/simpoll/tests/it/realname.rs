//! The real-name check, from the question to the card's next place in the queue.

use std::time::Duration;

use simpoll_core::{TaskType, Time};

use crate::{concurrency::holding, support::*};

fn checked(card: &Value) -> bool {
    card["last_realname_check_at"].is_string()
}

/// Waits until the card's next real-name check is `seconds` after some moment since `since`.
async fn expect_next_check(app: &App, number: usize, since: Time, seconds: u64) -> Value {
    let interval = Duration::from_secs(seconds);
    let earliest = since + interval - Duration::from_millis(2);
    let on_time = |card: &Value| {
        let next = &card["next_checks"]["realname"];
        next.is_string() && (earliest..=app.now() + interval).contains(&time(next))
    };
    let card = app.api.wait_for_card(number, on_time).await;
    if app.cluster.is_some() {
        let score: f64 = app.redis(&format!("ZSCORE polling:queue:realname {}", card["id"]));
        assert_eq!(
            (score * 1000.0).round() as i64,
            time(&card["next_checks"]["realname"]).timestamp_millis()
        );
    }
    card
}

async fn wait_for_tally(app: &App, successes: u64, failures: u64) -> u64 {
    let tally = eventually("the counters", || async {
        let tally = app.coordinator.tally(TaskType::RealName).await.unwrap();
        ((tally.successes, tally.failures) == (successes, failures)).then_some(tally)
    })
    .await;
    if app.cluster.is_some() {
        let read =
            "HMGET polling:stats:realname success_count_1h failure_count_1h total_duration_1h";
        let expected = [successes, failures, tally.duration_ms];
        eventually("the hash", || async {
            (app.redis::<[u64; 3]>(read) == expected).then_some(())
        })
        .await;
    }
    tally.duration_ms
}

fn fields<const N: usize>(object: &Value, names: [&str; N]) -> Value {
    names.iter().map(|name| object[name].clone()).collect()
}

on_both!(the_gateway_is_asked_and_the_check_is_logged);
async fn the_gateway_is_asked_and_the_check_is_logged(on: Deployment) {
    let app = App::start(on).await;
    let config = app.api.only_check(&[("real_name", 60)]).await;
    let iccid = "89860123456789012345";
    let card = app.api.post("/cards", json!({ "iccid": iccid })).await;
    let success = app.logs.wait_for("INFO", "check succeeded").await;
    assert_eq!(app.carrier.record().calls_for(iccid, Kind::RealName), 1);

    let start = app.logs.wait_for("INFO", "check started").await;
    let expected = json!([card["id"], iccid, config["id"], "simpoll::check"]);
    assert_eq!(fields(&start, ["card_id", "iccid", "config_id", "target"]), expected);
    let names = ["card_id", "iccid", "old_status", "new_status", "target"];
    assert_eq!(fields(&success, names), json!([card["id"], iccid, 0, 0, "simpoll::check"]));
    assert!(success["duration_ms"].is_u64());
}

on_both!(an_unchanged_status_changes_only_the_time_and_comes_again_after_the_interval);
async fn an_unchanged_status_changes_only_the_time_and_comes_again_after_the_interval(
    on: Deployment,
) {
    let app = App::start(on).await;
    app.api.only_check(&[("real_name", 600)]).await;
    let since = app.now();
    let mut expected = app.api.add_card(0).await;
    expect_next_check(&app, 0, since, 600).await;
    let card = app.api.card(0).await;
    for changed in ["last_realname_check_at", "next_checks"] {
        expected[changed] = card[changed].clone();
    }
    assert_eq!(card, expected);
    assert!(app.logs.find("INFO", "status changed").is_empty());

    app.advance(Duration::from_secs(600));
    app.carrier.wait_until(|record| record.calls() == 2).await;
}

on_both!(a_verified_card_is_stored_cached_and_moved_to_the_slower_config);
async fn a_verified_card_is_stored_cached_and_moved_to_the_slower_config(on: Deployment) {
    let app = App::start(on).await;
    let configs = app.api.items("/configs").await;
    app.carrier.card(iccid(0)).verify();
    let since = app.now() - Duration::from_millis(1);
    assert_eq!(app.api.add_card(0).await["matched_config_id"], configs[0]["id"]);

    let line = app.logs.wait_for("INFO", "real-name status changed").await;
    let names = ["card_id", "old_status", "new_status", "old_config", "new_config"];
    assert_eq!(fields(&line, names), json!([1, 0, 1, configs[0]["id"], configs[1]["id"]]));
    let stored = "SELECT real_name_status FROM iot_cards WHERE last_realname_check_at IS NOT NULL";
    assert_eq!(app.sql(stored).await, ["1"]);
    // The cache is read before the API is, which would fill it too.
    let read = "HMGET polling:card:1 real_name_status matched_config_id last_realname_check_at";
    let mut cached = None;
    if on == Deployment::Cluster {
        let verified = || async {
            app.redis::<[Option<String>; 3]>(read)
                .into_iter()
                .collect::<Option<Vec<_>>>()
                .filter(|hash| hash[0] == "1")
        };
        cached = Some(eventually("the cache", verified).await);
    }

    let card = expect_next_check(&app, 0, since, 3600).await;
    assert_eq!(card["matched_config_id"], configs[1]["id"]);
    let checked_at = time(&card["last_realname_check_at"]);
    assert!((since..=app.now()).contains(&checked_at));
    if let Some(cached) = cached {
        assert_eq!(
            (&cached[1], time(&json!(cached[2]))),
            (&configs[1]["id"].to_string(), checked_at)
        );
    }
}

on_both!(a_card_that_loses_its_verification_moves_back);
async fn a_card_that_loses_its_verification_moves_back(on: Deployment) {
    let app = App::start(on).await;
    app.api.post("/cards", json!({ "iccid": iccid(0), "real_name_status": 1 })).await;
    let card = app.api.wait_for_card(0, checked).await;
    assert_eq!(fields(&card, ["real_name_status", "matched_config_id"]), json!([0, 1]));
}

on_both!(an_answer_that_is_not_understood_is_a_failure_and_never_a_zero);
async fn an_answer_that_is_not_understood_is_a_failure_and_never_a_zero(on: Deployment) {
    let app = App::start(on).await;
    let faults = [
        Fault::Rubbish,
        Fault::EmptyField,
        Fault::MissingField,
        Fault::http(200, r#"{"status":2}"#),
    ];
    for (number, fault) in faults.into_iter().enumerate() {
        app.carrier.card(iccid(number)).set_fault(fault.only(Kind::RealName));
        app.api.post("/cards", json!({ "iccid": iccid(number), "real_name_status": 1 })).await;
        let card = app.api.wait_for_card(number, |card| card["last_error"].is_string()).await;
        assert_eq!(fields(&card, ["real_name_status", "last_realname_check_at"]), json!([1, null]));
    }
}

on_both!(a_timeout_fails_the_check_without_a_retry);
async fn a_timeout_fails_the_check_without_a_retry(on: Deployment) {
    let app = App::start_in(Installation::new(on).await.with_config("timeout = '1s'")).await;
    app.api.only_check(&[("real_name", 600)]).await;
    app.carrier.set_fault(Fault::Hang);
    let since = app.now();
    app.api.add_card(0).await;
    assert_eq!(app.logs.wait_for("ERROR", "check failed").await["error"], "no answer within 1s");
    expect_next_check(&app, 0, since, 600).await;
    assert_eq!(app.carrier.record().calls(), 1);
}

on_both!(an_unknown_card_fails_unchanged_is_queued_again_and_holds_up_no_other);
async fn an_unknown_card_fails_unchanged_is_queued_again_and_holds_up_no_other(on: Deployment) {
    let app = App::start(on).await;
    app.api.only_check(&[("real_name", 600)]).await;
    app.api.set_limit("realname", 1).await;
    app.carrier.card(iccid(0)).set_unknown(true);
    let since = app.now();
    let mut expected = app.api.add_card(0).await;
    app.api.add_card(1).await;
    app.api.wait_for_card(1, checked).await;

    let line = app.logs.wait_for("ERROR", "check failed").await;
    assert_eq!(fields(&line, ["card_id", "iccid"]), json!([1, iccid(0)]));
    assert!(line["error"].as_str().unwrap().starts_with("card_not_found"));
    expect_next_check(&app, 0, since, 600).await;
    let card = app.api.card(0).await;
    expected["last_error"] = format!("realname: {}", line["error"].as_str().unwrap()).into();
    expected["next_checks"] = card["next_checks"].clone();
    assert_eq!(card, expected);

    app.carrier.card(iccid(0)).set_unknown(false);
    app.advance(Duration::from_secs(600));
    app.api.wait_for_card(0, |card| card["last_error"].is_null()).await;
}

on_both!(a_refusal_of_the_account_costs_no_card_its_interval);
async fn a_refusal_of_the_account_costs_no_card_its_interval(on: Deployment) {
    let app = App::start(on).await;
    app.api.only_check(&[("real_name", 86_400)]).await;
    let throttled = Fault::Throttled { retry_after: Duration::from_secs(1) };
    for (number, fault) in
        [Fault::Unavailable, Fault::WrongPassword, throttled].into_iter().enumerate()
    {
        app.carrier.set_fault(fault.times(2));
        app.api.add_card(number).await;
        app.api.wait_for_card(number, checked).await;
        assert_eq!(app.carrier.record().calls(), 3 * (number as u64 + 1));
    }
}

on_both!(a_failed_write_fails_that_card_alone_and_queues_it_again);
async fn a_failed_write_fails_that_card_alone_and_queues_it_again(on: Deployment) {
    let (app, held) = holding(on, 10).await;
    app.refuse_updates("iot_cards", "OLD.id = 4").await;
    let since = app.now();
    held.release_all();
    let line = app.logs.wait_for("ERROR", "could not be written").await;
    assert_eq!(line["card_id"], 4);
    wait_for_tally(&app, 9, 1).await;
    assert!(!checked(&expect_next_check(&app, 3, since, 86_400).await));
}

on_cluster!(a_failed_cache_write_is_only_a_warning_and_the_cache_recovers);
async fn a_failed_cache_write_is_only_a_warning_and_the_cache_recovers(on: Deployment) {
    let (app, held) = holding(on, 1).await;
    app.redis::<()>("SET polling:card:1 not-a-hash");
    held.release_all();
    app.logs.wait_for("WARN", "the card cache could not be written").await;
    wait_for_tally(&app, 1, 0).await;

    app.redis::<()>("DEL polling:card:1");
    app.api.card(0).await;
    assert_eq!(app.redis::<u8>("HGET polling:card:1 real_name_status"), 0);
}

on_both!(a_card_that_no_config_matches_any_more_leaves_every_queue);
async fn a_card_that_no_config_matches_any_more_leaves_every_queue(on: Deployment) {
    let app = App::start(on).await;
    app.api.delete("/configs/2").await;
    app.carrier.card(iccid(0)).verify();
    app.api.add_card(0).await;
    let unqueued = |card: &Value| card["real_name_status"] == 1 && card["next_checks"] == json!({});
    assert_eq!(app.api.wait_for_card(0, unqueued).await["matched_config_id"], Value::Null);
}

on_both!(an_industry_card_gets_no_real_name_check_whatever_its_config_says);
async fn an_industry_card_gets_no_real_name_check_whatever_its_config_says(on: Deployment) {
    let app = App::start(on).await;
    app.api.only_check(&[("real_name", 1), ("card_data", 3600)]).await;
    app.api.post("/cards", json!({ "iccid": iccid(0), "card_category": "industry" })).await;
    let card = app.api.wait_for_card(0, |card| card["last_card_data_check_at"].is_string()).await;
    assert_eq!(card["next_checks"].get("realname"), None);
    assert_eq!(app.carrier.record().calls_of(Kind::RealName), 0);
}

on_both!(a_config_can_give_industry_cards_usage_checks_only);
async fn a_config_can_give_industry_cards_usage_checks_only(on: Deployment) {
    let app = App::start(on).await;
    let config = json!({
        "name": "meters", "priority": 1, "card_category": "industry", "real_name_check_enabled": false,
        "card_data_check_enabled": true, "card_data_check_interval": 600,
    });
    app.api.post("/configs", config).await;
    app.api.post("/cards", json!({ "iccid": iccid(0), "card_category": "industry" })).await;
    let card = app.api.wait_for_card(0, |card| card["last_card_data_check_at"].is_string()).await;
    let queued =
        ["realname", "carddata", "package"].map(|queue| card["next_checks"].get(queue).is_some());
    assert_eq!(queued, [false, true, false]);
}

on_both!(outcomes_are_counted_until_the_hour_turns);
async fn outcomes_are_counted_until_the_hour_turns(on: Deployment) {
    let app = App::start(on).await;
    app.api.only_check(&[("real_name", 86_400)]).await;
    let into_hour = app.now().timestamp() as u64 % 3600;
    app.advance(Duration::from_secs(3600 - into_hour));
    app.carrier.set_latency(Duration::from_millis(123));
    app.api.add_card(0).await;
    let duration_ms = wait_for_tally(&app, 1, 0).await;
    assert_eq!(app.logs.wait_for("INFO", "check succeeded").await["duration_ms"], duration_ms);
    assert!(duration_ms >= 123);

    app.carrier.card(iccid(1)).set_unknown(true);
    app.api.add_card(1).await;
    assert_eq!(wait_for_tally(&app, 1, 1).await, duration_ms);
    app.advance(Duration::from_hours(1));
    assert_eq!(wait_for_tally(&app, 0, 0).await, 0);
}

on_both!(a_late_answer_brings_back_no_deleted_card_and_undoes_no_edit);
async fn a_late_answer_brings_back_no_deleted_card_and_undoes_no_edit(on: Deployment) {
    let (app, held) = holding(on, 2).await;
    app.api.delete(&format!("/cards/{}", iccid(0))).await;
    app.api.patch(&format!("/cards/{}", iccid(1)), json!({ "card_category": "industry" })).await;
    held.release_all();
    assert_eq!(app.api.wait_for_card(1, checked).await["card_category"], "industry");
    app.api.wait_for("/queues", |queues| queues["items"][0]["queued"] == 0).await;
    assert_eq!(app.sql("SELECT iccid FROM iot_cards").await, [iccid(1)]);
}

on_both!(a_restart_does_not_poll_the_fleet_again);
async fn a_restart_does_not_poll_the_fleet_again(on: Deployment) {
    let since = chrono::Utc::now() - Duration::from_secs(1);
    let (app, held) = holding(on, 20).await;
    held.release_all();
    wait_for_tally(&app, 20, 0).await;
    let installation = app.stop().await;
    if on == Deployment::Cluster {
        installation.redis::<()>("FLUSHALL");
    }
    let app = App::start_in(installation).await;
    for number in 0..20 {
        expect_next_check(&app, number, since, 86_400).await;
    }
    assert_eq!(app.carrier.record().calls(), 20);
}
