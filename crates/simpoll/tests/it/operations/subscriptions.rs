//! Events that are pushed.

use std::collections::BTreeSet;

use super::*;

fn is_caught_up(subscription: &Value) -> bool {
    subscription["pending"] == 0 && subscription["behind"] == 0
}

fn distinct_ids(inbox: &Inbox) -> usize {
    inbox.requests().iter().map(|request| request.id()).collect::<BTreeSet<_>>().len()
}

on_both!(a_cards_life_is_pushed_signed_and_in_order);
async fn a_cards_life_is_pushed_signed_and_in_order(on: Deployment) {
    let installation =
        Installation::new(on).await.with_config("confirm_every = '100ms'\nrollover_grace = '0s'");
    let (app, inbox) = (App::start_in(installation).await, Inbox::start().await);
    let api = &app.api;
    let kinds = ["real_name_changed", "threshold_crossed", "exhausted", "stopped", "resumed"];
    api.subscribe(&inbox, &kinds).await;
    api.only_check(&[("real_name", 1), ("card_data", 1)]).await;
    app.carrier.card(iccid(1)).verify();
    api.add_card(1).await;
    let first = inbox.wait_for(1).await.verified();
    assert_eq!(first["data"], api.items("/events?kinds=real_name_changed").await[0]);
    assert_eq!(first["data"]["iccid"], iccid(1));

    let order =
        json!({ "iccid": iccid(1), "period": "cycle", "allowance_bytes": 9, "thresholds": [80] });
    api.post("/packages", order).await;
    app.carrier.card(iccid(1)).set_usage(9);
    inbox.wait_for(4).await;
    api.post("/packages", json!({ "iccid": iccid(1), "period": "once", "allowance_bytes": 99 }))
        .await;
    inbox.wait_for(5).await;
    let pushed: Vec<Value> =
        inbox.requests().iter().map(|it| it.verified()["type"].clone()).collect();
    assert_eq!(pushed, kinds.map(|kind| format!("card.{kind}")));
}

on_both!(a_failed_command_and_a_pools_expiring_package_are_pushed);
async fn a_failed_command_and_a_pools_expiring_package_are_pushed(on: Deployment) {
    let installation = Installation::new(on).await.with_config("confirm_every = '50ms'");
    let (app, inbox) = (App::start_in(installation).await, Inbox::start().await);
    let api = &app.api;
    api.remove_configs().await;
    api.subscribe(&inbox, &["command_failed", "package_expiring"]).await;
    app.carrier.set_refuse_changes(true);
    api.post("/cards", json!({ "iccid": iccid(1), "pool": "meters" })).await;
    api.post(&format!("/cards/{}/stop", iccid(1)), json!({ "reason": "lost" })).await;
    let failed = inbox.wait_for(1).await.verified();
    assert_eq!(
        [&failed["type"], &failed["data"]["detail"]["change"]],
        ["card.command_failed", "stop"]
    );

    let rule = json!({ "name": "ending", "measure": "package_expiring", "for_seconds": 600 });
    api.post("/alerts/rules", rule).await;
    app.two_passes().await;
    let ends = app.now() + 5 * DAY;
    api.post(
        "/packages",
        json!({ "pool": "meters", "period": "once", "allowance_bytes": 9, "expires_at": ends }),
    )
    .await;
    app.advance(3 * DAY);
    assert_eq!(inbox.wait_for(2).await.verified()["type"], "pool.package_expiring");
    assert_eq!(api.wait_for_alert("pending", "package_expiring").await["value"], 1.0);
}

on_both!(a_refused_event_steps_aside_and_is_tried_again_even_after_a_restart);
async fn a_refused_event_steps_aside_and_is_tried_again_even_after_a_restart(on: Deployment) {
    let (app, inbox) = (quiet_app(on).await, Inbox::start().await);
    inbox.answer_by(|request| Some((if request.id() == "evt_1" { 500 } else { 200 }, "".into())));
    let subscription = app.api.subscribe(&inbox, &[]).await;
    app.api.add_card(0).await;
    app.api.note(0, "refused").await;
    app.api.note(0, "taken").await;
    app.api.wait_for(&subscription, |shown| shown["last_delivered_at"].is_string()).await;
    let [waiting] = &app.api.items(&format!("{subscription}/deliveries")).await[..] else {
        panic!("one event is undelivered")
    };
    assert!(waiting["last_error"].as_str().unwrap().contains("500"));

    let installation = app.stop().await;
    inbox.answer(204, Value::Null);
    let app = App::start_in(installation).await;
    app.advance(HOUR);
    app.api.wait_for(&subscription, is_caught_up).await;
    let requests = inbox.requests();
    let (first, last) = (&requests[0], requests.last().unwrap());
    assert_eq!((first.id(), first.verified()), (last.id(), last.verified()));
}

on_both!(a_receiver_that_hangs_delays_no_other_and_loses_nothing);
async fn a_receiver_that_hangs_delays_no_other_and_loses_nothing(on: Deployment) {
    let app = quiet_app(on).await;
    let (dead, live, moved) = (Inbox::start().await, Inbox::start().await, Inbox::start().await);
    dead.answer_by(|_| None);
    let (stuck, flowing) =
        (app.api.subscribe(&dead, &[]).await, app.api.subscribe(&live, &[]).await);
    app.add_events("stopped", 1200).await;
    app.api.wait_for(&flowing, is_caught_up).await;
    assert_eq!((live.requests().len(), distinct_ids(&live)), (1200, 1200));
    assert!(app.api.get(&stuck).await["pending"].as_u64().unwrap() <= 1000);

    app.api.put(&stuck, json!({ "name": "moved", "url": moved.url })).await;
    app.api.wait_for(&stuck, is_caught_up).await;
    assert_eq!(distinct_ids(&moved), 1200);
}

on_both!(a_receiver_that_is_gone_is_disabled_and_reported_and_can_catch_up);
async fn a_receiver_that_is_gone_is_disabled_and_reported_and_can_catch_up(on: Deployment) {
    let (app, inbox) = (App::start(on).await, Inbox::start().await);
    app.api.hurry("failing_receivers").await;
    inbox.answer(410, Value::Null);
    let subscription = app.api.subscribe(&inbox, &[]).await;
    app.add_events("stopped", 1).await;
    app.api.wait_for(&subscription, |shown| shown["enabled"] == false).await;
    app.add_events("stopped", 2).await;
    app.api.wait_for_alert("firing", "failing_receivers").await;
    assert_eq!(inbox.requests().len(), 1);

    inbox.answer(200, Value::Null);
    app.api.put(&subscription, json!({ "name": "back" })).await;
    app.api.wait_for(&subscription, is_caught_up).await;
    assert_eq!(distinct_ids(&inbox), 3);
}

on_both!(a_receiver_that_cannot_be_served_disturbs_no_other);
async fn a_receiver_that_cannot_be_served_disturbs_no_other(on: Deployment) {
    let (app, inbox) = (quiet_app(on).await, Inbox::start().await);
    app.api.subscribe(&inbox, &[]).await;
    app.refuse_updates("receivers", "NEW.id = 1").await;
    let healthy = app.api.subscribe(&inbox, &[]).await;
    app.add_events("stopped", 200).await;
    app.logs.wait_for("WARN", "a receiver could not be served").await;
    app.api.wait_for(&healthy, is_caught_up).await;
    assert_eq!((inbox.requests().len(), distinct_ids(&inbox)), (200, 200));
}

on_both!(waiting_events_can_be_retried_at_once_or_dropped_with_their_kind);
async fn waiting_events_can_be_retried_at_once_or_dropped_with_their_kind(on: Deployment) {
    let (app, inbox) = (quiet_app(on).await, Inbox::start().await);
    inbox.answer(400, Value::Null);
    let subscription = app.api.subscribe(&inbox, &[]).await;
    app.add_events("stopped", 1).await;
    app.api.wait_for(&subscription, |shown| shown["failing_since"].is_string()).await;
    app.sql("UPDATE deliveries SET due_at = '2999-01-01T00:00:00.000000Z'").await;
    let sent = inbox.requests().len();
    app.api.post(&format!("{subscription}/retry"), Value::Null).await;
    inbox.wait_for(sent + 1).await;
    let narrowed =
        app.api.put(&subscription, json!({ "name": "shop", "kinds": ["resumed"] })).await;
    assert_eq!(narrowed["pending"], 0);
}
