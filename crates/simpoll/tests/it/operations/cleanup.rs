//! Retention.

use std::collections::BTreeSet;

use super::*;

/// Answers with the rows that it removed.
async fn run_cleanup(api: &Api) -> Value {
    let run = api.create("/cleanup/runs", Value::Null).await;
    api.wait_for(&run, |run| run["finished_at"].is_string()).await["removed"].clone()
}

async fn preview(api: &Api, records: &str, query: &str) -> Value {
    api.get(&format!("/cleanup/retention/{records}/preview?{query}")).await
}

/// Returns once digests, which cleanup waits for, have gone past them.
async fn old_events(app: &App, events: usize) {
    app.add_events("stopped", events).await;
    let unread = "card_events WHERE id > (SELECT after_event FROM alerting)";
    eventually("digests", || async { (app.count(unread).await == 0).then_some(()) }).await;
}

on_both!(every_table_has_a_retention_rule_or_a_reason_to_have_none);
async fn every_table_has_a_retention_rule_or_a_reason_to_have_none(on: Deployment) {
    let app = App::start(on).await;
    let tables = app.sql(match on {
        Deployment::Embedded => {
            "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
        }
        Deployment::Cluster => {
            "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()"
        }
    });
    let tables: BTreeSet<String> = tables.await.into_iter().collect();
    let cleanup = app.api.get("/cleanup").await;
    let (rules, kept) =
        (cleanup["items"].as_array().unwrap(), cleanup["kept_tables"].as_array().unwrap());
    assert!(rules.iter().all(|rule| rule["enabled"] == true));
    let cleaned = rules.iter().flat_map(|rule| rule["tables"].as_array().unwrap());
    let listed = cleaned.chain(kept.iter().map(|kept| &kept["table"]));
    let listed: BTreeSet<String> = listed.map(|name| name.as_str().unwrap().into()).collect();
    let odd: Vec<_> = tables.symmetric_difference(&listed).collect();
    assert!(odd.is_empty(), "settle {odd:?} in simpoll-store/src/cleanup/plans.rs");
}

on_both!(a_run_removes_what_the_preview_counted_and_nothing_newer);
async fn a_run_removes_what_the_preview_counted_and_nothing_newer(on: Deployment) {
    let app = App::start(on).await;
    let (api, old, today) = (&app.api, LONG_AGO, app.now().date_naive());
    old_events(&app, 2500).await;
    let audit = "audit_log (at, operator, action, target, detail)";
    app.fill(audit, 1000, &format!("{old}, 'someone', 'card.update', 'x', '{{}}'")).await;
    for day in ["2020-01-01".into(), "2020-01-02".into(), today.to_string()] {
        app.fill("card_usage (card_id, day, used_bytes)", 1500, &format!("n, '{day}', 1")).await;
    }
    let rejected = format!("iccid\n{}\n{}", iccid(0), "bad\n".repeat(1100));
    for _ in 0..2 {
        api.request("POST", "/cards/import").body(rejected.clone()).send().await.unwrap();
    }
    app.sql(&format!("UPDATE imports SET updated_at = {old} WHERE id = 1")).await;
    for _ in 0..2 {
        api.post("/alerts/silences", json!({ "ends_at": app.now() + HOUR, "reason": "x" })).await;
    }
    app.sql(&format!("UPDATE alert_silences SET ends_at = {old} WHERE id = 2")).await;
    let trigger = json!({ "task_type": "realname", "iccids": [iccid(0)] });
    app.carrier.card(iccid(0)).set_unknown(true);
    let trigger = api.create("/triggers", trigger).await;
    api.wait_for(&trigger, |trigger| trigger["finished_at"].is_string()).await;
    app.sql(&format!("UPDATE triggers SET finished_at = {old}")).await;
    api.note(0, "new").await;

    let expected = [
        ("events", 2500),
        ("audit", 1000),
        ("usage", 3000),
        ("imports", 1101),
        ("silences", 1),
        ("triggers", 2),
    ];
    for (records, rows) in expected {
        let counted = preview(api, records, "").await;
        assert_eq!(json!([counted["rows"], counted["exact"]]), json!([rows, true]), "{records}");
    }
    assert_eq!(preview(api, "audit", "days=30000").await["rows"], 0);
    let removed = run_cleanup(api).await;
    for (records, rows) in expected {
        assert_eq!(removed[records], rows, "{records}");
        assert_eq!(preview(api, records, "").await["rows"], 0, "{records}");
    }
    assert_eq!((app.count("card_usage").await, app.count("import_rejections").await), (1500, 1100));
    assert_eq!(api.items("/events?kinds=stopped,card_edited").await[0]["kind"], "card_edited");
    assert_eq!(api.call("GET", "/events?cursor=7", Value::Null).await.1["code"], "cursor_expired");
}

on_both!(cleanup_spares_undelivered_events);
async fn cleanup_spares_undelivered_events(on: Deployment) {
    let (app, inbox) = (quiet_app(on).await, Inbox::start().await);
    inbox.answer(410, Value::Null);
    let subscription = app.api.subscribe(&inbox, &[]).await;
    old_events(&app, 5).await;
    app.api.wait_for(&subscription, |shown| shown["enabled"] == false).await;
    old_events(&app, 5).await;
    let removed = run_cleanup(&app.api).await;
    assert_eq!([&removed["events"], &removed["deliveries"]], [5, 0]);

    inbox.answer(200, Value::Null);
    let refused = inbox.requests().len();
    app.api.put(&subscription, json!({ "name": "back" })).await;
    inbox.wait_for(refused + 10).await;
    assert_eq!(run_cleanup(&app.api).await["events"], 4, "the last event stays");
}

on_both!(cleanup_runs_daily_and_leaves_references_balances_commands_and_open_alerts);
async fn cleanup_runs_daily_and_leaves_references_balances_commands_and_open_alerts(
    on: Deployment,
) {
    let app = App::start(on).await;
    let api = &app.api;
    api.remove_configs().await;
    api.put("/policies/account/default", json!({ "brake_budget": 1 })).await;
    api.add_cards(0..2).await;
    let order = |number| {
        json!({
            "iccid": iccid(number), "reference": format!("order {number}"),
            "period": "once", "allowance_bytes": 9, "opening_used_bytes": 9,
        })
    };
    let package = api.post("/packages", order(0)).await;
    api.post("/packages", order(1)).await;
    let alert = api.wait_for_alert("firing", "held_stops").await;
    api.put("/cleanup/retention/events", json!({ "enabled": false, "days": 1 })).await;
    assert_eq!(api.items("/cleanup/runs").await.len(), 0);

    app.advance(1000 * DAY);
    let runs =
        api.wait_for("/cleanup/runs", |page| page["items"][0]["finished_at"].is_string()).await;
    let run = &runs["items"][0];
    assert!(runs["items"][1].is_null() && run["operator"].is_null(), "{runs}");
    assert!(run["removed"]["events"].is_null() && run["removed"]["audit"] != 0, "{run}");
    let again = api.post("/packages", order(0)).await;
    assert_eq!([&again["id"], &again["used_bytes"]], [&package["id"], &json!(9)]);
    assert_eq!(api.items("/commands?state=held").await.len(), 1);
    assert_eq!(api.wait_for_alert("firing", "held_stops").await["id"], alert["id"]);

    api.post("/brakes/release", json!({})).await;
    api.wait_for_alert("resolved", "held_stops").await;
    app.sql(&format!("UPDATE alerts SET ended_at = {LONG_AGO} WHERE id = {}", alert["id"])).await;
    assert_eq!(run_cleanup(api).await["alerts"], 1);
}

on_both!(only_an_administrator_sets_retention_and_within_its_bounds);
async fn only_an_administrator_sets_retention_and_within_its_bounds(on: Deployment) {
    let app = App::start(on).await;
    let (operator, path) = (app.api.as_role("operator").await, "/cleanup/retention/usage");
    assert_eq!(operator.call("PUT", path, json!({ "days": 90 })).await.0, 403);
    assert_eq!(operator.call("POST", "/cleanup/runs", Value::Null).await.0, 403);
    for days in [0, 69, 40_000] {
        assert_eq!(app.api.call("PUT", path, json!({ "days": days })).await.0, 422);
    }
    app.api.put(path, json!({ "days": 90 })).await;
    let record = &app.api.items("/audit?action=retention.update").await[0]["detail"];
    assert_eq!([&record["before"]["days"], &record["after"]["days"]], [400, 90]);
}
