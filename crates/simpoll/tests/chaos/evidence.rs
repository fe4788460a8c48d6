//! Three accounts of the same events: the carrier's record, the ledger and what simpoll says.

use std::time::Instant;

use simpoll_core::{Change, NetworkStatus, Time};
use simpoll_sim::{Kind, Outcome, Record};

use crate::{
    business::{Business, Promised, USAGE_LIMIT},
    stage::{MAX_CONCURRENCY, MAX_RATE, Stage, TIMEOUT},
    support::{Api, Value, iccid},
};

/// What the carriers saw of one limit, since they were last asked.
#[derive(Clone, Debug)]
pub struct Load {
    pub limit: &'static str,
    pub seen: usize,
    pub allowed: usize,
    /// Calls that were made to hang. They may have timed out, or be those of a frozen worker.
    pub excused: usize,
}

#[derive(Clone, Debug)]
pub struct Fleet {
    pub cards: Vec<Card>,
    pub acknowledged_limit: usize,
    pub reported_limit: usize,
}

#[derive(Clone, Debug)]
pub struct Card {
    pub iccid: String,
    pub promised: Promised,
    pub truth: Truth,
    pub reported: Option<Reported>,
}

/// The carrier's side.
#[derive(Clone, Debug)]
pub struct Truth {
    /// Whether both its real-name status and its usage were asked for since the faults ended.
    pub is_polled: bool,
    pub real_name: i64,
    pub used: i64,
    pub is_stopped: bool,
    /// When each stop was carried out, and the card's total by then.
    pub stops: Vec<(Time, i64)>,
}

/// simpoll's side.
#[derive(Clone, Debug)]
pub struct Reported {
    pub real_name: i64,
    pub is_stopped: bool,
    pub is_held: bool,
    pub used: i64,
    pub used_by_day: i64,
    /// To its packages, overage included.
    pub charged: i64,
    pub remaining: i64,
    pub references: Vec<String>,
}

/// Starts the carriers' peaks afresh.
pub fn load(stage: &Stage, business: &Business) -> Vec<Load> {
    let (record, paced_calls) = (stage.carrier().record(), stage.paced_carrier.record().calls());
    stage.carrier().reset_peaks();
    let (since, paced_before) =
        std::mem::replace(&mut *stage.watched_since.lock(), (Instant::now(), paced_calls));

    let mut hanging = stage.hanging.lock();
    let excused = hanging.iter().map(|(calls, _)| calls).sum();
    hanging.retain(|(_, timed_out)| *timed_out > Instant::now());
    // Calls that began under a higher limit may finish.
    let ledger = business.ledger.lock();
    let in_force = ledger
        .limits
        .iter()
        .filter(|limit| limit.replaced_at.is_none_or(|at| at + TIMEOUT > since));
    let real_name_limit = in_force.map(|limit| limit.value).max().unwrap();
    let concurrency = |limit, seen, allowed| Load { limit, seen, allowed, excused };
    // A busy machine bunches arrivals, so the rate is judged over the round and not by the second.
    let rate = Load {
        limit: "`max_rate`",
        seen: (paced_calls - paced_before) as usize,
        allowed: (since.elapsed().as_secs_f64() * MAX_RATE as f64).ceil() as usize + 1,
        excused: 0,
    };
    vec![
        concurrency("`realname` slots", record.peak_of(Kind::RealName), real_name_limit),
        concurrency("`carddata` slots", record.peak_of(Kind::Usage), USAGE_LIMIT),
        concurrency("`max_concurrency`", record.peak(), MAX_CONCURRENCY),
        rate,
    ]
}

/// `before` is the carrier's record from when the faults ended.
pub async fn fleet(stage: &Stage, business: &Business, before: &Record) -> Fleet {
    let (api, record) = (stage.api(), stage.carrier().record());
    let promises = business.ledger.lock().cards.clone();
    let mut cards = Vec::new();
    for (number, promised) in promises {
        let iccid = iccid(number);
        let card = stage.carrier().card(&iccid);
        let was_asked = |kind| record.calls_for(&iccid, kind) > before.calls_for(&iccid, kind);
        let changes = record.changes_for(&iccid).into_iter();
        let stops =
            changes.filter(|it| it.change == Change::Stop && it.outcome == Outcome::Applied);
        let truth = Truth {
            is_polled: was_asked(Kind::RealName) && was_asked(Kind::Usage),
            real_name: card.real_name().into(),
            used: card.used_bytes(),
            is_stopped: card.status() == NetworkStatus::Stopped,
            stops: stops.map(|stop| (stop.at, stop.used_bytes)).collect(),
        };
        cards.push(Card { reported: reported(&api, &iccid).await, iccid, promised, truth });
    }
    let reported_limit =
        number(&api.get("/concurrency/realname").await, "max_concurrency") as usize;
    let acknowledged_limit = business.ledger.lock().limits.last().unwrap().value;
    Fleet { cards, acknowledged_limit, reported_limit }
}

async fn reported(api: &Api, iccid: &str) -> Option<Reported> {
    let (status, card) = api.call("GET", &format!("/cards/{iccid}"), Value::Null).await;
    if status != 200 {
        return None;
    }
    let days = api.items(&format!("/cards/{iccid}/usage")).await;
    let packages = api.items(&format!("/packages?iccid={iccid}&limit=1000")).await;
    let sum = |items: &[Value], field| items.iter().map(|item| number(item, field)).sum::<i64>();
    let reference = |package: &Value| package["reference"].as_str().unwrap().to_owned();
    Some(Reported {
        real_name: number(&card, "real_name_status"),
        is_stopped: card["network_status"] == "stopped",
        is_held: card["stop_reasons"].as_array().unwrap().contains(&"manual".into()),
        used: card["cycle_used_bytes"].as_i64().unwrap_or(0),
        used_by_day: sum(&days, "used_bytes"),
        charged: sum(&packages, "used_bytes") + sum(&packages, "overage_bytes"),
        remaining: sum(&packages, "allowance_bytes") - sum(&packages, "used_bytes"),
        references: packages.iter().map(reference).collect(),
    })
}

fn number(object: &Value, field: &str) -> i64 {
    object[field].as_i64().unwrap_or_else(|| panic!("no {field} in {object}"))
}
