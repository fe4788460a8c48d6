//! Months of usage, sales and carrier faults, each run from a seed.

use std::collections::BTreeMap;

use chrono::{NaiveDate, TimeDelta};
use fastrand::Rng;
use simpoll_core::*;

use crate::{
    books::{Books, POOL, card},
    model::{GRACE, Model, ModelCard, cycle_start, day_of},
};

const CARDS: usize = 3;
const SEEDS: u64 = 20;

#[test]
fn clean_readings_book_true_usage_and_never_charge_a_package_for_earlier_usage() {
    for seed in 0..SEEDS {
        World::new(seed, Trouble::None).run();
    }
}

#[test]
fn glitched_repeated_and_reordered_readings_are_booked_as_the_model_books_them() {
    for seed in 100..100 + SEEDS {
        World::new(seed, Trouble::Readings).run();
    }
}

#[test]
fn refunds_corrections_replacements_and_moves_keep_the_models_balances() {
    for seed in 200..200 + SEEDS {
        World::new(seed, Trouble::Everything).run();
    }
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Trouble {
    /// Outages and late rollovers only.
    None,
    Readings,
    Everything,
}

struct World {
    seed: u64,
    rng: Rng,
    trouble: Trouble,
    books: Books,
    model: Model,
    carrier: [Truth; CARDS],
    names_cycles: bool,
    rollover_delay: TimeDelta,
    outage_until: Time,
}

/// What really happened to one card.
#[derive(Default)]
struct Truth {
    cycle: Option<Time>,
    total: i64,
    usage: Vec<(Time, i64)>,
    /// Readings that may still arrive, with when they were taken.
    delayed: Vec<(Reading, Time)>,
    /// The highest reading, by the cycle that the carrier named or our calendar shows.
    highest: BTreeMap<NaiveDate, i64>,
}

impl World {
    fn new(seed: u64, trouble: Trouble) -> Self {
        let mut rng = Rng::with_seed(seed);
        let cycle_day = rng.choice([1, 1, 15, 27, 31]).unwrap();
        let calendar = Calendar {
            timezone: chrono_tz::Asia::Shanghai,
            cycle_start_day: cycle_day,
            rollover_grace: GRACE.to_std().unwrap(),
            usage_refresh: Default::default(),
        };
        let now = Time::from_timestamp(1_798_761_600 + rng.i64(0..30 * 86_400), 0).unwrap();
        let cards = (0..CARDS).map(|_| ModelCard::default()).collect();
        Self {
            books: Books::new(calendar, now, CARDS),
            model: Model { now, cycle_day, cards, packs: BTreeMap::new() },
            carrier: Default::default(),
            names_cycles: rng.bool(),
            rollover_delay: TimeDelta::hours(rng.i64(0..20)),
            outage_until: now,
            seed,
            rng,
            trouble,
        }
    }

    fn run(mut self) {
        let end = self.books.now + TimeDelta::days(100);
        while self.books.now < end {
            self.books.now += TimeDelta::minutes(self.rng.i64(1..900));
            self.model.now = self.books.now;
            self.settle();
            (0..CARDS).for_each(|index| self.use_data(index));
            if self.rng.u8(..) < 5 {
                // Long enough, now and then, to span sales and a rollover or two.
                self.outage_until = self.books.now + TimeDelta::days(self.rng.i64(1..40));
            }
            for index in 0..CARDS {
                if self.rng.u8(..) < 12 {
                    self.trade(index);
                    self.settle();
                }
                if self.books.now > self.outage_until && self.rng.u8(..) < 200 {
                    self.poll(index);
                }
            }
        }
    }

    fn use_data(&mut self, index: usize) {
        let (now, truth) = (self.books.now, &mut self.carrier[index]);
        let cycle = Some(cycle_start(self.model.cycle_day, now - self.rollover_delay));
        if std::mem::replace(&mut truth.cycle, cycle) != cycle {
            truth.total = 0;
        }
        let bytes = self.rng.i64(-2..6).max(0);
        truth.total += bytes;
        truth.usage.push((now, bytes));
    }

    fn poll(&mut self, index: usize) {
        let (now, truth) = (self.books.now, &mut self.carrier[index]);
        let cycle_start = truth.cycle.map(day_of).filter(|_| self.names_cycles);
        let as_of = self.rng.bool().then_some(now);
        let mut reading = Reading { used_bytes: truth.total, cycle_start, as_of };
        if self.trouble == Trouble::None {
            self.deliver(index, reading, now);
            return self.check_against_truth(index);
        }
        reading.used_bytes = match self.rng.u8(..30) {
            0 => 0,
            1 => truth.total / 2,
            2 => truth.total + self.rng.i64(1..150),
            _ => truth.total,
        };
        let late = (self.rng.u8(..5) == 0).then(|| truth.delayed.pop()).flatten();
        let fate = self.rng.u8(..10);
        if fate < 2 {
            truth.delayed.push((reading, now));
        }
        for (reading, at) in (fate > 0).then_some((reading, now)).into_iter().chain(late) {
            self.deliver(index, reading, at);
        }
    }

    fn deliver(&mut self, index: usize, reading: Reading, asked_at: Time) {
        let by_calendar = day_of(cycle_start(self.model.cycle_day, asked_at));
        let cycle = reading.cycle_start.unwrap_or(by_calendar);
        let highest = self.carrier[index].highest.entry(cycle).or_default();
        *highest = reading.used_bytes.max(*highest);
        self.books.read(index, reading, asked_at);
        self.model.read(index, reading, asked_at);
        self.settle();
        let meter = &self.books.cards[index].meter;
        let highest = meter.usage_cycle.map_or(0, |cycle| self.carrier[index].highest[&cycle]);
        assert!(meter.cycle_used_bytes <= highest, "seed {}", self.seed);
    }

    fn trade(&mut self, index: usize) {
        let now = self.books.now;
        let unvoided = self.model.packs.iter().filter(|(_, pack)| !pack.voided);
        let packs: Vec<_> = unvoided.map(|(id, pack)| (*id, pack.owner)).collect();
        let kinds = if self.trouble == Trouble::Everything { 14 } else { 8 };
        match (self.rng.u8(..kinds), self.rng.choice(packs)) {
            (0, _) => {
                let pooled = !self.books.cards[index].pooled;
                self.books.set_pooled(index, pooled);
                self.model.set_pooled(index, pooled);
            }
            (8, Some((id, owner))) => {
                self.books.wallet(owner).void(id, now);
                self.model.end(id, false);
            }
            (9, Some((id, owner))) => {
                self.books.wallet(owner).remove(id, now);
                self.model.end(id, true);
            }
            (10, Some((id, owner))) if self.model.runs(id) => {
                let bytes = self.rng.i64(-20..20);
                if self.books.wallet(owner).adjust(id, bytes, now).is_ok() {
                    self.model.adjust(id, bytes);
                }
            }
            (11, _) => {
                self.books.replace(index, (index + 1) % CARDS);
                self.model.replace(index, (index + 1) % CARDS);
            }
            (12, _) => {
                self.books.cards[index].meter.restart();
                self.model.move_account(index);
            }
            (13, _) => {
                self.books.cards[index].verified ^= true;
                self.model.cards[index].verified ^= true;
            }
            (kind, earlier) => self.sell(if kind == 1 { POOL } else { card(index) }, earlier),
        }
    }

    fn sell(&mut self, owner: Owner, earlier: Option<(PackageId, Owner)>) {
        let (now, rng) = (self.books.now, &mut self.rng);
        let mut terms = Terms { allowance_bytes: rng.i64(5..70), ..Terms::default() };
        if rng.u8(..4) == 0 {
            terms.period = Period::Cycle;
            terms.cycle_day = rng.choice([None, None, Some(10), Some(30)]).unwrap();
        }
        if rng.u8(..8) == 0 {
            terms.on_exhausted = OnExhausted::Alert;
        }
        match rng.u8(..4) {
            0 => terms.valid_days = Some(rng.u16(1..40)),
            1 => terms.valid_cycles = Some(rng.u16(1..3)),
            _ => {}
        }
        match rng.u8(..if self.trouble == Trouble::Everything { 8 } else { 3 }) {
            0 => terms.starts_at = Some(now + TimeDelta::hours(rng.i64(1..200))),
            3 => terms.starts_on = Some(StartsOn::Verification),
            4 => terms.starts_on = Some(StartsOn::FirstUsage),
            5 => terms.starts_after = earlier.filter(|(_, it)| *it == owner).map(|(id, _)| id),
            6 => terms.opening_used_bytes = Some(rng.i64(0..60)),
            _ => {}
        }
        if let Ok(id) = self.books.sell(owner, &terms) {
            self.model.sell(id, owner, &terms);
        }
    }

    fn settle(&mut self) {
        self.books.settle();
        self.model.settle();
        let at = format!("seed {} at {}", self.seed, self.books.now);
        for (&id, pack) in &self.model.packs {
            let package = self.books.package(id);
            assert_eq!(package.has_started(), pack.start.is_some(), "{at}: {package:?}");
            assert_eq!(package.expires_at, pack.end, "{at}: {package:?}");
            assert_eq!(package.used_bytes, self.model.used(id), "{at}: {package:?}");
        }
        for (index, expected) in self.model.cards.iter().enumerate() {
            let mut days = expected.days.clone();
            days.retain(|_, bytes| *bytes > 0);
            assert_eq!(self.books.history(index), days, "{at}");
            let ledger = self.books.ledger(index);
            assert_eq!(ledger.meter.cycle_used_bytes, expected.bytes.len() as i64, "{at}");
            assert_eq!(ledger.remaining_bytes(), self.model.remaining(index), "{at}");
            let stops = matches!(ledger.cover(), Cover::Exhausted(_) | Cover::Expired(_));
            assert_eq!(stops, self.model.should_stop(index), "{at}");
        }
    }

    /// These hold whatever the model says.
    fn check_against_truth(&self, index: usize) {
        let (now, seed) = (self.books.now, self.seed);
        if self.names_cycles || now >= cycle_start(self.model.cycle_day, now) + GRACE {
            let booked = self.books.cards[index].meter.cycle_used_bytes;
            assert_eq!(booked, self.carrier[index].total, "seed {seed}");
        }
        for (&id, pack) in &self.model.packs {
            let package = self.books.package(id);
            // A cycle package may take usage from before its start, but none of another period.
            let from = package.period_start.or(pack.start).unwrap_or(now);
            let users = (0..CARDS).filter(|&user| [POOL, card(user)].contains(&pack.owner));
            let usage = users.flat_map(|user| &self.carrier[user].usage);
            let truly: i64 = usage.filter(|(at, _)| *at >= from).map(|(_, bytes)| bytes).sum();
            assert!(package.used_bytes <= truly, "seed {seed}: {truly} bytes, {package:?}");
        }
    }
}
