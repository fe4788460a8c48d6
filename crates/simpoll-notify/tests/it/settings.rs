use crate::*;

const URL: &str = "https://example.com/hidden";

fn email(key: &str, value: Value) -> Value {
    let mut settings = json!({
        "kind": "email",
        "host": "mail.example.com",
        "port": 2465,
        "tls": "tls",
        "username": "ops",
        "password": "hidden",
        "from": "a@example.com",
        "to": ["b@example.com"],
    });
    settings[key] = value;
    settings
}

#[test]
fn secrets_show_only_in_the_stored_form() {
    let all = [
        json!({ "kind": "webhook", "url": URL, "secret": WEBHOOK_SECRET }),
        json!({ "kind": "dingtalk", "url": URL, "secret": "hidden" }),
        json!({ "kind": "wecom", "url": URL }),
        json!({ "kind": "feishu", "url": URL, "secret": null }),
        email("tls", "starttls".into()),
    ];
    for settings in all {
        let channel = channel(settings.clone());
        channel.check().unwrap();
        let shown = format!("{channel:?} {}", json!(channel.view()));
        assert!(!shown.contains("hidden") && !shown.contains("whsec"), "{shown}");
        assert_eq!(serde_json::from_str::<Value>(&channel.expose_json()).unwrap(), settings);
    }
}

#[test]
fn a_mistake_is_named_without_its_value() {
    let cases = [
        (json!({ "kind": "wecom", "url": "hidden" }), "https://"),
        (json!({ "kind": "wecom", "url": "ftp://example.com/hidden" }), "https://"),
        (json!({ "kind": "webhook", "url": URL, "secret": "hidden" }), "whsec_"),
        (json!({ "kind": "feishu", "url": URL, "secret": "" }), "1 to 512"),
        (email("tls", "none".into()), "needs `tls`"),
        (email("host", "mail.example.com:465".into()), "no port"),
        (email("username", Value::Null), "go together"),
        (email("from", "a@example.com\r\nBcc: x@example.com".into()), "`from`"),
        (email("to", json!([])), "`to`"),
    ];
    for (settings, cause) in cases {
        let error = channel(settings).check().unwrap_err().to_string();
        assert!(error.contains(cause) && !error.contains("hidden"), "{error}");
    }
}

#[test]
fn a_misspelt_setting_is_refused() {
    let unsigned = json!({ "kind": "dingtalk", "url": URL, "secert": "x" });
    assert!(serde_json::from_value::<Channel>(unsigned).is_err());
}
