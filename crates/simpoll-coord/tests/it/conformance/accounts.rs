use secrecy::ExposeSecret;
use simpoll_coord::{LaneRequest, SharedToken};
use simpoll_core::{AccountName, Job};

use crate::rig::*;

on_both!(
    an_account_limit_spans_the_jobs_that_call_the_carrier,
    a_hold_stops_carrier_calls_until_its_time,
    the_longer_hold_wins_until_it_is_lifted,
    turns_are_evenly_spaced_and_idle_time_earns_no_burst,
    one_caller_signs_in_at_a_time,
    a_token_is_shared_until_it_expires,
);

async fn an_account_limit_spans_the_jobs_that_call_the_carrier(rig: Rig) {
    let lanes =
        [(Job::Package, "a"), (Job::RealName, "a"), (Job::CardData, "a"), (Job::CardData, "b")];
    let requests = lanes.map(|(job, account)| LaneRequest {
        lane: lane_of(job, account),
        account_limit: Some(10),
        ..ask_ready(1, 6)
    });
    let slots: Vec<_> = rig.grant(requests).await.lanes.iter().map(|lane| lane.slots).collect();
    assert_eq!(slots, [7, 7, 3, 7]);
}

async fn a_hold_stops_carrier_calls_until_its_time(rig: Rig) {
    rig.put(1..=10, by(0)).await;
    rig.set_hold(&AccountName::default(), Some(&hold_until(5))).await.unwrap();
    let request = LaneRequest { spare_cards: 1, ..ask(1, 2) };
    let package = LaneRequest { lane: lane_of(Job::Package, "default"), ..ask_ready(0, 2) };
    let held = rig.grant([request.clone(), package]).await.lanes;
    assert_eq!((held[0].slots, held[0].claims.len(), held[1].slots), (1, 0, 2));

    rig.clock().advance(secs(5));
    let after = rig.serve(request).await;
    assert_eq!((after.slots, after.claims.len(), after.view.hold), (3, 3, Some(hold_until(5))));
}

async fn the_longer_hold_wins_until_it_is_lifted(rig: Rig) {
    let account = AccountName::default();
    for (until, expected) in [(10, 10), (5, 10), (20, 20)] {
        rig.set_hold(&account, Some(&hold_until(until))).await.unwrap();
        assert_eq!(rig.hold(&account).await.unwrap(), Some(hold_until(expected)));
    }
    rig.was_woken().await;
    rig.set_hold(&account, None).await.unwrap();
    assert_eq!(rig.hold(&account).await.unwrap(), None);
    assert!(rig.was_woken().await);
}

async fn turns_are_evenly_spaced_and_idle_time_earns_no_burst(rig: Rig) {
    for _ in 0..2 {
        for wait in 0..3 {
            let turn = rig.reserve_turn(&AccountName::default(), secs(1)).await.unwrap();
            assert_eq!(turn, secs(wait));
        }
        assert_eq!(rig.serve(ask(0, 0)).await.view.turn_wait, secs(3));
        rig.clock().advance(secs(60));
    }
}

async fn one_caller_signs_in_at_a_time(rig: Rig) {
    let account = AccountName::default();
    let begin = async || rig.begin_sign_in(&account, secs(30)).await.unwrap();
    assert!(begin().await);
    assert!(!begin().await);
    rig.clock().advance(secs(30));
    assert!(begin().await);
    rig.finish_sign_in(&account, None).await.unwrap();
    assert!(begin().await);
}

async fn a_token_is_shared_until_it_expires(rig: Rig) {
    let account = AccountName::default();
    let token = SharedToken { secret: "a/b\"c".into(), expires_at: at(60) };
    rig.finish_sign_in(&account, Some(&token)).await.unwrap();
    rig.finish_sign_in(&account, None).await.unwrap();
    let shared = rig.token(&account).await.unwrap().unwrap();
    assert_eq!((shared.secret.expose_secret(), shared.expires_at), ("a/b\"c", at(60)));
    rig.clock().advance(secs(60));
    assert!(rig.token(&account).await.unwrap().is_none());
}
