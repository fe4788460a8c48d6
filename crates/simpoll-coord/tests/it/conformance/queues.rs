use std::time::Duration;

use simpoll_coord::{Backlog, Due, LaneRequest, Placement, Requeue, Settlement};
use simpoll_core::{CardId, Job, Time};

use crate::rig::*;

on_both!(
    only_due_cards_are_claimed,
    urgent_cards_go_first_by_rank_and_arrival,
    claims_come_from_both_ends_by_turns,
    a_claim_that_is_never_settled_falls_due_again,
    settling_moves_removes_or_hands_back_a_card,
    a_card_placed_during_its_claim_keeps_the_earlier_place,
    a_later_placement_during_a_claim_is_not_lost,
    a_card_that_left_the_queue_during_its_claim_is_put_back,
    no_later_than_only_moves_forward,
    within_moves_only_routine_cards_outside_the_range,
    a_sweep_leaves_live_claims_alone,
    urging_leaves_live_claims_alone_and_can_be_kept_to_due_cards,
    a_backlog_counts_due_cards_and_names_the_oldest_routine_one,
    any_card_id_and_any_time_can_be_queued,
    large_batches_lose_no_card,
    only_imminent_cards_wake_the_worker,
);

async fn only_due_cards_are_claimed(rig: Rig) {
    rig.put([1], by(0)).await;
    rig.put([2], by(30)).await;
    let grant = rig.serve(ask(0, 10)).await;
    assert_eq!((grant.slots, cards(&grant)), (1, vec![1]));
    assert_eq!(grant.claims[0].was_due, Due::At(at(0)));
    assert_eq!((grant.view.due, grant.view.next_due), (0, Some(at(30))));
}

async fn urgent_cards_go_first_by_rank_and_arrival(rig: Rig) {
    rig.put([1], by(-1000)).await;
    for (card, rank) in [(5, 255), (4, 0), (3, 255), (2, 0)] {
        rig.put([card], urgent(rank)).await;
        rig.clock().advance(Duration::from_millis(1));
    }
    let first = rig.serve(ask(0, 3)).await;
    assert_eq!((cards(&first), first.view.urgent, first.view.due), (vec![4, 2, 5], true, 2));
    assert_eq!(first.claims[1].was_due, Due::Urgent(0));
    assert_eq!(first.claims[2].was_due, Due::Urgent(255));
    let rest = rig.serve(ask(0, 3)).await;
    assert_eq!((cards(&rest), rest.view.urgent), (vec![3, 1], false));
}

async fn claims_come_from_both_ends_by_turns(rig: Rig) {
    for card in 1..=9 {
        rig.put([card], by(card - 10)).await;
    }
    assert_eq!(cards(&rig.serve(ask(0, 4)).await), [1, 9, 2, 8]);
    for expected in [3, 7, 4, 6, 5] {
        assert_eq!(rig.claim_one().await.card.0, expected);
    }
}

async fn a_claim_that_is_never_settled_falls_due_again(rig: Rig) {
    rig.put([1], by(0)).await;
    let claim = rig.claim_one().await;
    assert_eq!(rig.due_time(1).await, Some(claim.until));
    rig.clock().advance(CLAIM_FOR);
    assert!(rig.serve(ask(0, 1)).await.claims.is_empty());
    rig.clock().advance(Duration::from_millis(1));
    assert_eq!(rig.claim_one().await.card, claim.card);
}

async fn settling_moves_removes_or_hands_back_a_card(rig: Rig) {
    rig.put([1], by(-5)).await;
    let claim = rig.claim_one().await;
    rig.requeue(claim, Some(claim.was_due)).await;
    assert_eq!(rig.due_time(1).await, Some(at(-5)));
    rig.requeue(rig.claim_one().await, Some(Due::At(at(3600)))).await;
    assert_eq!(rig.due_time(1).await, Some(at(3600)));
    rig.clock().advance(secs(3600));
    rig.requeue(rig.claim_one().await, None).await;
    assert_eq!(rig.due_time(1).await, None);
}

async fn a_card_placed_during_its_claim_keeps_the_earlier_place(rig: Rig) {
    for (card, next, expected) in [(1, Some(3600), 20), (2, Some(10), 10), (3, None, 20)] {
        rig.put([card], by(0)).await;
        let claim = rig.claim_one().await;
        rig.put([card], by(20)).await;
        rig.requeue(claim, next.map(|next| Due::At(at(next)))).await;
        assert_eq!(rig.due_time(card).await, Some(at(expected)));
    }
}

async fn a_later_placement_during_a_claim_is_not_lost(rig: Rig) {
    for (card, placement) in [(1, by(60)), (2, within(30, 60, true))] {
        rig.put([card], by(0)).await;
        let claim = rig.claim_one().await;
        rig.put([card], placement).await;
        rig.requeue(claim, None).await;
        assert_eq!(rig.due_time(card).await, Some(at(0) + CLAIM_FOR));
    }
}

async fn a_card_that_left_the_queue_during_its_claim_is_put_back(rig: Rig) {
    rig.put([1], by(0)).await;
    let claim = rig.claim_one().await;
    rig.put([1], Placement::Remove).await;
    assert_eq!(rig.due_time(1).await, None);
    rig.requeue(claim, Some(Due::At(at(60)))).await;
    assert_eq!(rig.due_time(1).await, Some(at(60)));
}

async fn no_later_than_only_moves_forward(rig: Rig) {
    for (placed, expected) in [(100, 100), (200, 100), (50, 50)] {
        rig.put([1], by(placed)).await;
        assert_eq!(rig.due_time(1).await, Some(at(expected)));
    }
}

async fn within_moves_only_routine_cards_outside_the_range(rig: Rig) {
    for (card, placement) in [(1, by(5)), (2, by(20)), (3, by(21)), (4, urgent(1))] {
        rig.put([card], placement).await;
    }
    rig.put(1..=5, within(10, 20, false)).await;
    for (card, expected) in [(1, 10), (2, 20), (3, 10), (4, 0), (5, 10)] {
        assert_eq!(rig.due_time(card).await, Some(at(expected)), "card {card}");
    }
}

async fn a_sweep_leaves_live_claims_alone(rig: Rig) {
    rig.put([1, 2], by(0)).await;
    let until = rig.serve(ask(0, 2)).await.claims[0].until;
    rig.put([1], within(100, 200, false)).await;
    rig.put([2], within(100, 200, true)).await;
    assert_eq!((rig.due_time(1).await, rig.due_time(2).await), (Some(until), Some(at(100))));
    rig.clock().advance(CLAIM_FOR + secs(1));
    rig.put([1], within(100, 200, false)).await;
    assert_eq!(rig.due_time(1).await, Some(at(100)));
}

async fn urging_leaves_live_claims_alone_and_can_be_kept_to_due_cards(rig: Rig) {
    rig.put([1], by(0)).await;
    let until = rig.claim_one().await.until;
    rig.put([2], by(-5)).await;
    rig.put([3], by(60)).await;
    for (only_if_due, expected) in [
        (true, [Some(until), Some(at(0)), Some(at(60)), None]),
        (false, [Some(until), Some(at(0)), Some(at(0)), Some(at(0))]),
    ] {
        rig.put(1..=4, Placement::Urge { rank: 0, only_if_due }).await;
        for (card, expected) in (1..).zip(expected) {
            assert_eq!(rig.due_time(card).await, expected, "card {card}, {only_if_due}");
        }
    }
}

async fn a_backlog_counts_due_cards_and_names_the_oldest_routine_one(rig: Rig) {
    for (card, placement) in [(1, urgent(0)), (2, by(-60)), (3, by(0)), (4, by(1))] {
        rig.put([card], placement).await;
    }
    let backlogs = rig.backlogs(&[lane(), lane_of(Job::RealName, "other")]).await.unwrap();
    let expected = Backlog { queued: 4, due: 3, oldest_due: Some(at(-60)) };
    assert_eq!(backlogs, [expected, Backlog::default()]);
    assert_eq!(rig.backlogs(&[]).await.unwrap(), []);
}

async fn any_card_id_and_any_time_can_be_queued(rig: Rig) {
    let ids = [i64::MIN, -1, 0, (1 << 53) + 1, i64::MAX];
    rig.put(ids, Placement::NoLaterThan(Due::At(Time::MIN_UTC))).await;
    rig.put([7], Placement::NoLaterThan(Due::At(Time::MAX_UTC))).await;
    let mut claimed = cards(&rig.serve(ask(0, 10)).await);
    claimed.sort();
    assert_eq!(claimed, ids);
    assert_eq!(rig.due_time(7).await, "9999-12-31T23:59:59Z".parse().ok());
}

async fn large_batches_lose_no_card(rig: Rig) {
    rig.put(0..10_000, by(0)).await;
    let grant = rig.serve(LaneRequest { batch_size: 1000, ..ask(0, 9) }).await;
    assert_eq!((grant.slots, grant.claims.len(), grant.view.due), (9, 9000, 1000));
    let requeues = grant.claims.iter().map(|&claim| Requeue { claim, next: None }).collect();
    let placements = vec![(lane(), vec![(CardId(0), by(60))])];
    let requeues = vec![(lane(), requeues)];
    rig.settle(&Settlement { requeues, placements, ..Settlement::default() }).await.unwrap();
    let backlog = rig.backlogs(&[lane()]).await.unwrap()[0];
    assert_eq!((backlog.queued, backlog.due), (1001, 1000));
}

async fn only_imminent_cards_wake_the_worker(rig: Rig) {
    assert!(rig.was_woken().await, "healing wakes it");
    rig.put([1], by(3)).await;
    assert!(!rig.was_woken().await);
    rig.put([2], urgent(0)).await;
    assert!(rig.was_woken().await);
    rig.requeue(rig.claim_one().await, Some(Due::At(at(2)))).await;
    assert!(rig.was_woken().await);
}
