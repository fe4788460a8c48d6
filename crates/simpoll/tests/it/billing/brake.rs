//! The two safeguards against stopping a fleet by mistake: the brake, and observing.

use super::*;

/// Gives every card a package that is already used up.
async fn exhaust_all(api: &Api) {
    let order = json!({ "filter": {}, "reference": "spent", "opening_used_bytes": 9 });
    api.post("/packages/bulk", with(once(9), order)).await;
}

async fn wait_for_items(api: &Api, path: &str, wanted: usize) -> Vec<Value> {
    let path = format!("{path}&limit=1000");
    let page = api.wait_for(&path, |page| page["items"].as_array().unwrap().len() == wanted).await;
    page["items"].as_array().unwrap().clone()
}

on_both!(the_brake_holds_stops_past_the_budget_until_they_are_released);
async fn the_brake_holds_stops_past_the_budget_until_they_are_released(on: Deployment) {
    let app = shop(on).await;
    app.api.remove_configs().await;
    app.api.add_cards(0..105).await;
    exhaust_all(&app.api).await;
    wait_for_items(&app.api, "/cards?network_status=stopped", 100).await;
    let brake = &app.api.items("/brakes").await[0];
    assert_eq!([&brake["budget"], &brake["stops_last_hour"], &brake["held"]], [100, 100, 5]);
    app.logs.wait_for("WARN", "the brake is on").await;

    // It stays on past the hour, but is in the way of no manual stop and no top-up.
    app.advance(DAY / 12);
    app.api.add_card(105).await;
    exhaust_all(&app.api).await;
    app.api.event(105, "command_held").await;
    app.api.post(&card_path(100, "/stop"), json!({})).await;
    app.api.wait_for_status(100, "stopped").await;
    app.api.sell(101, once(9)).await;
    wait_for_items(&app.api, "/commands?state=held", 4).await;

    let one = json!({ "filter": { "search": iccid(102) } });
    let operator = app.api.as_role("operator").await;
    assert_eq!(operator.refusal("POST", "/brakes/release", one.clone()).await.0, 403);
    assert_eq!(app.api.post("/brakes/release", one).await["released"], 1);
    app.sql("UPDATE packages SET used_bytes = 0 WHERE card_id = 104").await;
    assert_eq!(
        app.api.post("/brakes/release", json!({})).await,
        json!({ "released": 2, "spared": 1 })
    );
    wait_for_items(&app.api, "/cards?network_status=stopped", 104).await;
    assert_eq!((app.changes(101), app.changes(103)), (vec![], vec![]));
}

on_both!(an_observed_account_sends_nothing_until_it_is_enforced_under_the_brake);
async fn an_observed_account_sends_nothing_until_it_is_enforced_under_the_brake(on: Deployment) {
    let app = shop_with(on, &format!("{ACCOUNT}enforcement = 'observe'\n")).await;
    app.api.put("/policies/account/default", json!({ "brake_budget": 2 })).await;
    app.api.add_cards(1..=5).await;
    exhaust_all(&app.api).await;
    app.api.post(&card_path(1, "/stop"), json!({})).await;
    app.api.sell(2, once(9)).await;
    app.next_reading(5).await;
    let would_stop = wait_for_items(&app.api, "/commands?state=observed&change=stop", 4).await;
    assert_eq!(
        (&would_stop[0]["reason"], &would_stop[1]["reason"]),
        (&json!("manual"), &json!("exhausted"))
    );
    assert_eq!(app.api.event(2, "command_observed").await["detail"]["change"], "resume");
    app.api.remove_configs().await;
    assert_eq!(app.carrier.record().changes().len(), 0);

    let app = App::start_in(app.stop().await.with_config(ACCOUNT)).await;
    wait_for_items(&app.api, "/cards?network_status=stopped", 3).await;
    wait_for_items(&app.api, "/commands?state=held", 1).await;
    assert_eq!((app.changes(1), app.changes(2)), (vec![Change::Stop], vec![]));
}

on_both!(enforcement_can_start_with_the_cards_of_one_tag);
async fn enforcement_can_start_with_the_cards_of_one_tag(on: Deployment) {
    let app = shop(on).await;
    app.api.remove_configs().await;
    app.api.put("/policies/account/default", json!({ "enforcement": "observe" })).await;
    app.api.put("/policies/tag/careful", json!({ "enforcement": "observe" })).await;
    for (number, tags) in [(1, json!(["pilot"])), (2, json!(["pilot", "careful"])), (3, json!([]))]
    {
        app.api.post("/cards", json!({ "iccid": iccid(number), "tags": tags })).await;
    }
    exhaust_all(&app.api).await;
    app.api.put("/policies/tag/pilot", json!({ "enforcement": "enforce" })).await;
    app.api.wait_for_status(1, "stopped").await;
    wait_for_items(&app.api, "/commands?state=observed", 2).await;
    app.api.delete("/policies/account/default").await;
    app.api.wait_for_status(3, "stopped").await;
    assert_eq!(app.changes(2), []);
    app.api.patch(&card_path(2, ""), json!({ "tags": [] })).await;
    app.api.wait_for_status(2, "stopped").await;
    assert_eq!(app.api.items("/policies").await.len(), 2);
    assert_eq!(app.api.refusal("PUT", "/policies/account/missing", json!({})).await.0, 422);
}
