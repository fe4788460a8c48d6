use simpoll_coord::{Exchange, LaneRequest, SLOT_LEASE, Settlement, SlotReset, Tally};
use simpoll_core::{Job, TaskType::RealName};
use simpoll_testbed::Redis;

use crate::rig::*;

on_both!(
    slots_are_granted_up_to_the_limit_of_their_own_type,
    slots_in_use_outlast_a_lowered_limit,
    slots_kept_by_a_later_lane_are_not_given_to_an_earlier_one,
    slots_in_lanes_left_out_are_returned,
    a_slot_needs_a_call_to_carry,
    spare_cards_go_only_to_a_worker_with_a_slot,
    the_slots_of_a_silent_worker_lapse,
    stuck_slots_block_others_until_a_reset,
    saturation_ignores_gaps_under_two_seconds,
    counters_restart_with_the_hour_and_the_peak_stays,
    one_exchange_serves_250_lanes,
);

#[tokio::test]
async fn new_state_grants_nothing_until_it_is_healed_and_the_grace_is_over() {
    let server = Redis::start().await;
    for rig in [Rig::memory(), Rig::redis(&server.url())] {
        rig.put([1], by(0)).await;
        rig.mark_healed(secs(0)).await.unwrap();
        rig.restore_limits().await;
        assert!(rig.needs_healing().await.unwrap(), "the limits were missing at the mark");
        let request = LaneRequest { spare_cards: 1, ..ask(3, 1) };
        let grant = rig.grant([request.clone()]).await;
        assert!(grant.needs_healing && !grant.open && grant.lanes[0].claims.is_empty());
        assert_eq!((grant.lanes[0].slots, grant.types[0].current), (3, 3));

        rig.mark_healed(secs(2)).await.unwrap();
        let grant = rig.grant([request.clone()]).await;
        assert_eq!((grant.needs_healing, grant.open, grant.lanes[0].slots), (false, false, 3));
        rig.clock().advance(secs(2));
        assert_eq!(rig.serve(request).await.slots, 4);
    }
}

async fn slots_are_granted_up_to_the_limit_of_their_own_type(rig: Rig) {
    let jobs = [Job::RealName, Job::CardData, Job::Package, Job::Command, Job::Status];
    let lanes = jobs.map(|job| LaneRequest { lane: lane_of(job, "default"), ..ask_ready(1, 99) });
    let grant = rig.grant(lanes).await;
    let slots: Vec<_> = grant.lanes.iter().map(|lane| lane.slots).collect();
    assert_eq!(slots, [50, 50, 30, 9, 1]);
    assert_eq!(grant.types.map(|view| view.current), [50, 50, 30, 10]);
}

async fn slots_in_use_outlast_a_lowered_limit(rig: Rig) {
    rig.was_woken().await;
    assert_eq!(rig.set_limit(RealName, 30).await.unwrap(), Some(50));
    assert!(rig.was_woken().await);
    assert_eq!(rig.serve(ask_ready(45, 5)).await.slots, 45);
    assert_eq!(rig.serve(ask_ready(28, 5)).await.slots, 30);
}

async fn slots_kept_by_a_later_lane_are_not_given_to_an_earlier_one(rig: Rig) {
    let later = LaneRequest { lane: lane_of(Job::RealName, "other"), ..ask(45, 0) };
    assert_eq!(rig.grant([ask_ready(0, 50), later]).await.lanes[0].slots, 5);
}

async fn slots_in_lanes_left_out_are_returned(rig: Rig) {
    rig.serve(ask(31, 0)).await;
    assert_eq!(rig.current().await, 31);
    assert!(rig.grant([]).await.lanes.is_empty());
    assert_eq!(rig.current().await, 0);
}

async fn a_slot_needs_a_call_to_carry(rig: Rig) {
    rig.put(1..=25, by(0)).await;
    let grant = rig.serve(LaneRequest { ready_calls: 2, batch_size: 10, ..ask(1, 20) }).await;
    assert_eq!((grant.slots, grant.claims.len()), (1 + 2 + 3, 25));
}

async fn spare_cards_go_only_to_a_worker_with_a_slot(rig: Rig) {
    rig.put(1..=25, by(0)).await;
    for (keep, extra, expected) in [(0, 0, 0), (1, 0, 5), (0, 2, 7)] {
        let grant = rig.serve(LaneRequest { spare_cards: 5, ..ask(keep, extra) }).await;
        assert_eq!((grant.slots, grant.claims.len()), (keep + extra, expected));
    }
}

async fn the_slots_of_a_silent_worker_lapse(rig: Rig) {
    rig.serve(ask(20, 0)).await;
    rig.clock().advance(SLOT_LEASE - secs(1));
    assert_eq!(rig.current().await, 20);
    rig.clock().advance(secs(1));
    assert_eq!(rig.current().await, 0);
}

async fn stuck_slots_block_others_until_a_reset(rig: Rig) {
    rig.plant_stuck_slots(RealName, 48).await;
    assert_eq!(rig.serve(ask_ready(0, 10)).await.slots, 2);
    let view = rig.grant([ask(1, 0)]).await.types[RealName as usize];
    assert_eq!((view.current, view.leased), (49, 1));
    assert_eq!(rig.reset_slots(RealName).await.unwrap(), SlotReset { before: 49, after: 1 });
    assert_eq!(rig.serve(ask_ready(1, 10)).await.slots, 11);
}

async fn saturation_ignores_gaps_under_two_seconds(rig: Rig) {
    let steps = [(49, None), (50, Some(1)), (49, Some(1)), (50, Some(1)), (49, Some(1))];
    for (slots, since) in steps.into_iter().chain([(49, Some(1)), (49, None), (50, Some(7))]) {
        rig.serve(ask(slots, 0)).await;
        assert_eq!(rig.slot_status(RealName).await.unwrap().saturated_since, since.map(at));
        rig.clock().advance(secs(1));
    }
}

async fn counters_restart_with_the_hour_and_the_peak_stays(rig: Rig) {
    let tally = Tally { successes: 2, failures: 1, duration_ms: 123 };
    let settlement = Settlement { tallies: vec![(RealName, tally); 2], ..Settlement::default() };
    rig.settle(&settlement).await.unwrap();
    let exchange = Exchange { lanes: vec![ask(7, 0)], rejections: vec![RealName; 3] };
    rig.exchange(&exchange).await.unwrap();

    let doubled = Tally { successes: 4, failures: 2, duration_ms: 246 };
    for (wait, tally, rejections) in [(3599, doubled, 3), (1, Tally::default(), 0)] {
        rig.clock().advance(secs(wait));
        assert_eq!(rig.tally(RealName).await.unwrap(), tally);
        let status = rig.slot_status(RealName).await.unwrap();
        assert_eq!((status.rejections, status.peak), (rejections, 7));
    }
}

async fn one_exchange_serves_250_lanes(rig: Rig) {
    let lane = |number| lane_of(Job::RealName, &format!("账户-{number}"));
    rig.put_in(&lane(249), [1], by(0)).await;
    let lanes = (0..250).map(|number| LaneRequest { lane: lane(number), ..ask(0, 1) });
    let grant = rig.grant(lanes.collect::<Vec<_>>()).await;
    assert_eq!((cards(&grant.lanes[249]), grant.types[0].current), (vec![1], 1));
}
