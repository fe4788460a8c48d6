use std::time::Duration;

use serde_json::json;
use simpoll_core::NetworkStatus;
use simpoll_sim::{Fault, Outcome, Settings, Simulator};

use crate::client::{CARD, OTHER_CARD, ask, call, change};

const MINUTE: Duration = Duration::from_secs(60);

fn outcomes(carrier: &Simulator) -> Vec<Outcome> {
    carrier.record().changes().iter().map(|change| change.outcome).collect()
}

#[tokio::test]
async fn any_card_exists_and_can_be_set() {
    let carrier = Simulator::start(Settings::default()).await;
    carrier.card(OTHER_CARD).verify().set_usage(123).set_status(NetworkStatus::Stopped);
    for (fact, untouched, set) in [
        ("realname", json!({"status": 0}), json!({"status": 1})),
        ("usage", json!({"used_bytes": 0}), json!({"used_bytes": 123})),
        ("status", json!({"status": "active"}), json!({"status": "stopped"})),
    ] {
        assert_eq!(ask(&carrier, CARD, fact).send().await.json, untouched);
        assert_eq!(ask(&carrier, OTHER_CARD, fact).send().await.json, set);
    }
}

#[tokio::test]
async fn unknown_and_malformed_cards_are_not_found() {
    let carrier = Simulator::start(Settings::default()).await;
    carrier.card(CARD).set_unknown(true);
    for iccid in [CARD, "8986"] {
        let answer = ask(&carrier, iccid, "realname").send().await;
        assert_eq!((answer.status, &answer.json["code"]), (404, &json!("card_not_found")));
    }
}

#[tokio::test]
async fn a_token_is_demanded_once_set() {
    let carrier =
        Simulator::start(Settings { token: Some("t".into()), ..Settings::default() }).await;
    assert_eq!(ask(&carrier, CARD, "usage").send().await.status, 401);
    for (header, status) in [("Bearer x", 401), ("Bearer t", 200)] {
        let answer = ask(&carrier, CARD, "usage").header("authorization", header).send().await;
        assert_eq!(answer.status, status);
    }
}

#[tokio::test]
async fn a_batch_answers_out_of_order_and_one_bad_card_spoils_only_its_row() {
    let carrier = Simulator::start(Settings { batch_limit: Some(3), ..Settings::default() }).await;
    carrier.card(OTHER_CARD).set_fault(Fault::MissingField);
    let batch = |iccids| call(&carrier, "POST", "/v1/batch/usage").json(json!({"iccids": iccids}));
    assert_eq!(
        batch(vec![CARD, OTHER_CARD, "1"]).send().await.json["results"],
        json!([
            {"iccid": "1", "error": "card_not_found"},
            {"iccid": OTHER_CARD},
            {"iccid": CARD, "used_bytes": 0},
        ])
    );
    assert_eq!(batch(vec![CARD; 4]).send().await.json["code"], "batch_too_large");
}

#[tokio::test]
async fn a_stop_takes_its_time_and_then_the_cooldown_holds() {
    let settings =
        Settings { change_delay: 10 * MINUTE, cooldown: Some(20 * MINUTE), ..Settings::default() };
    let carrier = Simulator::start(settings).await;
    assert_eq!(change(&carrier, "stop", "a").send().await.status, 202);
    assert_eq!(carrier.card(CARD).status(), NetworkStatus::Active);
    carrier.advance(10 * MINUTE);
    assert_eq!(carrier.card(CARD).status(), NetworkStatus::Stopped);
    assert_eq!(change(&carrier, "resume", "b").send().await.json["code"], "change_too_soon");
    carrier.advance(10 * MINUTE);
    assert_eq!(change(&carrier, "resume", "b").send().await.status, 202);

    assert_eq!(outcomes(&carrier), [Outcome::Applied, Outcome::TooSoon, Outcome::Applied]);
    let stop = &carrier.record().changes_for(CARD)[0];
    assert_eq!(stop.effective_at, Some(stop.at + 10 * MINUTE));
    assert_eq!(stop.idempotency_key.as_deref(), Some("a"));
}

#[tokio::test]
async fn a_lost_stop_needs_a_new_key() {
    let carrier = Simulator::start(Settings::default()).await;
    carrier.card(CARD).lose_changes(1);
    for (key, status) in
        [("a", NetworkStatus::Active), ("a", NetworkStatus::Active), ("b", NetworkStatus::Stopped)]
    {
        assert_eq!(change(&carrier, "stop", key).send().await.status, 202);
        assert_eq!(carrier.card(CARD).status(), status);
    }
    assert_eq!(outcomes(&carrier), [Outcome::Lost, Outcome::Repeated, Outcome::Applied]);
}

#[tokio::test]
async fn only_an_activation_starts_an_inactive_card() {
    let carrier = Simulator::start(Settings { refuse_changes: true, ..Settings::default() }).await;
    carrier.card(CARD).set_status(NetworkStatus::Inactive);
    assert_eq!(change(&carrier, "activate", "a").send().await.json["code"], "change_refused");
    carrier.set_refuse_changes(false);
    assert_eq!(change(&carrier, "resume", "b").send().await.json["code"], "wrong_status");
    assert_eq!(change(&carrier, "activate", "").send().await.status, 400);
    assert_eq!(change(&carrier, "activate", "a").send().await.status, 202);
    assert_eq!(carrier.card(CARD).status(), NetworkStatus::Active);
}
