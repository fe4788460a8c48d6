//! Holds, faults, limits and the record, which are the same for every protocol.

use std::time::{Duration, Instant};

use simpoll_core::NetworkStatus;
use simpoll_sim::{Fault, Kind, Settings, Simulator};

use crate::client::{CARD, OTHER_CARD, ask, change};

#[tokio::test]
async fn held_calls_are_in_flight_until_released() {
    let carrier = Simulator::start(Settings::default()).await;
    let held = carrier.hold_calls_of(Kind::RealName);
    let calls = [(); 3].map(|()| ask(&carrier, CARD, "realname").spawn());
    held.wait_for(3).await;
    assert_eq!(ask(&carrier, OTHER_CARD, "usage").send().await.status, 200);
    held.release(1);
    carrier.wait_until(|record| record.in_flight() == 2).await;
    let record = carrier.record();
    assert_eq!((record.peak(), record.peak_of(Kind::RealName), held.count()), (4, 3, 2));
    assert_eq!((record.calls_for(CARD, Kind::RealName), record.calls()), (3, 4));

    carrier.reset_peaks();
    let record = carrier.record();
    assert_eq!((record.peak(), record.busiest_second()), (2, 0));
    assert!((record.mean_in_flight() - 2.0).abs() < 1e-9);
    drop(held);
    for call in calls {
        assert_eq!(call.await.unwrap().status, 200);
    }
    assert_eq!(carrier.record().cards_answered(Kind::RealName), 3);
}

#[tokio::test]
async fn a_held_call_sees_later_edits_and_a_held_answer_does_not() {
    let carrier = Simulator::start(Settings::default()).await;
    for (hold, seen) in [(Simulator::hold_calls as fn(&_) -> _, 2), (Simulator::hold_answers, 1)] {
        carrier.card(CARD).set_usage(1);
        let held = hold(&carrier);
        let call = ask(&carrier, CARD, "usage").spawn();
        held.wait_for(1).await;
        carrier.card(CARD).set_usage(2);
        held.release_all();
        assert_eq!(call.await.unwrap().json["used_bytes"], seen);
    }
}

#[tokio::test]
async fn a_stop_lands_although_its_answer_never_arrives() {
    let carrier = Simulator::start(Settings::default()).await;
    let held = carrier.hold_answers_of(Kind::Stop);
    let call = change(&carrier, "stop", "a").spawn();
    held.wait_for(1).await;
    call.abort();
    carrier.wait_until(|record| record.in_flight() == 0).await;
    assert_eq!((carrier.card(CARD).status(), held.count()), (NetworkStatus::Stopped, 0));
}

#[tokio::test]
async fn a_hanging_call_counts_until_its_client_hangs_up() {
    let carrier = Simulator::start(Settings { hang_share: 1.0, ..Settings::default() }).await;
    let call = ask(&carrier, CARD, "status").spawn();
    carrier.wait_until(|record| record.in_flight_of(Kind::Status) == 1).await;
    call.abort();
    carrier.wait_until(|record| record.in_flight() == 0).await;
    assert_eq!(carrier.record().cards_answered(Kind::Status), 0);
}

#[tokio::test]
async fn each_fault_has_its_answer() {
    let carrier = Simulator::start(Settings::default()).await;
    for (fault, status, text) in [
        (Fault::http(418, "tea"), 418, "tea"),
        (Fault::Rubbish, 200, "not an answer"),
        (Fault::EmptyField, 200, r#"{"status":""}"#),
        (Fault::MissingField, 200, "{}"),
        (Fault::Unavailable, 503, "Unavailable"),
        (Fault::WrongPassword, 401, "unauthorized"),
        (Fault::InternalError, 500, "internal_error"),
    ] {
        carrier.set_fault(fault);
        let answer = ask(&carrier, CARD, "realname").send().await;
        assert!(answer.status == status && answer.text.contains(text), "{answer:?}");
    }
    carrier.set_fault(Fault::Throttled { retry_after: Duration::from_millis(2500) });
    assert_eq!(ask(&carrier, CARD, "realname").send().await.headers["retry-after"], "3");
    carrier.set_fault(Fault::Disconnect);
    assert!(ask(&carrier, CARD, "realname").try_send().await.is_err());
    carrier.clear_fault();
    assert_eq!(ask(&carrier, CARD, "realname").send().await.json["status"], 0);
}

#[tokio::test]
async fn a_script_hits_only_its_card_kind_and_number_of_calls() {
    let carrier = Simulator::start(Settings::default()).await;
    carrier.card(CARD).set_fault(Fault::Unavailable.only(Kind::Usage).times(1));
    for (iccid, fact, status) in [
        (OTHER_CARD, "usage", 200),
        (CARD, "status", 200),
        (CARD, "usage", 503),
        (CARD, "usage", 200),
    ] {
        assert_eq!(ask(&carrier, iccid, fact).send().await.status, status);
    }
}

#[tokio::test]
async fn calls_past_a_limit_are_throttled() {
    let settings = Settings { concurrency_limit: Some(1), ..Settings::default() };
    let carrier = Simulator::start(settings).await;
    let held = carrier.hold_calls_of(Kind::Usage);
    let first = ask(&carrier, CARD, "usage").spawn();
    held.wait_for(1).await;
    assert_eq!(ask(&carrier, CARD, "status").send().await.status, 429);
    held.release_all();
    assert_eq!(first.await.unwrap().status, 200);

    carrier.configure(|settings| settings.rate_limit = Some(2));
    let mut admitted = 0;
    while ask(&carrier, CARD, "status").send().await.status == 200 {
        admitted += 1;
    }
    let record = carrier.record();
    assert!(admitted >= 2 && record.busiest_second() >= 2, "{record:?}");
    assert_eq!(record.throttled(), 2);
}

#[tokio::test]
async fn a_call_takes_at_least_its_latency() {
    let latency = Duration::from_millis(30);
    let carrier = Simulator::start(Settings::default()).await;
    carrier.card(CARD).set_latency(latency);
    let start = Instant::now();
    ask(&carrier, CARD, "status").send().await;
    assert!(start.elapsed() >= latency);
}

#[tokio::test]
async fn a_taken_port_is_an_error_and_dropping_cuts_open_calls() {
    let carrier = Simulator::start(Settings::default()).await;
    let second =
        Simulator::try_start(Settings { listen: carrier.address(), ..Settings::default() });
    assert!(second.await.err().unwrap().to_string().starts_with("cannot listen on 127.0.0.1:"));

    let held = carrier.hold_calls();
    let call = tokio::spawn(ask(&carrier, CARD, "status").try_send());
    held.wait_for(1).await;
    drop(carrier);
    assert!(call.await.unwrap().is_err());
}
