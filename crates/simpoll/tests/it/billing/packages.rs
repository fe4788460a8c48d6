//! Selling, changing and ending packages, and the stops that follow.

use futures_util::future::join_all;

use super::*;

on_both!(an_exhausted_card_is_stopped_a_top_up_resumes_it_and_its_timeline_says_why);
async fn an_exhausted_card_is_stopped_a_top_up_resumes_it_and_its_timeline_says_why(
    on: Deployment,
) {
    let app = shop(on).await;
    app.live_card(1).await;
    assert!(app.api.card(1).await["remaining_bytes"].is_null());
    let package = app.api.sell(1, monthly(100)).await;
    app.reads(1, 85).await;
    assert_eq!(app.reads(1, 130).await["stop_reasons"], json!(["exhausted"]));
    app.api.wait_for_status(1, "stopped").await;
    let package = app.api.get(&package).await;
    assert_eq!((&package["used_bytes"], &package["overage_bytes"]), (&json!(100), &json!(30)));
    assert_eq!(app.api.items("/cards?stop_reason=exhausted").await.len(), 1);

    app.api.as_role("operator").await.sell(1, once(500)).await;
    assert_eq!(app.api.card(1).await["stop_reasons"], json!([]));
    assert_eq!(app.api.wait_for_status(1, "active").await["remaining_bytes"], 500);
    assert_eq!(app.changes(1), [Change::Stop, Change::Resume]);

    let story = |event: &Value| {
        format!(
            "{} by {}",
            event["kind"].as_str().unwrap(),
            event["operator"].as_str().unwrap_or("-")
        )
    };
    let expected = [
        "threshold_crossed by -",
        "threshold_crossed by -",
        "exhausted by -",
        "reason_added by -",
        "command_issued by -",
        "command_sent by -",
        "stopped by -",
        "package_created by operator",
        "reason_cleared by operator",
        "command_issued by operator",
        "command_sent by -",
        "resumed by -",
    ];
    assert_eq!(app.api.timeline(1).await[1..].iter().map(story).collect::<Vec<_>>(), expected);
    let cause = json!({ "reason": "exhausted", "package": package["id"] });
    assert_eq!(app.api.event(1, "reason_added").await["detail"], cause);
}

on_both!(cards_with_no_package_or_one_that_only_alerts_are_not_stopped);
async fn cards_with_no_package_or_one_that_only_alerts_are_not_stopped(on: Deployment) {
    let app = shop(on).await;
    tokio::join!(app.live_card(1), app.live_card(2));
    app.api
        .sell(2, with(monthly(10), json!({ "on_exhausted": "alert", "thresholds": [50] })))
        .await;
    for card in join_all([1, 2].map(|number| app.reads(number, 999))).await {
        assert_eq!((&card["stop_reasons"], &card["command"]), (&json!([]), &Value::Null));
    }
    assert_eq!(app.api.event(2, "threshold_crossed").await["detail"]["percent"], 50);
}

on_both!(starts_expiries_and_renewals_happen_on_time_with_no_config_at_all);
async fn starts_expiries_and_renewals_happen_on_time_with_no_config_at_all(on: Deployment) {
    let app = shop(on).await;
    let renewing = app.exhausted_card(1).await;
    app.api.wait_for_status(1, "stopped").await;
    app.api.remove_configs().await;
    app.api.add_card(2).await;
    let in_days = |days: u32| app.now() + DAY * days;
    app.api.sell(2, with(once(100), json!({ "expires_at": in_days(5) }))).await;
    let next = app.api.sell(2, with(once(100), json!({ "starts_at": in_days(10) }))).await;
    assert_eq!(app.api.get(&next).await["state"], "waiting");

    app.advance(DAY * 3);
    app.api
        .wait_for(&card_path(2, "/timeline"), |page| page["items"][0]["kind"] == "package_expiring")
        .await;
    app.advance(DAY * 3);
    assert_eq!(app.api.wait_for_status(2, "stopped").await["stop_reasons"], json!(["expired"]));
    app.advance(DAY * 26);
    for number in [1, 2] {
        assert_eq!(app.api.wait_for_status(number, "active").await["remaining_bytes"], 100);
    }
    assert_eq!(app.api.get(&renewing).await["used_bytes"], 0);
}

on_both!(the_package_check_repairs_a_card_without_calling_the_carrier);
async fn the_package_check_repairs_a_card_without_calling_the_carrier(on: Deployment) {
    let app = shop(on).await;
    app.api.remove_configs().await;
    app.api.add_card(1).await;
    app.api.sell(1, once(100)).await;
    app.api.only_check(&[("package", 1)]).await;
    app.api.wait_for_card(1, |card| card["last_package_check_at"].is_string()).await;
    assert_eq!(app.carrier.record().calls(), 0);
    app.sql("UPDATE packages SET used_bytes = 100").await;
    app.api.wait_for_status(1, "stopped").await;
}

on_both!(voiding_stops_a_card_and_deleting_undoes_the_package);
async fn voiding_stops_a_card_and_deleting_undoes_the_package(on: Deployment) {
    let app = shop(on).await;
    let mistake = app.exhausted_card(1).await;
    app.api.wait_for_status(1, "stopped").await;
    app.api.delete(&mistake).await;
    assert!(app.api.wait_for_status(1, "active").await["remaining_bytes"].is_null());
    assert_eq!(app.api.refusal("GET", &mistake, Value::Null).await.0, 404);

    let meant = app.api.sell(1, monthly(1000)).await;
    let voided = app.api.post(&format!("{meant}/void"), json!({ "reason": "refund" })).await;
    assert_eq!((&voided["state"], &voided["used_bytes"]), (&json!("voided"), &json!(100)));
    assert_eq!(app.api.wait_for_status(1, "stopped").await["stop_reasons"], json!(["expired"]));
    assert_eq!(app.api.event(1, "package_voided").await["detail"]["note"], "refund");
    assert_eq!(app.api.refusal("PATCH", &meant, json!({ "allowance_bytes": 5 })).await.0, 422);
    assert_eq!(app.api.items("/packages?state=voided").await.len(), 1);
}

on_both!(one_reference_makes_one_package_even_under_concurrent_requests);
async fn one_reference_makes_one_package_even_under_concurrent_requests(on: Deployment) {
    let app = shop(on).await;
    app.api.add_cards(1..=8).await;
    let send = |owner: Value, reference: &str| {
        app.api.call(
            "POST",
            "/packages",
            with(with(once(100), owner), json!({ "reference": reference })),
        )
    };
    for (owner, reference) in [(json!({ "iccid": iccid(1) }), "a"), (json!({ "pool": "new" }), "b")]
    {
        let answers = join_all((0..8).map(|_| send(owner.clone(), reference))).await;
        assert_eq!(answers.iter().filter(|(status, _)| *status == 201).count(), 1, "{answers:?}");
        assert!(answers.iter().all(|(status, it)| *status < 300 && it["id"] == answers[0].1["id"]));
    }
    let rivals = join_all((1..=8).map(|number| send(json!({ "iccid": iccid(number) }), "c"))).await;
    let mut statuses: Vec<u16> = rivals.iter().map(|(status, _)| *status).collect();
    statuses.sort_unstable();
    assert_eq!(statuses, [201, 409, 409, 409, 409, 409, 409, 409]);
    assert_eq!(app.api.items("/packages").await.len(), 3);
    assert_eq!(app.api.items("/packages?reference=b").await[0]["pool"], "new");
}

on_both!(a_filter_gives_each_of_its_cards_the_package_once);
async fn a_filter_gives_each_of_its_cards_the_package_once(on: Deployment) {
    let app = shop(on).await;
    for (number, tag) in [(1, "vip"), (2, "other"), (3, "vip")] {
        app.api.post("/cards", json!({ "iccid": iccid(number), "tags": [tag] })).await;
    }
    let order = with(monthly(100), json!({ "filter": { "tag": "vip" }, "reference": "promotion" }));
    assert_eq!(app.api.post("/packages/bulk", order.clone()).await["created"], 2);
    let again = app.api.post("/packages/bulk", order).await;
    assert_eq!((&again["created"], &again["unchanged"]), (&json!(0), &json!(2)));
    let remaining = |card: &Value| card["remaining_bytes"].as_i64();
    let cards = app.api.items("/cards").await;
    assert_eq!(cards.iter().map(remaining).collect::<Vec<_>>(), [Some(100), None, Some(100)]);
}

on_both!(changing_a_package_while_a_reading_is_in_flight_loses_neither);
async fn changing_a_package_while_a_reading_is_in_flight_loses_neither(on: Deployment) {
    let app = shop(on).await;
    app.live_card(1).await;
    let package = app.api.sell(1, monthly(100)).await;
    let held = app.carrier.hold_calls_of(Kind::Usage);
    held.wait_for(1).await;
    app.carrier.card(iccid(1)).set_usage(150);
    app.api.patch(&package, json!({ "allowance_bytes": 400, "name": "larger" })).await;
    held.release_all();
    let package = app.api.wait_for(&package, |package| package["used_bytes"] == 150).await;
    assert_eq!((&package["remaining_bytes"], &package["name"]), (&json!(250), &json!("larger")));
    assert_eq!(app.changes(1), []);
}

on_both!(a_top_up_that_races_with_the_exhausting_reading_leaves_the_card_active);
async fn a_top_up_that_races_with_the_exhausting_reading_leaves_the_card_active(on: Deployment) {
    const CARDS: usize = 30;
    let app = shop(on).await;
    join_all((0..CARDS).map(|number| app.live_card(number))).await;
    join_all((0..CARDS).map(|number| app.api.sell(number, monthly(100)))).await;
    let held = app.carrier.hold_calls_of(Kind::Usage);
    held.wait_for(CARDS).await;
    for number in 0..CARDS {
        app.carrier.card(iccid(number)).set_usage(120);
    }
    held.release_all();
    // One after another, the top-ups come before the reading, before the stop call and after it.
    for number in 0..CARDS {
        app.api.sell(number, once(500)).await;
    }
    for number in 0..CARDS {
        app.api.wait_for_card(number, |card| card["cycle_used_bytes"] == 120).await;
        assert_eq!(app.api.wait_for_status(number, "active").await["remaining_bytes"], 500);
        assert_eq!(app.carrier.card(iccid(number)).status().to_string(), "active");
    }
}

on_both!(a_faulty_order_is_refused_and_sells_nothing);
async fn a_faulty_order_is_refused_and_sells_nothing(on: Deployment) {
    let app = shop(on).await;
    app.api.add_card(1).await;
    let order = |more| with(with(once(100), json!({ "iccid": iccid(1) })), more);
    for (more, status) in [
        (json!({ "iccid": iccid(2) }), 404),
        (json!({ "pool": "both" }), 422),
        (json!({ "iccid": null }), 422),
        (json!({ "allowance_bytes": -1 }), 422),
        (json!({ "expire_at": "2030-01-01T00:00:00Z" }), 422),
        (json!({ "expires_at": "2001-01-01T00:00:00Z" }), 422),
        (json!({ "thresholds": [0] }), 422),
        (json!({ "starts_after": 99 }), 422),
        (json!({ "reference": "a\u{0}" }), 422),
        (json!({ "iccid": null, "pool": "new", "starts_after": 99 }), 422),
    ] {
        assert_eq!(
            app.api.refusal("POST", "/packages", order(more.clone())).await.0,
            status,
            "{more}"
        );
    }
    assert_eq!(
        (app.api.items("/packages").await.len(), app.api.items("/pools").await.len()),
        (0, 0)
    );
}

on_both!(deleting_a_card_leaves_nothing_of_it_behind);
async fn deleting_a_card_leaves_nothing_of_it_behind(on: Deployment) {
    let app = shop(on).await;
    app.carrier.set_refuse_changes(true);
    tokio::join!(app.exhausted_card(1), app.exhausted_card(2));
    app.api.patch(&card_path(1, ""), json!({ "pool": "fleet" })).await;
    app.api.delete(&card_path(1, "")).await;
    assert_eq!(app.api.items("/pools").await[0]["members"], 0);
    app.sql("DELETE FROM iot_cards").await;
    for table in ["packages", "card_commands"] {
        let sql = format!("SELECT count(*) FROM {table}");
        eventually(table, || async { (app.sql(&sql).await == ["0"]).then_some(()) }).await;
    }
}
