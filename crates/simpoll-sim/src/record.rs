//! The carrier's own record of what it was asked. Tests and chaos runs judge by it.

use std::{
    collections::{HashMap, VecDeque},
    fmt,
    time::{Duration, Instant},
};

use serde::Serialize;
use simpoll_core::{Iccid, Time};
use strum::{EnumCount, VariantArray};

use crate::{ChangeRecord, Kind, call::Call, window::SlidingSecond};

const RECENT_CALLS: usize = 10_000;

/// A call counts from its arrival, whatever the answer. It is in flight until it is answered or
/// its client hangs up.
#[derive(Clone)]
pub struct Record {
    all: Tally,
    by_kind: [Tally; Kind::COUNT],
    by_card: HashMap<Iccid, [u32; Kind::COUNT]>,
    recent: VecDeque<CallRecord>,
    changes: Vec<ChangeRecord>,
    throttled: u64,
    busiest_second: usize,
    first_call_at: Option<Time>,
    peaks_reset_at: Instant,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct CallRecord {
    pub at: Time,
    pub kind: Kind,
    pub iccids: Vec<Iccid>,
}

/// A record, with the working state that copies of it have no use for.
pub(crate) struct Recorder {
    pub record: Record,
    arrivals: SlidingSecond,
}

#[derive(Clone, Copy)]
struct Tally {
    calls: u64,
    cards_answered: u64,
    distinct_cards: usize,
    in_flight: usize,
    peak: usize,
    /// The integral of `in_flight` from the reset of the peaks up to `busy_until`.
    busy: Duration,
    busy_until: Instant,
}

impl Record {
    pub fn calls(&self) -> u64 {
        self.all.calls
    }

    pub fn calls_of(&self, kind: Kind) -> u64 {
        self.of(kind).calls
    }

    /// Calls of one kind that named this card, alone or in a batch. Needs `record_cards`.
    pub fn calls_for(&self, iccid: impl ToString, kind: Kind) -> u64 {
        let counts = self.by_card.get(&Iccid::from_stored(&iccid.to_string()));
        counts.map_or(0, |counts| counts[kind as usize].into())
    }

    /// How many different cards were named in calls of one kind. Needs `record_cards`.
    pub fn distinct_cards(&self, kind: Kind) -> usize {
        self.of(kind).distinct_cards
    }

    /// Cards in calls of one kind that got past every limit and fault, repeats included.
    pub fn cards_answered(&self, kind: Kind) -> u64 {
        self.of(kind).cards_answered
    }

    /// The last 10,000 calls, oldest first. Needs `record_cards`.
    pub fn recent_calls(&self) -> impl DoubleEndedIterator<Item = &CallRecord> {
        self.recent.iter()
    }

    /// Calls that were refused for passing `rate_limit` or `concurrency_limit`.
    pub fn throttled(&self) -> u64 {
        self.throttled
    }

    pub fn in_flight(&self) -> usize {
        self.all.in_flight
    }

    pub fn in_flight_of(&self, kind: Kind) -> usize {
        self.of(kind).in_flight
    }

    /// The most calls in flight at once since the peaks were reset.
    pub fn peak(&self) -> usize {
        self.all.peak
    }

    pub fn peak_of(&self, kind: Kind) -> usize {
        self.of(kind).peak
    }

    /// The average of calls in flight over the time since the peaks were reset.
    pub fn mean_in_flight(&self) -> f64 {
        self.all.mean_since(self.peaks_reset_at)
    }

    /// The most calls that arrived within any one second since the peaks were reset.
    pub fn busiest_second(&self) -> usize {
        self.busiest_second
    }

    /// Every stop, resume and activation that got past the limits and faults, oldest first.
    pub fn changes(&self) -> &[ChangeRecord] {
        &self.changes
    }

    pub fn changes_for(&self, iccid: impl ToString) -> Vec<ChangeRecord> {
        let iccid = iccid.to_string();
        self.changes.iter().filter(|change| change.iccid.as_str() == iccid).cloned().collect()
    }

    /// The figures that `GET /sim/stats` answers with.
    pub(crate) fn summary(&self) -> serde_json::Value {
        let figures = |tally: &Tally| {
            serde_json::json!({
                "calls": tally.calls,
                "cards_answered": tally.cards_answered,
                "distinct_cards": tally.distinct_cards,
                "in_flight": tally.in_flight,
                "peak": tally.peak,
                "mean_in_flight": tally.mean_since(self.peaks_reset_at),
            })
        };
        let by_kind: HashMap<_, _> =
            Kind::VARIANTS.iter().map(|&kind| (kind, figures(self.of(kind)))).collect();
        let mut summary = figures(&self.all);
        summary["by_kind"] = serde_json::json!(by_kind);
        summary["throttled"] = self.throttled.into();
        summary["busiest_second"] = self.busiest_second.into();
        summary["changes"] = self.changes.len().into();
        summary["first_call_at"] = serde_json::json!(self.first_call_at);
        summary["seconds_since_reset"] =
            (self.all.busy_until - self.peaks_reset_at).as_secs_f64().into();
        summary
    }

    fn of(&self, kind: Kind) -> &Tally {
        &self.by_kind[kind as usize]
    }

    fn tallies(&mut self, kind: Kind) -> [&mut Tally; 2] {
        [&mut self.all, &mut self.by_kind[kind as usize]]
    }

    fn every_tally(&mut self) -> impl Iterator<Item = &mut Tally> {
        self.by_kind.iter_mut().chain([&mut self.all])
    }
}

/// Only the summary, since a failed assertion should not print a million cards.
impl fmt::Debug for Record {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}", self.summary())
    }
}

impl Recorder {
    pub fn new() -> Self {
        let now = Instant::now();
        let tally = Tally {
            calls: 0,
            cards_answered: 0,
            distinct_cards: 0,
            in_flight: 0,
            peak: 0,
            busy: Duration::ZERO,
            busy_until: now,
        };
        let record = Record {
            all: tally,
            by_kind: [tally; Kind::COUNT],
            by_card: HashMap::new(),
            recent: VecDeque::new(),
            changes: Vec::new(),
            throttled: 0,
            busiest_second: 0,
            first_call_at: None,
            peaks_reset_at: now,
        };
        Self { record, arrivals: SlidingSecond::default() }
    }

    /// The record, with its averages brought up to this moment.
    pub fn current(&mut self) -> &Record {
        let now = Instant::now();
        self.record.every_tally().for_each(|tally| tally.catch_up(now));
        &self.record
    }

    pub fn arrived(&mut self, kind: Kind, at: Time, throttled: bool) {
        let now = Instant::now();
        let record = &mut self.record;
        for tally in record.tallies(kind) {
            tally.catch_up(now);
            tally.calls += 1;
            tally.in_flight += 1;
            tally.peak = tally.peak.max(tally.in_flight);
        }
        self.arrivals.add(now);
        record.busiest_second = record.busiest_second.max(self.arrivals.count(now));
        record.throttled += u64::from(throttled);
        record.first_call_at.get_or_insert(at);
    }

    pub fn note_cards(&mut self, call: &Call, at: Time) {
        let record = &mut self.record;
        for iccid in &call.cards {
            let count = &mut record.by_card.entry(iccid.clone()).or_default()[call.kind as usize];
            record.by_kind[call.kind as usize].distinct_cards += usize::from(*count == 0);
            *count = count.saturating_add(1);
        }
        record.all.distinct_cards = record.by_card.len();
        if record.recent.len() == RECENT_CALLS {
            record.recent.pop_front();
        }
        record.recent.push_back(CallRecord { at, kind: call.kind, iccids: call.cards.clone() });
    }

    pub fn changed(&mut self, change: ChangeRecord) {
        self.record.changes.push(change);
    }

    pub fn left(&mut self, kind: Kind, cards_answered: usize) {
        let now = Instant::now();
        for tally in self.record.tallies(kind) {
            tally.catch_up(now);
            tally.in_flight -= 1;
            tally.cards_answered += cards_answered as u64;
        }
    }

    pub fn reset_peaks(&mut self) {
        let now = Instant::now();
        for tally in self.record.every_tally() {
            *tally =
                Tally { peak: tally.in_flight, busy: Duration::ZERO, busy_until: now, ..*tally };
        }
        self.arrivals = SlidingSecond::default();
        self.record.busiest_second = 0;
        self.record.peaks_reset_at = now;
    }
}

impl Tally {
    fn catch_up(&mut self, now: Instant) {
        self.busy += (now - self.busy_until) * self.in_flight as u32;
        self.busy_until = now;
    }

    fn mean_since(&self, start: Instant) -> f64 {
        let span = self.busy_until - start;
        if span.is_zero() { self.in_flight as f64 } else { self.busy.div_duration_f64(span) }
    }
}
