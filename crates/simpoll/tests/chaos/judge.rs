//! Which promises the evidence shows to be broken.

use std::time::Duration;

use crate::{
    business::Sale,
    evidence::{Card, Fleet, Load},
    faults::LONGEST_FAULT,
};

/// How long a stop that was decided before a top-up may take to reach the carrier.
const STOP_IN_FLIGHT: Duration = LONGEST_FAULT.saturating_add(Duration::from_secs(5));

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Promise {
    NoCardLost,
    NoLimitExceeded,
    EveryByteBookedOnce,
    NoStopWithAllowanceLeft,
    NoStopOrResumeLost,
    NoAcknowledgedWriteMissing,
}

/// A broken promise, and the evidence.
pub type Finding = (Promise, String);

pub fn load(loads: &[Load]) -> Vec<Finding> {
    let exceeded = loads.iter().filter(|load| load.seen > load.allowed + load.excused);
    exceeded.map(|load| (Promise::NoLimitExceeded, format!("{load:?}"))).collect()
}

pub fn fleet(fleet: &Fleet) -> Vec<Finding> {
    let mut findings = Vec::new();
    for card @ Card { iccid, promised, truth, reported } in &fleet.cards {
        findings.extend(
            broken_for(card)
                .into_iter()
                .map(|broken| (broken, format!("{iccid}: {promised:?} {truth:?} {reported:?}"))),
        );
    }
    let Fleet { acknowledged_limit, reported_limit, .. } = fleet;
    if acknowledged_limit != reported_limit {
        let evidence = format!("the limit is {reported_limit}, not {acknowledged_limit}");
        findings.push((Promise::NoAcknowledgedWriteMissing, evidence));
    }
    findings
}

fn broken_for(Card { promised, truth, reported, .. }: &Card) -> Vec<Promise> {
    use Promise::*;
    let Some(reported) = reported else { return vec![NoAcknowledgedWriteMissing] };
    let sales = &promised.sales;
    let (is_metered, is_held) = (!sales.is_empty(), promised.held == Some(true));

    let has_room = |sale: &Sale, used: i64| used - sale.used_before < sale.bytes;
    let is_early = |&(at, used): &(_, i64)| {
        sales.iter().any(|sale| {
            let doubt = if sale.may_race_a_stop { STOP_IN_FLIGHT } else { Duration::ZERO };
            sale.acknowledged_at + doubt < at && has_room(sale, used)
        })
    };
    let was_stopped_wrongly = match is_metered {
        true => truth.stops.iter().any(is_early),
        false => promised.held.is_none() && !truth.stops.is_empty(),
    };
    let surely_has_room = sales.iter().any(|sale| has_room(sale, truth.used));
    let should_be_stopped = is_held || (is_metered && reported.remaining == 0 && !surely_has_room);
    let has_every_sale = reported.references.len() == sales.len()
        && sales.iter().all(|sale| reported.references.contains(&sale.reference));
    let booked = [reported.used, reported.used_by_day, reported.charged];

    let kept = [
        (NoCardLost, truth.is_polled && reported.real_name == truth.real_name),
        (EveryByteBookedOnce, booked == [truth.used; 3]),
        (NoStopWithAllowanceLeft, !was_stopped_wrongly),
        (NoStopOrResumeLost, [truth.is_stopped, reported.is_stopped] == [should_be_stopped; 2]),
        (NoAcknowledgedWriteMissing, has_every_sale && reported.is_held == is_held),
    ];
    kept.into_iter().filter_map(|(promise, kept)| (!kept).then_some(promise)).collect()
}

mod tests {
    use simpoll_core::Time;

    use super::{Promise::*, *};
    use crate::{
        business::Promised,
        evidence::{Reported, Truth},
    };

    const SOLD: Time = Time::UNIX_EPOCH;
    const SECOND: Duration = Duration::from_secs(1);

    /// Judges a card that has used 1,100 bytes of 1,000 and is stopped, after `doctor` had its way.
    #[track_caller]
    fn check(doctor: impl FnOnce(&mut Promised, &mut Truth, &mut Reported), broken: &[Promise]) {
        let sale = Sale {
            reference: "a".into(),
            bytes: 1000,
            used_before: 0,
            acknowledged_at: SOLD,
            may_race_a_stop: false,
        };
        let mut promised = Promised { sales: vec![sale], held: None };
        let stops = vec![(SOLD + SECOND, 1000)];
        let mut truth =
            Truth { is_polled: true, real_name: 1, used: 1100, is_stopped: true, stops };
        let mut reported = Reported {
            real_name: 1,
            is_stopped: true,
            is_held: false,
            used: 1100,
            used_by_day: 1100,
            charged: 1100,
            remaining: 0,
            references: vec!["a".into()],
        };
        doctor(&mut promised, &mut truth, &mut reported);
        let card = Card { iccid: String::new(), promised, truth, reported: Some(reported) };
        assert_eq!(broken_for(&card), broken);
    }

    #[test]
    fn the_judge_finds_each_broken_promise_about_a_card_and_no_other() {
        check(|_, _, _| {}, &[]);
        check(|_, truth, _| truth.is_polled = false, &[NoCardLost]);
        check(|_, truth, _| truth.real_name = 0, &[NoCardLost]);
        check(|_, _, reported| reported.used -= 1, &[EveryByteBookedOnce]);
        check(|_, _, reported| reported.used_by_day += 1, &[EveryByteBookedOnce]);
        check(|_, _, reported| reported.charged += 1, &[EveryByteBookedOnce]);
        check(|_, truth, _| truth.stops[0].1 = 999, &[NoStopWithAllowanceLeft]);
        check(|_, truth, _| truth.is_stopped = false, &[NoStopOrResumeLost]);
        check(|_, _, reported| reported.is_stopped = false, &[NoStopOrResumeLost]);
        check(|_, _, reported| reported.remaining = 1, &[NoStopOrResumeLost]);
        check(|_, _, reported| reported.references.clear(), &[NoAcknowledgedWriteMissing]);
        check(|_, _, reported| reported.references.push("a".into()), &[NoAcknowledgedWriteMissing]);
        check(|promised, _, _| promised.held = Some(true), &[NoAcknowledgedWriteMissing]);
    }

    #[test]
    fn the_judge_excuses_a_stop_that_raced_a_top_up_only_for_a_while() {
        for (after, broken) in [(1, &[][..]), (60, &[NoStopWithAllowanceLeft])] {
            let doctor = |promised: &mut Promised, truth: &mut Truth, _: &mut Reported| {
                promised.sales[0].may_race_a_stop = true;
                truth.stops[0] = (SOLD + after * SECOND, 0);
            };
            check(doctor, broken);
        }
    }

    #[test]
    fn the_judge_finds_one_call_too_many_and_a_forgotten_limit() {
        let findings = |seen| load(&[Load { limit: "slots", seen, allowed: 5, excused: 1 }]).len();
        assert_eq!((findings(6), findings(7)), (0, 1));
        let forgotten = Fleet { cards: Vec::new(), acknowledged_limit: 5, reported_limit: 50 };
        assert_eq!(fleet(&forgotten)[0].0, NoAcknowledgedWriteMissing);
    }
}
