//! Alert channels: each kind, their secrets, and what happens when they refuse.

use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    net::TcpListener,
};

use super::{
    inbox::{TOKEN, sign},
    *,
};

const ROBOT_SECRET: &str = "SECof-the-robot";

async fn add(api: &Api, settings: Value) -> String {
    api.create("/alerts/channels", json!({ "name": "ops", "settings": settings })).await
}

async fn press_test(api: &Api, channel: &str) -> Value {
    api.post(&format!("{channel}/test"), Value::Null).await
}

/// Each of these rules sends one message after a `found_live` event.
async fn add_digest_rules(api: &Api, names: &[&str]) {
    for name in names {
        api.post("/alerts/rules", json!({ "name": name, "measure": "found_live" })).await;
    }
}

/// Serves one SMTP session, answers the message with `verdict`, and returns what it heard.
async fn smtp_session(listener: &TcpListener, verdict: &str) -> String {
    let (reader, mut writer) = listener.accept().await.unwrap().0.into_split();
    let (mut lines, mut heard, mut in_message) = (BufReader::new(reader).lines(), vec![], false);
    writer.write_all(b"220 ready\r\n").await.unwrap();
    while let Ok(Some(line)) = lines.next_line().await {
        heard.push(line.clone());
        let reply = match line.as_str() {
            "." => verdict,
            _ if in_message => continue,
            "DATA" => "354 go on",
            _ => "250 ok",
        };
        in_message = line == "DATA";
        if writer.write_all(format!("{reply}\r\n").as_bytes()).await.is_err() {
            break;
        }
    }
    heard.join("\n")
}

on_both!(the_test_button_sends_a_signed_message_and_shows_each_services_refusal);
async fn the_test_button_sends_a_signed_message_and_shows_each_services_refusal(on: Deployment) {
    let (app, inbox) = (quiet_app(on).await, Inbox::start().await);
    let api = &app.api;
    for (kind, secret, code, refusal) in [
        ("webhook", Some(SECRET), "status", 401),
        ("dingtalk", Some(ROBOT_SECRET), "errcode", 310000),
        ("wecom", None, "errcode", 93000),
        ("feishu", Some(ROBOT_SECRET), "code", 19021),
    ] {
        let mut settings = json!({ "kind": kind, "url": inbox.url });
        if let Some(secret) = secret {
            settings["secret"] = secret.into();
        }
        let channel = add(api, settings).await;
        inbox.answer(200, json!({ code: 0 }));
        assert_eq!(press_test(api, &channel).await, json!({ "delivered": true, "error": null }));
        inbox.answer(if kind == "webhook" { 401 } else { 200 }, json!({ code: refusal }));
        let error = press_test(api, &channel).await["error"].to_string();
        assert!(error.contains(&refusal.to_string()), "{kind}: {error}");
    }
    let [webhook, _, dingtalk, _, wecom, _, feishu, _] = &inbox.requests()[..] else { panic!() };
    assert_eq!(webhook.verified()["type"], "alert.test");
    let signed = format!("{}\n{ROBOT_SECRET}", dingtalk.query["timestamp"]);
    assert_eq!(dingtalk.query["sign"], sign(ROBOT_SECRET, &signed));
    assert_eq!(wecom.json()["text"]["content"], "[simpoll] Test message");
    let key = format!("{}\n{ROBOT_SECRET}", feishu.json()["timestamp"].as_str().unwrap());
    assert_eq!(feishu.json()["sign"], sign(&key, ""));

    let server = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let settings = json!({
        "kind": "email", "host": "127.0.0.1", "port": server.local_addr().unwrap().port(),
        "tls": "none", "from": "simpoll@example.com", "to": ["ops@example.com"],
    });
    let email = add(api, settings).await;
    for (verdict, delivered) in [("250 queued", true), ("550 no", false)] {
        let (outcome, heard) =
            tokio::join!(press_test(api, &email), smtp_session(&server, verdict));
        assert_eq!(outcome["delivered"], delivered);
        assert!(heard.contains("Subject: [simpoll] Test message"), "{heard}");
    }
}

on_both!(urls_and_secrets_are_set_by_administrators_and_never_shown);
async fn urls_and_secrets_are_set_by_administrators_and_never_shown(on: Deployment) {
    let (app, inbox) = (quiet_app(on).await, Inbox::start().await);
    let (api, url) = (&app.api, &inbox.url);
    let echo = json!({ "errcode": 310000, "errmsg": format!("{url} {ROBOT_SECRET}") });
    inbox.answer(200, echo);
    let channel = add(api, json!({ "kind": "dingtalk", "url": url, "secret": ROBOT_SECRET })).await;
    let subscription = api.subscribe(&inbox, &[]).await;
    add_digest_rules(api, &["live"]).await;
    app.add_events("found_live", 1).await;

    let deliveries = format!("{channel}/deliveries");
    let mut shown =
        vec![api.wait_for(&deliveries, |page| page["items"][0]["state"] == "failed").await];
    let operator = api.as_role("operator").await;
    for path in [&channel, &subscription] {
        let (list, test) = (path.rsplit_once('/').unwrap().0, format!("{path}/test"));
        shown.extend([api.get(list).await, api.put(path, json!({ "name": "new" })).await]);
        let sent = inbox.requests().len();
        shown.push(api.post(&test, Value::Null).await);
        assert_eq!(inbox.requests()[sent].query["access_token"], TOKEN, "the URL was kept");
        for (method, path) in [("POST", list), ("PUT", path), ("DELETE", path), ("POST", &test)] {
            assert_eq!(operator.call(method, path, json!({})).await.0, 403, "{method} {path}");
        }
        api.delete(path).await;
    }
    for settings in [
        json!(url),
        json!({ "kind": url }),
        json!({ "kind": "webhook", "url": url }),
        json!({ "kind": "webhook", "url": url, "secret": ROBOT_SECRET }),
        json!({ "kind": "wecom", "url": TOKEN }),
        json!({ "kind": "feishu", "url": url, "secret": 9876543210_u64 }),
    ] {
        let terms = json!({ "name": "bad", "settings": settings });
        let (status, problem) = api.call("POST", "/alerts/channels", terms).await;
        assert_eq!(status, 422, "{problem}");
        shown.push(problem);
    }
    assert_eq!(api.items("/audit?action=channel.update").await.len(), 1);
    let everything = format!("{shown:?} {} {}", api.get("/audit").await, app.logs.text());
    for secret in [TOKEN, SECRET, ROBOT_SECRET, "9876543210"] {
        assert!(!everything.contains(secret), "{secret} in {everything}");
    }
}

on_both!(a_throttled_robot_is_left_alone_and_then_gets_its_messages_in_order);
async fn a_throttled_robot_is_left_alone_and_then_gets_its_messages_in_order(on: Deployment) {
    let (app, inbox) = (quiet_app(on).await, Inbox::start().await);
    inbox.answer(200, json!({ "errcode": 410100 }));
    let settings = json!({ "kind": "dingtalk", "url": inbox.url });
    let terms = json!({ "name": "群", "language": "zh", "settings": settings });
    let channel = app.api.create("/alerts/channels", terms).await;
    add_digest_rules(&app.api, &["first <@all>", "second"]).await;
    app.add_events("found_live", 1).await;
    app.api.wait_for(&channel, |channel| channel["failing_since"].is_string()).await;
    inbox.answer(200, json!({ "errcode": 0 }));
    app.advance(5 * MINUTE);
    app.two_passes().await;
    assert_eq!(inbox.requests().len(), 1);

    app.advance(5 * MINUTE);
    inbox.wait_for(3).await;
    let bodies: Vec<Value> = inbox.requests().iter().map(|request| request.json()).collect();
    let title =
        |body: &Value| body["text"]["content"].as_str().unwrap().lines().next().unwrap().to_owned();
    assert_eq!(bodies[0], bodies[1]);
    assert_eq!(title(&bodies[1]), "[simpoll] 警告：first ＜＠all＞");
    assert_eq!(title(&bodies[2]), "[simpoll] 警告：second");
    let id = |body: &Value| body["msgUuid"].clone();
    assert_ne!(id(&bodies[1]), id(&bodies[2]));
    assert!(app.api.get(&channel).await["failing_since"].is_null());
}

on_both!(a_rule_tells_only_its_channels_and_forgets_one_that_is_deleted);
async fn a_rule_tells_only_its_channels_and_forgets_one_that_is_deleted(on: Deployment) {
    let (app, inbox) = (quiet_app(on).await, Inbox::start().await);
    let (named, other) = (app.api.add_webhook(&inbox).await, app.api.add_webhook(&inbox).await);
    let terms = json!({ "name": "live", "measure": "found_live", "channels": [1] });
    let rule = app.api.create("/alerts/rules", terms).await;
    app.add_events("found_live", 1).await;
    inbox.wait_for(1).await;
    assert_eq!(app.api.items(&format!("{named}/deliveries")).await.len(), 1);
    assert_eq!(app.api.items(&format!("{other}/deliveries")).await.len(), 0);
    app.api.delete(&named).await;
    assert_eq!(app.api.get(&rule).await["channels"], json!([]));
}
