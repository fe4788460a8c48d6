//! Rules, from a real cause to the message.

use super::*;

async fn down_account(app: &App) {
    app.carrier.set_fault(Fault::WrongPassword);
    app.api.only_check(&[("real_name", 1)]).await;
    app.api.add_cards(0..10).await;
}

on_both!(a_default_rule_waits_fires_reminds_and_resolves);
async fn a_default_rule_waits_fires_reminds_and_resolves(on: Deployment) {
    let (app, inbox) = (App::start(on).await, Inbox::start().await);
    for rule in app.api.items("/alerts/rules").await {
        let path = format!("/alerts/rules/{}", rule["id"]);
        assert_eq!(app.api.put(&path, rule.clone()).await, rule, "a default rule is valid");
        if rule["measure"] != "account_down" {
            app.api.delete(&path).await;
        }
    }
    app.api.add_webhook(&inbox).await;
    down_account(&app).await;
    let pending = app.api.wait_for_alert("pending", "account_down").await;
    assert_eq!((&pending["account"], inbox.requests().len()), (&json!("default"), 0));

    app.advance(2 * MINUTE);
    assert_eq!(inbox.wait_for(1).await.verified()["data"]["alerts"][0]["id"], pending["id"]);
    app.advance(HOUR);
    inbox.wait_for(2).await;
    app.carrier.clear_fault();
    app.advance(10 * MINUTE);
    inbox.wait_for(3).await;
    let kinds: Vec<Value> =
        inbox.requests().iter().map(|it| it.verified()["type"].clone()).collect();
    assert_eq!(kinds, ["alert.firing", "alert.firing", "alert.resolved"]);
    let [past] = &app.api.items("/alerts").await[..] else { panic!("one alert is history") };
    assert!(past["state"] == "resolved" && time(&past["ended_at"]) > time(&past["fired_at"]));
}

on_both!(a_silence_holds_an_alert_back_and_disabling_its_rule_ends_it_quietly);
async fn a_silence_holds_an_alert_back_and_disabling_its_rule_ends_it_quietly(on: Deployment) {
    let (app, inbox) = (quiet_app(on).await, Inbox::start().await);
    let deliveries = app.api.add_webhook(&inbox).await + "/deliveries";
    let mut terms = json!({ "name": "down", "measure": "account_down" });
    let rule = app.api.create("/alerts/rules", terms.clone()).await;
    let operator = app.api.as_role("operator").await;
    let works = json!({ "account": "default", "ends_at": app.now() + HOUR, "reason": "works" });
    let silence = operator.create("/alerts/silences", works).await;
    down_account(&app).await;
    assert_eq!(app.api.wait_for_alert("firing", "account_down").await["silenced"], true);
    assert_eq!(app.api.items(&deliveries).await.len(), 0);

    operator.delete(&silence).await;
    assert_eq!(inbox.wait_for(1).await.verified()["type"], "alert.firing");
    terms["enabled"] = false.into();
    assert_eq!(operator.call("PUT", &rule, terms.clone()).await.0, 403);
    app.api.put(&rule, terms).await;
    assert_eq!(app.api.items("/alerts").await[0]["state"], "resolved");
    assert_eq!(app.api.items(&deliveries).await.len(), 1);
}

on_both!(each_measure_of_polling_fires_for_its_cause);
async fn each_measure_of_polling_fires_for_its_cause(on: Deployment) {
    let app = quiet_app(on).await;
    let api = &app.api;
    let slow =
        [("lag", 2), ("backlog", 5), ("saturation", 100), ("freshness", 90), ("latency", 150)];
    let all = [&slow[..], &[("failure_rate", 20), ("demand", 100)]].concat();
    for (measure, threshold) in &all {
        let terms = json!({ "name": measure, "measure": measure, "threshold": threshold });
        api.post("/alerts/rules", terms).await;
    }
    app.two_passes().await;
    assert_eq!(api.items("/alerts").await.len(), 0, "an idle server is no cause");

    app.carrier.set_latency(Duration::from_millis(200));
    for number in (0..30).step_by(2) {
        app.carrier.card(iccid(number)).set_unknown(true);
    }
    api.set_limit("realname", 1).await;
    api.only_check(&[("real_name", 1)]).await;
    api.add_cards(0..30).await;
    for (measure, _) in all {
        if measure == "demand" {
            app.advance(MINUTE / 2);
        }
        assert_eq!(api.wait_for_alert("firing", measure).await["task_type"], "realname");
    }
}

on_both!(the_brake_and_stuck_commands_fire_their_default_rules);
async fn the_brake_and_stuck_commands_fire_their_default_rules(on: Deployment) {
    let app =
        App::start_in(Installation::new(on).await.with_config("confirm_every = '50ms'")).await;
    let api = &app.api;
    app.carrier.set_refuse_changes(true);
    api.hurry("stuck_commands").await;
    api.put("/policies/account/default", json!({ "brake_budget": 1 })).await;
    api.add_cards(0..3).await;
    let spent = json!({ "filter": {}, "reference": "spent", "period": "once", "allowance_bytes": 9, "opening_used_bytes": 9 });
    api.post("/packages/bulk", spent).await;
    assert_eq!(api.wait_for_alert("firing", "held_stops").await["value"], 2.0);
    assert_eq!(api.wait_for_alert("firing", "stuck_commands").await["value"], 1.0);
    api.post("/brakes/release", json!({})).await;
    api.wait_for_alert("resolved", "held_stops").await;
}

on_both!(ten_thousand_cards_crossing_a_threshold_make_one_digest);
async fn ten_thousand_cards_crossing_a_threshold_make_one_digest(on: Deployment) {
    let installation =
        Installation::new(on).await.with_config("batch_size = 200\nrollover_grace = '0s'");
    let (app, inbox) = (App::start_in(installation).await, Inbox::start().await);
    app.api.remove_configs().await;
    let deliveries = app.api.add_webhook(&inbox).await + "/deliveries";
    app.api.remove_rules().await;
    let rule = json!({ "name": "low", "measure": "package_threshold", "threshold": 80, "for_seconds": 1800 });
    app.api.post("/alerts/rules", rule).await;
    app.fill("iot_cards (iccid)", 10_000, "'898600000000000' || (10000 + n)").await;
    for number in 10_001..=20_000 {
        app.carrier.card(iccid(number)).set_usage(85);
    }
    let order =
        json!({ "filter": {}, "reference": "all", "period": "cycle", "allowance_bytes": 100 });
    app.api.post("/packages/bulk", order).await;
    app.api.only_check(&[("card_data", 3600)]).await;
    app.advance(HOUR);
    // In steps, because a loaded machine takes longer over all of them than one wait allows.
    for cards in (1000..=10_000).step_by(1000).map(f64::from) {
        let has_them = |page: &Value| page["items"][0]["value"].as_f64() >= Some(cards);
        app.api.wait_for("/alerts?state=pending", has_them).await;
    }

    app.advance(30 * MINUTE);
    let digest = inbox.wait_for(1).await.verified();
    let alert = &digest["data"]["alerts"][0];
    assert_eq!((&digest["type"], &alert["value"]), (&json!("alert.digest"), &json!(10_000.0)));
    assert_eq!(alert["examples"].as_array().unwrap().len(), 10);
    app.two_passes().await;
    assert_eq!(app.api.items(&deliveries).await.len(), 1);
}

on_cluster!(several_workers_send_an_alert_once_and_outlive_the_one_that_leads);
async fn several_workers_send_an_alert_once_and_outlive_the_one_that_leads(on: Deployment) {
    let (installation, inbox) = (Installation::new(on).await, Inbox::start().await);
    let leader = Process::start(&installation, "worker").await;
    let (second, _third) =
        (Process::start(&installation, "all").await, Process::start(&installation, "worker").await);
    let api = &second.api;
    let deliveries = api.add_webhook(&inbox).await + "/deliveries";
    api.hurry("account_down").await;
    installation.carrier.set_fault(Fault::WrongPassword);
    api.only_check(&[("real_name", 1)]).await;
    api.add_cards(0..10).await;
    api.wait_for(&deliveries, |page| page["items"][0]["state"] == "delivered").await;
    installation.two_passes().await;
    assert_eq!(inbox.requests().len(), 1);

    // The leader dies while it is sending, so that message comes again under the same id.
    inbox.answer_by(|_| None);
    api.post("/alerts/rules", json!({ "name": "again", "measure": "account_down" })).await;
    let unanswered = inbox.wait_for(2).await;
    leader.end("KILL").await;
    inbox.answer(200, Value::Null);
    assert_eq!(inbox.wait_for(3).await.id(), unanswered.id());
    installation.two_passes().await;
    assert_eq!((inbox.requests().len(), api.items(&deliveries).await.len()), (3, 2));
}

on_cluster!(an_outage_of_redis_is_reported_and_resolves_no_other_alert);
async fn an_outage_of_redis_is_reported_and_resolves_no_other_alert(on: Deployment) {
    let (app, inbox) = (App::start(on).await, Inbox::start().await);
    app.api.add_webhook(&inbox).await;
    app.api.hurry("account_down").await;
    app.api.hurry("redis_down").await;
    down_account(&app).await;
    inbox.wait_for(1).await;
    app.cluster().redis_proxy.cut();
    assert_eq!(inbox.wait_for(2).await.verified()["data"]["alerts"][0]["measure"], "redis_down");
    app.two_passes().await;
    assert_eq!(app.api.items("/alerts?state=firing").await.len(), 2);
    app.cluster().redis_proxy.restore();
    app.api.wait_for_alert("resolved", "redis_down").await;
}

on_both!(a_rule_or_silence_that_cannot_work_is_refused_by_its_field);
async fn a_rule_or_silence_that_cannot_work_is_refused_by_its_field(on: Deployment) {
    let app = quiet_app(on).await;
    let rule = json!({ "name": "late", "measure": "freshness", "threshold": 5 });
    let silence = json!({ "ends_at": app.now() + HOUR, "reason": "works" });
    for (path, valid, field, value) in [
        ("rules", &rule, "name", json!(" ")),
        ("rules", &rule, "threshold", json!(null)),
        ("rules", &rule, "threshold", json!(101)),
        ("rules", &rule, "for_seconds", json!(u32::MAX)),
        ("rules", &rule, "repeat_seconds", json!(1)),
        ("rules", &rule, "account", json!("other")),
        ("rules", &rule, "channels", json!([7])),
        ("silences", &silence, "ends_at", json!(app.now() - HOUR)),
        ("silences", &silence, "ends_at", json!("9999-01-01T00:00:00Z")),
        ("silences", &silence, "rule_id", json!(999)),
    ] {
        let mut body = valid.clone();
        body[field] = value;
        let (status, problem) = app.api.call("POST", &format!("/alerts/{path}"), body).await;
        assert!(
            status == 422 && problem["detail"].to_string().contains(field),
            "{field}: {problem}"
        );
    }
}
