//! What `/accounts` shows, and pausing.

use super::*;

on_both!(an_account_shows_its_rate_errors_and_backlog);
async fn an_account_shows_its_rate_errors_and_backlog(on: Deployment) {
    let app = App::start(on).await;
    app.api.only_check(&[("real_name", 3600)]).await;
    app.carrier.card(iccid(0)).set_unknown(true);
    app.api.add_cards(0..5).await;
    let account = app
        .api
        .wait_for("/accounts/default", |it| it["requests_1m"] == 5 && it["card_errors_1m"] == 1)
        .await;
    assert_eq!((&account["state"], &account["account_errors_1m"]), (&json!("ok"), &json!(0)));
    assert!(account["rate"].as_f64().unwrap() > 0.0, "{account}");
    assert!(account["last_error"].as_str().unwrap().contains("card_not_found"), "{account}");

    app.carrier.set_fault(Fault::Unavailable);
    app.api.add_cards(5..12).await;
    let down =
        |it: &Value| it["state"] == "down" && it["backlog"] == 7 && it["account_errors_1m"] != 0;
    let account = app.api.wait_for("/accounts/default", down).await;
    assert!(account["hold"]["message"].as_str().unwrap().contains("503"), "{account}");
    assert!(time(&account["oldest_due_at"]) <= app.now());
    assert_eq!(app.api.call("GET", "/accounts/nobody", Value::Null).await.0, 404);
}

on_both!(a_check_that_the_carrier_lacks_is_shown_as_unsupported_and_never_scheduled);
async fn a_check_that_the_carrier_lacks_is_shown_as_unsupported_and_never_scheduled(
    on: Deployment,
) {
    let cisco = Carrier::start("cisco").await;
    let app = App::start_in(cisco.installation(on, "").await).await;
    cisco.card(iccid(1)).set_data_blocked(true);
    import(&app.api, "cisco", 1..2).await;
    let card = app.api.wait_for_card(1, |card| card["network_status"] == "active").await;
    assert_eq!(card["carrier_status"], "ACTIVATED");
    assert_eq!(card["data_block"], "overageLimitReached");
    assert!(card["last_realname_check_at"].is_null() && card["last_error"].is_null(), "{card}");

    let account = &app.api.items("/accounts").await[0];
    assert_eq!((&account["name"], &account["max_rate"]), (&json!("cisco"), &json!(1.0)));
    assert_eq!(account["supported_checks"], json!(["usage", "status"]));
    assert_eq!(account["unsupported_checks"], json!(["real_name"]));
    let queues = app.api.items("/queues").await;
    assert!(!queues.iter().any(|it| it["account"] == "cisco" && it["queue"] == "realname"));
}

on_both!(a_pause_outlasts_a_restart_and_a_flush_and_cards_keep_their_place);
async fn a_pause_outlasts_a_restart_and_a_flush_and_cards_keep_their_place(on: Deployment) {
    let other = Carrier::start("gateway").await;
    let app = App::start_in(other.installation(on, "").await).await;
    app.api.only_check(&[("real_name", 3600)]).await;
    let reason = json!({ "reason": "maintenance" });
    let operator = app.api.as_role("operator").await;
    assert_eq!(operator.call("POST", "/accounts/default/pause", reason.clone()).await.0, 403);
    for _ in 0..2 {
        let account = app.api.post("/accounts/default/pause", reason.clone()).await;
        assert_eq!(
            (&account["state"], &account["pause"]["reason"]),
            (&json!("paused"), &reason["reason"])
        );
    }
    app.api.add_cards(0..20).await;

    let app = App::start_in(app.stop().await).await;
    let _workers = more_workers(&app).await;
    if on == Deployment::Cluster {
        app.redis::<()>("FLUSHALL");
    }
    app.api
        .wait_for("/accounts/default", |it| it["state"] == "paused" && it["backlog"] == 20)
        .await;
    // Once the other account's cards are through, these would have been too.
    import(&app.api, "gateway", 100..120).await;
    wait_for_count(&app, "last_realname_check_at IS NOT NULL AND account = 'gateway'", 20).await;
    assert_eq!(app.carrier.record().calls(), 0);

    assert_eq!(app.api.post("/accounts/default/resume", reason).await["state"], "ok");
    wait_for_count(&app, "last_realname_check_at IS NOT NULL", 40).await;
    let audit = app.api.items("/audit?target=default").await;
    let actions: Vec<_> = audit.iter().map(|record| &record["action"]).collect();
    assert_eq!(actions, ["account.resume", "account.pause"]);
}

on_cluster!(accounts_are_shown_and_paused_while_redis_is_down);
async fn accounts_are_shown_and_paused_while_redis_is_down(on: Deployment) {
    let app = App::start(on).await;
    app.cluster().redis_proxy.cut();
    assert!(wait_for_state(&app.api, "default", "unknown").await["backlog"].is_null());
    let paused = app.api.post("/accounts/default/pause", json!({ "reason": "" })).await;
    assert_eq!(paused["state"], "paused");
}
