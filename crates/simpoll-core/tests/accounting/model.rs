//! The rules of `docs/accounting.md` once more, as naively as they can be put. It shares no logic
//! with the product: it walks the calendar day by day, and remembers the payer of every byte.

use std::collections::BTreeMap;

use chrono::{Datelike, NaiveDate, TimeDelta};
use simpoll_core::{OnExhausted, Owner, PackageId, Period, Reading, StartsOn, Terms, Time};

use crate::books::{POOL, card};

/// The model knows only one time zone, which has no daylight saving.
const UTC_OFFSET: TimeDelta = TimeDelta::hours(8);
pub const GRACE: TimeDelta = TimeDelta::hours(24);

pub struct Model {
    pub now: Time,
    pub cycle_day: u8,
    pub cards: Vec<ModelCard>,
    pub packs: BTreeMap<PackageId, Pack>,
}

#[derive(Default)]
pub struct ModelCard {
    pub joined: Option<Time>,
    pub verified: bool,
    /// One entry for each byte booked in the current cycle.
    pub bytes: Vec<Byte>,
    pub cycle: Option<Time>,
    pub days: BTreeMap<NaiveDate, i64>,
    read_at: Option<Time>,
    last_total: Option<i64>,
    doubted: Option<(i64, Time)>,
    moved: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Byte {
    payer: Paid,
    since: Option<Time>,
    day: Option<NaiveDate>,
}

#[derive(Clone, Copy, PartialEq)]
enum Paid {
    By(PackageId, Time),
    Over(PackageId, Time),
    NotYet,
    Closed,
}

pub struct Pack {
    pub owner: Owner,
    pub terms: Terms,
    pub start: Option<Time>,
    pub counts_from: Option<Time>,
    pub end: Option<Time>,
    pub voided: bool,
    sold: Time,
    takes_earlier: bool,
    /// By the start of the period.
    used: BTreeMap<Time, i64>,
}

pub fn day_of(time: Time) -> NaiveDate {
    (time + UTC_OFFSET).date_naive()
}

pub fn midnight(day: NaiveDate) -> Time {
    day.and_hms_opt(0, 0, 0).unwrap().and_utc() - UTC_OFFSET
}

pub fn cycle_start(cycle_day: u8, time: Time) -> Time {
    let turns = |day: &NaiveDate| {
        let last_of_month = day.succ_opt().unwrap().day() == 1;
        day.day() == u32::from(cycle_day) || (last_of_month && day.day() < u32::from(cycle_day))
    };
    midnight(std::iter::successors(Some(day_of(time)), NaiveDate::pred_opt).find(turns).unwrap())
}

pub fn next_cycle(cycle_day: u8, time: Time) -> Time {
    cycle_start(cycle_day, cycle_start(cycle_day, time) + TimeDelta::days(35))
}

impl Model {
    pub fn sell(&mut self, id: PackageId, owner: Owner, terms: &Terms) {
        let waits = terms.starts_on.is_some() || terms.starts_after.is_some();
        let pack = Pack {
            owner,
            terms: Terms {
                starts_at: terms.starts_at.or((!waits).then_some(self.now)),
                ..terms.clone()
            },
            start: None,
            counts_from: None,
            end: terms.expires_at,
            voided: false,
            sold: self.now,
            takes_earlier: terms.opening_used_bytes.is_none(),
            used: BTreeMap::new(),
        };
        self.packs.insert(id, pack);
    }

    pub fn end(&mut self, id: PackageId, delete: bool) {
        let (now, gone) = (self.now, &self.packs[&id]);
        let start = match gone.start {
            Some(_) => (Some(now), None, None),
            None => (gone.terms.starts_at, gone.terms.starts_on, gone.terms.starts_after),
        };
        for Pack { terms, .. } in self.packs.values_mut() {
            if terms.starts_after == Some(id) {
                (terms.starts_at, terms.starts_on, terms.starts_after) = start;
            }
        }
        let pack = self.packs.get_mut(&id).unwrap();
        (pack.voided, pack.end) = (true, Some(pack.end.unwrap_or(now).min(now)));
        self.packs.retain(|other, _| !(delete && *other == id));
    }

    pub fn adjust(&mut self, id: PackageId, bytes: i64) {
        self.spend(id, self.period(&self.packs[&id]), bytes);
    }

    pub fn set_pooled(&mut self, index: usize, pooled: bool) {
        self.close_bytes(index, |model, payer| model.owner_of(payer) == Some(POOL));
        self.cards[index].joined = pooled.then_some(self.now);
    }

    pub fn replace(&mut self, old: usize, new: usize) {
        self.close_bytes(old, |model, payer| model.owner_of(payer).is_some());
        self.close_bytes(new, |_, payer| payer == Paid::NotYet);
        for pack in self.packs.values_mut().filter(|pack| pack.owner == card(old)) {
            (pack.owner, pack.takes_earlier) = (card(new), false);
            pack.counts_from = pack.counts_from.and(Some(self.now));
        }
    }

    pub fn move_account(&mut self, index: usize) {
        let old = std::mem::take(&mut self.cards[index]);
        let (joined, verified, moved) =
            (old.joined, old.verified, old.moved || old.cycle.is_some());
        self.cards[index] =
            ModelCard { joined, verified, moved, days: old.days, ..Default::default() };
    }

    pub fn read(&mut self, index: usize, reading: Reading, as_of: Time) {
        let (day, card, total) = (self.cycle_day, &mut self.cards[index], reading.used_bytes);
        let cycle = reading.cycle_start.map_or(cycle_start(day, as_of), midnight);
        if Some(as_of) < card.read_at || Some(cycle) < card.cycle {
            return;
        }
        let last_total = match card.cycle {
            Some(known) if known == cycle => card.last_total,
            Some(known) if next_cycle(day, known) == cycle => {
                Some(card.doubted.map_or(card.bytes.len() as i64, |(total, _)| total))
            }
            _ => None,
        };
        let in_grace = reading.cycle_start.is_none() && as_of < cycle + GRACE;
        if in_grace && total >= last_total.unwrap_or(0) {
            return;
        }
        if card.cycle != Some(cycle) {
            (card.cycle, card.last_total, card.doubted) = (Some(cycle), last_total, None);
            card.bytes.clear();
        }
        let (cycle_end, grown) = (next_cycle(day, cycle), total - card.bytes.len() as i64);
        if grown < 0 {
            let over = reading.cycle_start.is_none() && self.now >= cycle_end;
            if total == 0 || over || card.doubted.get_or_insert((total, as_of)).1 >= as_of {
                return;
            }
        }
        let inside = |time: Time| time.clamp(cycle, cycle_end - TimeDelta::milliseconds(1));
        let since = card.read_at.replace(as_of).map(inside);
        card.doubted = None;
        if std::mem::take(&mut card.moved) {
            return card
                .bytes
                .resize(total as usize, Byte { payer: Paid::Closed, since, day: None });
        }
        for byte in card.bytes.split_off(card.bytes.len().min(total as usize)) {
            byte.day
                .into_iter()
                .for_each(|day| *self.cards[index].days.entry(day).or_default() -= 1);
            if let Paid::By(id, period) = byte.payer {
                self.spend(id, period, -1);
            }
        }
        if let Some(since) = since.filter(|_| grown > 0) {
            for id in self.packs_of(index, since) {
                if self.awaits(id, StartsOn::FirstUsage) && self.packs[&id].sold <= since {
                    self.start(id, self.now, since);
                }
            }
        }
        for _ in 0..grown {
            let (payer, day) = (self.pay(index, since), day_of(inside(as_of)));
            *self.cards[index].days.entry(day).or_default() += 1;
            self.cards[index].bytes.push(Byte { payer, since, day: Some(day) });
        }
        self.settle_card(index);
    }

    pub fn settle(&mut self) {
        for index in 0..self.cards.len() {
            self.settle_card(index);
            for id in self.packs_of(index, self.now) {
                if self.cards[index].verified && self.awaits(id, StartsOn::Verification) {
                    self.start(id, self.now, self.now);
                }
            }
            self.settle_card(index);
        }
    }

    /// The start of the current period, or of the last one if the package has ended.
    pub fn period(&self, pack: &Pack) -> Time {
        let latest =
            pack.end.map_or(self.now, |end| self.now.min(end - TimeDelta::microseconds(1)));
        match pack.terms.period {
            Period::Cycle => cycle_start(self.day(pack), latest),
            Period::Once => Time::UNIX_EPOCH,
        }
    }

    pub fn used(&self, id: PackageId) -> i64 {
        self.used_in(id, self.period(&self.packs[&id]))
    }

    pub fn remaining(&self, index: usize) -> i64 {
        let usable = |id: &PackageId| self.runs(*id) || self.awaits(*id, StartsOn::FirstUsage);
        let left = |id| self.packs[&id].terms.allowance_bytes - self.used(id);
        self.packs_of(index, self.now).into_iter().filter(usable).map(left).sum()
    }

    pub fn should_stop(&self, index: usize) -> bool {
        let ids = self.packs_of(index, self.now);
        let started = || ids.iter().filter(|id| self.packs[id].start.is_some());
        let stops = |id: &PackageId| self.packs[id].terms.on_exhausted == OnExhausted::Stop;
        let outlived = |id: &PackageId| {
            !self.runs(*id)
                && started()
                    .any(|other| !stops(other) && self.packs[other].start > self.packs[id].start)
        };
        self.remaining(index) == 0 && started().any(|id| stops(id) && !outlived(id))
    }

    pub fn runs(&self, id: PackageId) -> bool {
        self.packs[&id].start.is_some() && !self.has_ended(id)
    }

    pub fn packs_of(&self, index: usize, at: Time) -> Vec<PackageId> {
        let member = self.cards[index].joined.is_some_and(|joined| joined <= at);
        let has = |pack: &Pack| pack.owner == card(index) || (member && pack.owner == POOL);
        self.packs.iter().filter(|(_, pack)| has(pack)).map(|(id, _)| *id).collect()
    }

    fn settle_card(&mut self, index: usize) {
        self.start_due();
        self.pay_again(
            index,
            |model, payer| matches!(payer, Paid::By(id, _) | Paid::Over(id, _) if !model.packs.contains_key(&id)),
            |model, since| model.pay(index, since),
        );
        let mut monthly = self.packs_of(index, self.now);
        monthly.retain(|id| self.runs(*id) && self.packs[id].terms.period == Period::Cycle);
        if monthly.iter().any(|id| !self.packs[id].takes_earlier) {
            return self.close_bytes(index, |_, payer| payer == Paid::NotYet);
        }
        let ModelCard { cycle, read_at, .. } = self.cards[index];
        monthly.retain(|id| Some(self.period(&self.packs[id])) <= cycle.min(read_at));
        if let Some(&last) = monthly.iter().max_by_key(|id| (self.packs[id].owner == POOL, **id)) {
            let over = Paid::Over(last, self.period(&self.packs[&last]));
            let pay = |model: &mut Self, _| model.pay_from(&monthly, model.now).unwrap_or(over);
            self.pay_again(index, |_, payer| payer == Paid::NotYet, pay);
        }
    }

    /// A run of bytes with one payer is dated by its first.
    fn pay_again(
        &mut self,
        index: usize,
        concerns: impl Fn(&Self, Paid) -> bool,
        pay: impl Fn(&mut Self, Option<Time>) -> Paid,
    ) {
        let mut bytes = std::mem::take(&mut self.cards[index].bytes);
        for run in bytes.chunk_by_mut(|one, other| one.payer == other.payer) {
            let Byte { payer, since, .. } = run[0];
            if concerns(self, payer) {
                run.iter_mut()
                    .for_each(|byte| (byte.payer, byte.since) = (pay(self, since), since));
            }
        }
        self.cards[index].bytes = bytes;
    }

    fn pay(&mut self, index: usize, since: Option<Time>) -> Paid {
        let Some(since) = since else { return Paid::NotYet };
        let mut had = self.packs_of(index, since);
        had.retain(|id| self.packs[id].counts_from.is_some_and(|from| from <= since));
        let last = had.iter().map(|id| (self.span(*id, since).1, *id)).max();
        had.retain(|id| self.packs[id].end.is_none_or(|end| since < end));
        let over = last.map(|(_, id)| Paid::Over(id, self.span(id, since).0));
        self.pay_from(&had, since).or(over).unwrap_or(Paid::NotYet)
    }

    fn pay_from(&mut self, ids: &[PackageId], since: Time) -> Option<Paid> {
        let has_room = |id: &&PackageId| {
            self.used_in(**id, self.span(**id, since).0) < self.packs[id].terms.allowance_bytes
        };
        let order =
            |id: &&PackageId| (self.span(**id, since).1, self.packs[id].owner == POOL, **id);
        let id = *ids.iter().filter(has_room).min_by_key(order)?;
        let period = self.span(id, since).0;
        self.spend(id, period, 1);
        self.start_due();
        Some(Paid::By(id, period))
    }

    /// The period that pays for usage after `since`: its start and its end.
    fn span(&self, id: PackageId, since: Time) -> (Time, Time) {
        let pack = &self.packs[&id];
        let (period, end) = (self.period(pack), pack.end.unwrap_or(Time::MAX_UTC));
        match pack.terms.period {
            Period::Once => (period, end),
            _ if since < period => {
                (cycle_start(self.day(pack), period - TimeDelta::days(1)), period)
            }
            Period::Cycle => (period, end.min(next_cycle(self.day(pack), period))),
        }
    }

    fn start_due(&mut self) {
        let waiting = |id: &PackageId| self.packs[id].start.is_none() && !self.packs[id].voided;
        for id in self.packs.keys().copied().filter(waiting).collect::<Vec<_>>() {
            let Pack { terms, sold, .. } = &self.packs[&id];
            let start = match terms.starts_after {
                None => terms.starts_at.filter(|at| *at <= self.now).map(|at| (at, at)),
                Some(other) if self.has_ended(other) => {
                    self.packs[&other].end.max(Some(*sold)).map(|at| (at, at))
                }
                Some(other) => {
                    let Terms { period, allowance_bytes, .. } = self.packs[&other].terms;
                    let spent = period == Period::Once && self.used(other) >= allowance_bytes;
                    (spent && self.runs(other)).then_some((self.now, *sold))
                }
            };
            start.into_iter().for_each(|(at, from)| self.start(id, at, from));
        }
    }

    fn start(&mut self, id: PackageId, at: Time, from: Time) {
        let day = self.day(&self.packs[&id]);
        let pack = self.packs.get_mut(&id).unwrap();
        let cycles = |count| (0..count).fold(at, |time, _| next_cycle(day, time));
        let days = pack.terms.valid_days.map(|days| at + TimeDelta::days(days.into()));
        pack.end = pack.end.or(days).or(pack.terms.valid_cycles.map(cycles));
        let opening = pack.terms.opening_used_bytes;
        (pack.start, pack.counts_from) = (Some(at), Some(from).max(opening.and(Some(pack.sold))));
        self.adjust(id, opening.unwrap_or(0).min(self.packs[&id].terms.allowance_bytes));
    }

    fn spend(&mut self, id: PackageId, period: Time, bytes: i64) {
        let used = self.packs.get_mut(&id).unwrap().used.entry(period).or_default();
        *used = (*used + bytes).max(0);
    }

    fn close_bytes(&mut self, index: usize, concerns: impl Fn(&Self, Paid) -> bool) {
        self.pay_again(index, concerns, |_, _| Paid::Closed);
    }

    fn owner_of(&self, payer: Paid) -> Option<Owner> {
        let (Paid::By(id, _) | Paid::Over(id, _)) = payer else { return None };
        Some(self.packs[&id].owner)
    }

    fn used_in(&self, id: PackageId, period: Time) -> i64 {
        self.packs[&id].used.get(&period).copied().unwrap_or(0)
    }

    fn awaits(&self, id: PackageId, event: StartsOn) -> bool {
        let pack = &self.packs[&id];
        pack.start.is_none() && !pack.voided && pack.terms.starts_on == Some(event)
    }

    fn has_ended(&self, id: PackageId) -> bool {
        self.packs[&id].end.is_some_and(|end| end <= self.now)
    }

    fn day(&self, pack: &Pack) -> u8 {
        pack.terms.cycle_day.unwrap_or(self.cycle_day)
    }
}
