//! Polling configs, and the rematch that follows a change.

use std::time::Duration;

use crate::support::*;

on_both!(a_new_installation_has_three_configs);
async fn a_new_installation_has_three_configs(on: Deployment) {
    let names = [
        "priority",
        "real_name_check_interval",
        "card_data_check_interval",
        "package_check_interval",
    ];
    let configs = App::start(on).await.api.items("/configs").await;
    let found: Vec<Value> =
        configs.iter().map(|config| json!(names.map(|name| &config[name]))).collect();
    let expected = json!([[100, 30, 3600, 3600], [110, 3600, 3600, 3600], [120, null, 3600, 3600]]);
    assert_eq!(json!(found), expected);
}

on_both!(a_changed_interval_takes_effect_without_waiting_out_the_old_one);
async fn a_changed_interval_takes_effect_without_waiting_out_the_old_one(on: Deployment) {
    let app = App::start(on).await;
    let mut config = app.api.only_check(&[("real_name", 86_400)]).await;
    let path = format!("/configs/{}", config["id"]);
    app.api.add_card(0).await;
    app.api.wait_for_card(0, |card| card["last_realname_check_at"].is_string()).await;

    config["real_name_check_interval"] = 1.into();
    assert_eq!(app.api.put(&path, config.clone()).await, config);
    app.carrier.wait_until(|record| record.calls() >= 3).await;

    config["real_name_check_interval"] = 7200.into();
    app.api.put(&path, config).await;
    let far = app.now() + Duration::from_hours(1);
    app.api.wait_for_card(0, |card| time(&card["next_checks"]["realname"]) > far).await;
}

on_both!(a_disabled_config_lets_its_cards_go_and_takes_them_back_when_enabled);
async fn a_disabled_config_lets_its_cards_go_and_takes_them_back_when_enabled(on: Deployment) {
    let app = App::start(on).await;
    let mut config = app.api.only_check(&[("real_name", 3600)]).await;
    app.api.add_cards(0..5).await;
    for (enabled, queued) in [(false, 0), (true, 5)] {
        config["enabled"] = enabled.into();
        app.api.put(&format!("/configs/{}", config["id"]), config.clone()).await;
        let done = |queues: &Value| {
            queues["items"][0]["queued"] == queued && queues["fill_progress"] == 100.0
        };
        app.api.wait_for("/queues", done).await;
    }
}

on_both!(a_wrong_config_is_refused_with_the_field_named);
async fn a_wrong_config_is_refused_with_the_field_named(on: Deployment) {
    let app = App::start(on).await;
    for (body, named) in [
        (json!({}), "name"),
        (json!({ "name": "x", "real_name_check_enabled": true }), "real_name_check_interval"),
        (json!({ "name": "x", "package_check_interval": 0 }), "package_check_interval"),
        (json!({ "name": "x", "card_data_check_min_interval": 0 }), "check_min_interval"),
        (json!({ "name": "x", "real_name_status": 2 }), "real_name_status"),
        (json!({ "name": "x", "account": "nowhere" }), "nowhere"),
        (json!({ "name": "x", "tag": "a,b" }), "no comma"),
        (json!({ "name": "x", "tag": "a " }), "no space"),
        (json!({ "name": "x", "priorty": 1 }), "priorty"),
    ] {
        for (method, path) in [("POST", "/configs"), ("PUT", "/configs/1")] {
            let (status, problem) = app.api.call(method, path, body.clone()).await;
            assert_eq!(status, 422);
            assert!(problem["detail"].as_str().unwrap().contains(named), "{problem}");
        }
    }
    assert_eq!(app.api.call("DELETE", "/configs/99", Value::Null).await.0, 404);
}
