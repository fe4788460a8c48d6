//! The bulky requests to the script.
//!
//! Cards travel as columns of ready-made strings, because Lua is slow to build a table for each
//! card and slower still to format a number.

use std::fmt::Display;

use serde::{Serialize, Serializer};
use simpoll_core::{AccountName, CardId, ConfigId, Lane, TaskType, Time};

use crate::{
    CachedCard, Exchange, LaneRequest, Placement, Requeue, SLOT_LEASE, Settlement,
    queue::wake_workers, score::Score,
};

#[derive(Serialize)]
pub struct ExchangeRequest<'a> {
    lanes: Vec<Ask<'a>>,
    rejections: &'a [TaskType],
    lease_ms: u128,
}

#[derive(Default, Serialize)]
pub struct SettleRequest {
    requeues: Vec<Requeues>,
    placements: Vec<Placements>,
    tallies: Vec<(TaskType, u64, u64, u64)>,
    cached: Cached,
    wake: bool,
}

/// A value as a string, which is empty for `None`.
pub struct Text<T>(pub Option<T>);

#[derive(Serialize)]
struct Ask<'a> {
    queue: String,
    task_type: TaskType,
    account: &'a AccountName,
    calls_carrier: bool,
    keep: u32,
    extra: u32,
    ready_calls: u32,
    spare_cards: u32,
    batch_size: u32,
    claim: Text<Score>,
    account_limit: u32,
    contending: bool,
}

#[derive(Serialize)]
struct Requeues {
    queue: String,
    cards: Vec<Text<CardId>>,
    claims: Vec<Text<Score>>,
    scores: Vec<Text<Score>>,
}

#[derive(Serialize)]
struct Placements {
    queue: String,
    cards: Vec<Text<CardId>>,
    rules: Vec<&'static str>,
    scores: Vec<Text<Score>>,
    latest: Vec<Text<Score>>,
}

#[derive(Default, Serialize)]
pub struct Cached {
    cards: Vec<Text<CardId>>,
    statuses: Vec<Text<i64>>,
    checked_at: Vec<Option<Time>>,
    configs: Vec<Text<ConfigId>>,
}

/// The end of a queue's key.
pub fn queue_name(Lane { job, account }: &Lane) -> String {
    if account.is_default() { job.to_string() } else { format!("{job}:{account}") }
}

impl<'a> ExchangeRequest<'a> {
    pub fn new(exchange: &'a Exchange, now: Time) -> Self {
        Self {
            lanes: exchange.lanes.iter().map(|request| Ask::new(request, now)).collect(),
            rejections: &exchange.rejections,
            lease_ms: SLOT_LEASE.as_millis(),
        }
    }
}

impl SettleRequest {
    pub fn new(settlement: &Settlement, now: Time) -> Self {
        let Settlement { requeues, placements, tallies, cached } = settlement;
        Self {
            requeues: column(requeues, |(lane, requeues)| Requeues::new(lane, requeues, now)),
            placements: column(placements, |(lane, cards)| Placements::new(lane, cards, now)),
            tallies: column(tallies, |&(task_type, tally)| {
                (task_type, tally.successes, tally.failures, tally.duration_ms)
            }),
            cached: Cached::new(cached),
            wake: settlement.wakes_workers(now),
        }
    }

    pub fn placing(lane: &Lane, placements: &[(CardId, Placement)], now: Time) -> Self {
        Self {
            placements: vec![Placements::new(lane, placements, now)],
            wake: wake_workers(placements, now),
            ..Self::default()
        }
    }
}

impl<'a> Ask<'a> {
    fn new(request: &'a LaneRequest, now: Time) -> Self {
        Self {
            queue: queue_name(&request.lane),
            task_type: request.lane.job.task_type(),
            account: &request.lane.account,
            calls_carrier: request.lane.job.calls_carrier(),
            keep: request.keep,
            extra: request.extra,
            ready_calls: request.ready_calls,
            spare_cards: request.spare_cards,
            batch_size: request.batch_size.max(1),
            claim: Score::claimed_until(now + request.claim_for).into(),
            account_limit: request.account_limit.unwrap_or(u32::MAX),
            contending: request.contending,
        }
    }
}

impl Requeues {
    fn new(lane: &Lane, requeues: &[Requeue], now: Time) -> Self {
        Self {
            queue: queue_name(lane),
            cards: column(requeues, |requeue| requeue.claim.card.into()),
            claims: column(requeues, |requeue| Score::held_by(&requeue.claim).into()),
            scores: column(requeues, |requeue| Text(requeue.next.map(|due| Score::of(due, now)))),
        }
    }
}

impl Placements {
    fn new(lane: &Lane, placements: &[(CardId, Placement)], now: Time) -> Self {
        let (rules, scores, latest) = placements
            .iter()
            .map(|&(_, placement)| match placement {
                Placement::Remove => ("remove", Text(None), Text(None)),
                Placement::NoLaterThan(due) => ("by", Score::of(due, now).into(), Text(None)),
                Placement::Within { due, latest, even_if_claimed } => {
                    let rule = if even_if_claimed { "within" } else { "sweep" };
                    (rule, Score::at(due).into(), Score::at(latest).into())
                }
                Placement::Urge { rank, only_if_due } => {
                    let rule = if only_if_due { "urge_due" } else { "urge" };
                    (rule, Score::of(crate::Due::Urgent(rank), now).into(), Text(None))
                }
            })
            .collect();
        let cards = column(placements, |&(card, _)| card.into());
        Self { queue: queue_name(lane), cards, rules, scores, latest }
    }
}

impl Cached {
    pub fn new(cards: &[CachedCard]) -> Self {
        Self {
            cards: column(cards, |card| card.card.into()),
            statuses: column(cards, |card| i64::from(card.real_name_status).into()),
            checked_at: column(cards, |card| card.last_realname_check_at),
            configs: column(cards, |card| Text(card.matched_config_id)),
        }
    }
}

impl<T> From<T> for Text<T> {
    fn from(value: T) -> Self {
        Self(Some(value))
    }
}

impl<T: Display> Serialize for Text<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.0 {
            Some(value) => serializer.collect_str(value),
            None => serializer.serialize_str(""),
        }
    }
}

pub fn column<R, T>(rows: &[R], cell: impl FnMut(&R) -> T) -> Vec<T> {
    rows.iter().map(cell).collect()
}
