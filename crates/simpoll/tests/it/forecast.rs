//! The calls that configs demand, against what the limits allow.

use std::time::Duration;

use crate::support::*;

fn shares(forecast: &Value) -> Vec<(Value, Value)> {
    let configs = forecast["configs"].as_array().unwrap().iter();
    configs.map(|config| (config["id"].clone(), config["cards"].clone())).collect()
}

fn rounded(number: &Value) -> f64 {
    (number.as_f64().unwrap() * 100.0).round() / 100.0
}

on_both!(the_forecast_and_the_doctor_say_which_limit_to_raise);
async fn the_forecast_and_the_doctor_say_which_limit_to_raise(on: Deployment) {
    let app = App::start_in(Installation::new(on).await.with_config("max_rate = 2.14")).await;
    app.api.only_check(&[("real_name", 10)]).await;
    app.insert_cards(100).await;
    let lanes = app.api.items("/forecast").await;
    let [lane] = &lanes[..] else { panic!("{lanes:?}") };
    let names = ["demanded_rate", "capacity", "expected_rate", "interval", "expected_interval"];
    assert_eq!(names.map(|name| rounded(&lane[name])), [10.0, 2.0, 2.0, 10.0, 50.0]);
    assert_eq!((&lane["bottleneck"], &lane["needed"]), (&json!("max_rate"), &json!(11)));

    let output = app.command(&["doctor"]).output().await.unwrap();
    let report = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success(), "{report}");
    assert!(report.contains("every 50 s instead of 10 s. Raise `max_rate`"), "{report}");
}

on_both!(measured_latency_shows_what_the_slots_allow);
async fn measured_latency_shows_what_the_slots_allow(on: Deployment) {
    let app = App::start(on).await;
    app.carrier.set_latency(Duration::from_millis(200));
    app.api.only_check(&[("real_name", 1)]).await;
    app.api.set_limit("realname", 2).await;
    app.insert_cards(100).await;
    let measured = |forecast: &Value| forecast["items"][0]["latency_ms"].is_number();
    let lane = &app.api.wait_for("/forecast", measured).await["items"][0];
    let latency = lane["latency_ms"].as_f64().unwrap() / 1000.0;
    assert!(latency >= 0.2 && lane["bottleneck"] == "slots", "{lane}");
    assert_eq!(rounded(&lane["capacity"]), rounded(&json!(2.0 / latency)));
    assert!(lane["needed"].as_u64() >= Some(20), "{lane}");
}

on_both!(a_preview_counts_each_configs_cards_and_saves_nothing);
async fn a_preview_counts_each_configs_cards_and_saves_nothing(on: Deployment) {
    let app = App::start(on).await;
    let all = app.api.only_check(&[]).await["id"].clone();
    let vip = json!({
        "name": "vip", "priority": 1, "tag": "vip",
        "real_name_check_enabled": true, "real_name_check_interval": 2,
    });
    // The larger fleet is sampled, and its few tagged cards must not be missed.
    for (cards, estimated) in [(50, false), (9000, true)] {
        app.api.post("/cards/bulk-delete", json!({ "filter": {} })).await;
        app.insert_cards(cards).await;
        app.api.wait_for("/stats", |stats| stats["fleet"]["cards"] == cards).await;
        let tag = json!({ "iccids": ([7, 8, 30, 49].map(iccid)), "add_tags": ["vip"] });
        app.api.post("/cards/bulk-edit", tag).await;

        let added = app.api.post("/configs/preview", json!({ "config": vip })).await;
        assert_eq!(shares(&added), [(Value::Null, json!(4)), (all.clone(), json!(cards - 4))]);
        assert_eq!(added["estimated"], estimated);
        assert_eq!(rounded(&added["items"][0]["demanded_rate"]), 2.0);
        let replaced = app.api.post("/configs/preview", json!({ "id": all, "config": vip })).await;
        assert_eq!(shares(&replaced), [(all.clone(), json!(4))]);
        assert_eq!(replaced["unmatched_cards"], cards - 4);
    }
    // The forecast may keep a sample from before the cards were counted.
    app.api.wait_for("/forecast", |it| shares(it) == [(all.clone(), json!(9000))]).await;
    for (body, status) in
        [(json!({ "id": 999, "config": vip }), 404), (json!({ "config": {} }), 422)]
    {
        assert_eq!(app.api.call("POST", "/configs/preview", body).await.0, status);
    }
}

on_both!(the_demand_of_stock_falls_as_it_backs_off);
async fn the_demand_of_stock_falls_as_it_backs_off(on: Deployment) {
    let app = App::start(on).await;
    app.api.add_cards(0..3).await;
    assert_eq!(rounded(&app.api.items("/forecast").await[0]["interval"]), 30.0);
    app.advance(Duration::from_hours(5));
    assert_eq!(rounded(&app.api.items("/forecast").await[0]["interval"]), 3600.0);
}
