//! Every change made through the API is on record.

use std::time::Duration;

use simpoll_core::NetworkStatus;

use crate::support::*;

/// They take a body, and change nothing.
const READ_ONLY: [&str; 1] = ["preview_config"];

/// An operation's id, the values of its path's parameters, and its body. Text is sent as a file.
type Change = (&'static str, String, Value);

/// In an order in which each succeeds. `receiver` is a loopback address.
fn changes(receiver: &str, tomorrow: Value) -> Vec<Change> {
    let secret = "whsec_MDEyMzQ1Njc4OTAxMjM0NTY3ODkwMTIz";
    let channel = json!({ "name": "c", "settings": { "kind": "webhook", "url": receiver, "secret": secret } });
    let subscription = json!({ "name": "s", "url": receiver, "secret": secret });
    let rule = json!({ "name": "r", "measure": "lag", "threshold": 5 });
    let (why, nothing) = (json!({ "reason": "why" }), json!({}));
    let listed = |number| json!({ "iccids": [iccid(number)] });
    let at = |text: &str| text.to_owned();
    vec![
        ("activate_card", iccid(0), why.clone()),
        ("check_card", iccid(1), nothing.clone()),
        // From here on, commands and triggers stay open.
        ("pause_account", at("default"), why.clone()),
        ("start_trigger", at(""), json!({ "task_type": "realname", "filter": {} })),
        ("cancel_trigger", at("2"), Value::Null),
        ("stop_card", iccid(1), why.clone()),
        ("cancel_command", iccid(1), why.clone()),
        ("retry_command", iccid(1), why.clone()),
        ("resume_card", iccid(1), why.clone()),
        ("exempt_card", iccid(1), json!({ "until": tomorrow })),
        ("end_exemption", iccid(1), Value::Null),
        ("release_stops", at(""), why.clone()),
        ("create_card", at(""), json!({ "iccid": iccid(2) })),
        ("import_cards", at(""), format!("iccid\n{}\n{}\n", iccid(3), iccid(4)).into()),
        ("edit_card", iccid(2), json!({ "note": "n" })),
        ("edit_cards", at(""), json!({ "filter": {}, "add_tags": ["t"] })),
        ("delete_card", iccid(3), Value::Null),
        ("delete_cards", at(""), listed(4)),
        (
            "create_package",
            at(""),
            json!({ "iccid": iccid(1), "period": "cycle", "allowance_bytes": 9 }),
        ),
        ("edit_package", at("1"), json!({ "name": "p" })),
        ("adjust_package", at("1"), json!({ "bytes": 1, "reason": "why" })),
        ("void_package", at("1"), why.clone()),
        ("delete_package", at("1"), Value::Null),
        ("replace_card", iccid(1), json!({ "iccid": iccid(2) })),
        (
            "create_packages",
            at(""),
            json!({ "filter": {}, "reference": "r", "period": "once", "allowance_bytes": 9 }),
        ),
        (
            "import_packages",
            at(""),
            format!("iccid,name,allowance,period\n{},p,1GB,once\n", iccid(2)).into(),
        ),
        ("drop_parked_orders", at(""), Value::Null),
        ("create_pool", at(""), json!({ "name": "p" })),
        ("edit_pool", at("1"), json!({ "name": "q" })),
        ("add_pool_members", at("1"), listed(2)),
        ("remove_pool_members", at("1"), listed(2)),
        ("delete_pool", at("1"), Value::Null),
        ("set_policy", at("tag t"), json!({ "enforcement": "observe" })),
        ("delete_policy", at("tag t"), Value::Null),
        ("resume_account", at("default"), why.clone()),
        ("create_config", at(""), json!({ "name": "c" })),
        ("replace_config", at("1"), json!({ "name": "d" })),
        ("delete_config", at("1"), Value::Null),
        ("set_concurrency", at("realname"), json!({ "max_concurrency": 7 })),
        ("reset_concurrency", at("realname"), why),
        ("create_token", at(""), json!({ "name": "t", "role": "viewer" })),
        ("revoke_token", at("t"), Value::Null),
        ("create_alert_rule", at(""), rule.clone()),
        ("replace_alert_rule", at("1"), rule),
        ("delete_alert_rule", at("1"), Value::Null),
        ("create_silence", at(""), json!({ "reason": "why", "ends_at": tomorrow })),
        ("end_silence", at("1"), Value::Null),
        ("create_channel", at(""), channel.clone()),
        ("replace_channel", at("1"), channel),
        ("test_channel", at("1"), Value::Null),
        ("retry_channel", at("1"), Value::Null),
        ("delete_channel", at("1"), Value::Null),
        ("create_subscription", at(""), subscription.clone()),
        ("replace_subscription", at("2"), subscription),
        ("test_subscription", at("2"), Value::Null),
        ("retry_subscription", at("2"), Value::Null),
        ("delete_subscription", at("2"), Value::Null),
        ("set_retention", at("audit"), json!({ "days": 400 })),
        ("start_cleanup", at(""), Value::Null),
    ]
}

/// The id, method and path of each operation that is not a GET.
fn changing_operations() -> Vec<(String, String, String)> {
    let mut found = Vec::new();
    for (path, methods) in json!(simpoll_api::document())["paths"].as_object().unwrap() {
        for (method, operation) in methods.as_object().unwrap() {
            let id = operation["operationId"].as_str().unwrap();
            if method != "get" && !READ_ONLY.contains(&id) {
                found.push((id.into(), method.to_uppercase(), path.replace("/api/v1", "")));
            }
        }
    }
    found
}

on_both!(every_changing_route_leaves_an_audit_record_with_its_operator);
async fn every_changing_route_leaves_an_audit_record_with_its_operator(on: Deployment) {
    let app = App::start(on).await;
    app.carrier.card(iccid(0)).set_status(NetworkStatus::Inactive);
    for number in 0..2 {
        app.api.add_card(number).await;
        app.api.wait_for_card(number, |card| card["last_status_check_at"].is_string()).await;
    }
    let issued = app.api.post("/tokens", json!({ "name": "night shift", "role": "admin" })).await;
    let api = Api { token: issued["token"].as_str().unwrap().into(), ..app.api.clone() };
    let records = async || api.items("/audit?operator=night%20shift&limit=1000").await.len();

    let mut untried = changing_operations();
    let mut faults = Vec::new();
    let tomorrow = json!(app.now() + Duration::from_secs(24 * 3600));
    for (id, values, body) in changes(&app.carrier.url(), tomorrow) {
        let (_, method, path) = untried.remove(untried.iter().position(|it| it.0 == id).expect(id));
        let mut values = values.split(' ');
        let fill = |part| if str::starts_with(part, '{') { values.next().unwrap() } else { part };
        let request =
            api.request(&method, &path.split('/').map(fill).collect::<Vec<_>>().join("/"));
        let request = match body {
            Value::Null => request,
            Value::String(file) => request.body(file),
            body => request.json(&body),
        };
        let before = records().await;
        let response = request.send().await.unwrap();
        if !response.status().is_success() {
            faults.push(format!("{id} was refused: {}", response.text().await.unwrap()));
        } else if records().await == before {
            faults.push(format!("{id} left no record"));
        }
    }
    faults.extend(untried.iter().map(|(id, ..)| format!("{id} is missing from this test")));
    assert!(faults.is_empty(), "{faults:#?}");
}
