//! The JSON API under `/sim/`, and the command line's flags.

use chrono::TimeDelta;
use clap::{Args, Command, FromArgMatches};
use serde_json::{Value, json};
use simpoll_sim::{Settings, Simulator};

use crate::client::{Answer, CARD, OTHER_CARD, ask, call, change};

async fn control(carrier: &Simulator, method: &str, path: &str, body: Value) -> Answer {
    call(carrier, method, &format!("/sim/{path}")).json(body).send().await
}

async fn get(carrier: &Simulator, path: &str) -> Value {
    call(carrier, "GET", &format!("/sim/{path}")).send().await.json
}

#[tokio::test]
async fn stats_count_only_the_carriers_calls_and_a_reset_keeps_the_counts() {
    let carrier = Simulator::start(Settings::default()).await;
    ask(&carrier, CARD, "realname").send().await;
    let before = control(&carrier, "POST", "reset-peaks", json!({})).await.json;
    assert_eq!([&before["peak"], &before["by_kind"]["real_name"]["distinct_cards"]], [1, 1]);
    let after = get(&carrier, "stats").await;
    assert_eq!([&after["calls"], &after["peak"], &after["busiest_second"]], [1, 0, 0]);
    assert_eq!(get(&carrier, "calls").await["items"][0]["iccids"], json!([CARD]));
}

#[tokio::test]
async fn settings_change_whole_or_not_at_all_and_hide_secrets() {
    let carrier = Simulator::start(Settings::default()).await;
    let edit = json!({"latency": "5ms", "token": "hidden", "secret": "hidden"});
    let answer = control(&carrier, "PATCH", "settings", edit).await;
    assert!(answer.json["latency"] == "5ms" && !answer.text.contains("hidden"), "{answer:?}");
    let settings = carrier.settings();
    for (name, value) in [
        ("latencyy", json!("1s")),
        ("error_share", json!(1.5)),
        ("cycle_start_day", json!(0)),
        ("usage_lag", json!("9999999years")),
        ("protocol", json!("cisco")),
    ] {
        let answer = control(&carrier, "PATCH", "settings", json!({name: value, "jitter": "1s"}));
        let answer = answer.await;
        assert!(answer.status == 400 && answer.text.contains(name), "{answer:?}");
    }
    assert_eq!(carrier.settings(), settings);
}

#[tokio::test]
async fn a_card_and_the_account_can_be_scripted() {
    let carrier = Simulator::start(Settings::default()).await;
    let script = json!({"fault": {"http": {"status": 502, "body": ""}}, "times": 1});
    let edit = json!({"real_name_status": 1, "used_bytes": 9, "script": script});
    control(&carrier, "PATCH", &format!("cards/{CARD}"), edit).await;
    assert_eq!(ask(&carrier, CARD, "usage").send().await.status, 502);
    control(&carrier, "PUT", "fault", json!({"fault": "unavailable"})).await;
    assert_eq!(ask(&carrier, CARD, "usage").send().await.status, 503);
    control(&carrier, "DELETE", "fault", json!({})).await;
    assert_eq!(ask(&carrier, CARD, "usage").send().await.json["used_bytes"], 9);
    let card = get(&carrier, &format!("cards/{CARD}")).await;
    assert_eq!([&card["real_name_status"], &card["calls"]["usage"]], [1, 3]);
}

#[tokio::test]
async fn the_change_log_can_be_followed() {
    let carrier = Simulator::start(Settings::default()).await;
    control(&carrier, "PATCH", "settings", json!({"cooldown": "1h"})).await;
    change(&carrier, "stop", "a").send().await;
    assert_eq!(control(&carrier, "POST", "advance", json!({"by": "99years"})).await.status, 400);
    control(&carrier, "POST", "advance", json!({"by": "1h"})).await;
    change(&carrier, "resume", "b").send().await;
    let log = get(&carrier, "changes?from=1").await;
    assert_eq!([&log["items"][0]["change"], &log["items"][0]["outcome"]], ["resume", "applied"]);
    assert_eq!(log["next"], 2);
    assert_eq!(get(&carrier, &format!("changes?iccid={OTHER_CARD}")).await["items"], json!([]));
}

#[tokio::test]
async fn a_jump_of_the_clock_wakes_whoever_waits() {
    let carrier = Simulator::start(Settings::default()).await;
    let tomorrow = carrier.now() + TimeDelta::days(1);
    let ((), answer) = tokio::join!(
        carrier.wait_until(|_| carrier.now() >= tomorrow),
        control(&carrier, "POST", "advance", json!({"by": "1day"})),
    );
    assert_eq!(answer.status, 200);
}

#[test]
fn flags_and_json_spell_settings_alike() {
    let line = "sim --protocol china-mobile --quirk throttle-with-400 --record-cards false";
    let flags = Settings::augment_args(Command::new("sim")).get_matches_from(line.split(' '));
    let from_json = serde_json::from_value(json!({
        "listen": "127.0.0.1:9000",
        "protocol": "china-mobile",
        "quirks": ["throttle-with-400"],
        "record_cards": false,
    }));
    assert_eq!(Settings::from_arg_matches(&flags).unwrap(), from_json.unwrap());
}

#[test]
fn the_manual_names_every_flag() {
    let manual = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/simulator.md");
    let manual = std::fs::read_to_string(manual).unwrap();
    let command = Settings::augment_args(Command::new("sim"));
    for flag in command.get_arguments().filter_map(|flag| flag.get_long()) {
        assert!(manual.contains(&format!("`--{flag}`")), "--{flag} is not in the manual");
    }
}
