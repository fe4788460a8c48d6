//! Charges one card's usage to its own packages and its pool's.

use super::{
    HistoryChange, Meter, OnExhausted, Owner, Package, PackageState, Period, Wallet,
    charges::{Charge, Payer},
    meter::Movement,
};
use crate::{CardId, Happening, PackageId, Reading, Time};

pub struct Ledger<'a> {
    pub meter: &'a mut Meter,
    /// Its calendar is that of the card's account.
    pub own: &'a mut Wallet,
    pub pool: Option<&'a mut Wallet>,
    pub now: Time,
}

/// Where a card stands with its packages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cover {
    /// No package has ever started.
    Never,
    /// There is allowance left, or the packages only ask for an alert.
    Covered,
    Exhausted(PackageId),
    Expired(PackageId),
}

/// What a reading did, beyond the meter and the packages.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Booking {
    /// Negative if usage was taken back.
    pub bytes: i64,
    pub history: Option<HistoryChange>,
}

impl Ledger<'_> {
    /// `asked_at` is when the call to the carrier began.
    pub fn read(&mut self, reading: Reading, asked_at: Time) -> Booking {
        self.settle();
        let booking = match self.meter.read(reading, asked_at, self.now, &self.own.calendar) {
            None | Some(Movement::Grew { bytes: 0, .. }) => return Booking::default(),
            Some(Movement::Grew { bytes, since, day }) => {
                self.start_on_usage(since);
                self.charge(bytes, since);
                Booking { bytes, history: self.meter.add_to_day(day, bytes) }
            }
            Some(Movement::Dropped { bytes }) => {
                let booked = self.take_back(bytes);
                let cycle_used_bytes = self.meter.cycle_used_bytes;
                self.own.log.push(Happening::UsageTakenBack { bytes, cycle_used_bytes });
                Booking { bytes: -bytes, history: self.meter.take_from_days(booked) }
            }
        };
        self.settle();
        booking
    }

    /// Brings the packages up to now, and finds a payer for usage that lacks one.
    pub fn settle(&mut self) {
        self.advance();
        self.charge_for_deleted_packages();
        self.charge_earlier_usage();
    }

    /// Starts the packages that wait for the holder's verification.
    pub fn card_is_verified(&mut self) {
        let now = self.now;
        self.wallets().for_each(|wallet| wallet.start_on_verification(now));
    }

    pub fn remaining_bytes(&self) -> i64 {
        self.packages().map(Package::remaining_bytes).fold(0, i64::saturating_add)
    }

    pub fn cover(&self) -> Cover {
        if self.remaining_bytes() > 0 {
            return Cover::Covered;
        }
        let started = || self.packages().filter(|package| package.has_started());
        let with = |action| started().filter(move |package| package.on_exhausted == action);
        // Whoever moves a card from a package that stops to one that alerts wants no more stops.
        let superseded = |package: &Package| {
            package.has_ended()
                && with(OnExhausted::Alert).any(|alert| alert.starts_at > package.starts_at)
        };
        let last_to_end = with(OnExhausted::Stop)
            .filter(|package| !superseded(package))
            .max_by_key(|package| (!package.has_ended(), package.expires_at, package.id));
        match last_to_end {
            Some(package) if package.has_ended() => Cover::Expired(package.id),
            Some(package) => Cover::Exhausted(package.id),
            None if started().next().is_some() => Cover::Covered,
            None => Cover::Never,
        }
    }

    /// When to read the card so as to tell usage before the latest start or end from usage after.
    pub fn reading_due(&self) -> Option<Time> {
        let calendar = &self.own.calendar;
        let rollover = calendar.start_of(calendar.cycle_at(self.now));
        let edges = self.packages().flat_map(|package| {
            [
                package.counts_from,
                package.awaits_first_usage().then_some(package.created_at),
                package.expires_at.filter(|_| package.has_started() && package.has_ended()),
                package.period_start.filter(|&start| start != rollover),
            ]
        });
        let latest = edges.chain([self.meter.meter_memory.joined_pool_at]).max()?;
        latest.filter(|_| latest > self.meter.usage_as_of).map(|edge| edge + calendar.usage_refresh)
    }

    /// Call it before the card leaves its pool or joins one. The old pool keeps what it has paid.
    pub fn change_pool(&mut self, joins: bool) {
        self.settle();
        let memory = &mut self.meter.meter_memory;
        let own = &*self.own;
        memory.charges.make_final(|payer| payer.package().is_some_and(|id| own.get(id).is_none()));
        memory.joined_pool_at = joins.then_some(self.now);
    }

    /// Gives this card's packages to its replacement, which pays for nothing that it used so far.
    pub fn hand_over(&mut self, card: CardId, meter: &mut Meter, wallet: &mut Wallet) {
        self.settle();
        self.meter.meter_memory.charges.make_final(|payer| payer.package().is_some());
        meter.meter_memory.charges.make_final(|payer| payer == Payer::Unpackaged);
        wallet.take_over(self.own, Owner::Card(card), self.now);
    }

    fn start_on_usage(&mut self, since: Option<Time>) {
        let Some(since) = since else { return };
        let member = self.was_member(since);
        self.own.start_on_usage(since, self.now);
        if let Some(pool) = self.pool.as_mut().filter(|_| member) {
            pool.start_on_usage(since, self.now);
        }
    }

    /// Drains the packages that ran at `since`, the one that ends first before the others.
    fn charge(&mut self, bytes: i64, since: Option<Time>) {
        let Some(time) = since else {
            return self.record(Payer::Unpackaged, bytes, since);
        };
        let member = self.was_member(time);
        let had = move |package: &Package| {
            package.counts_from.is_some_and(|start| start <= time)
                && (member || package.pool_id.is_none())
        };
        let running =
            |package: &Package| had(package) && package.expires_at.is_none_or(|end| time < end);
        let left = self.drain(bytes, since, time, running);
        if left > 0 {
            let last = self.packages().filter(|package| had(package));
            let last = last.max_by_key(|package| (package.period_at(time).1, package.id));
            let payer = last.map(|package| Payer::Overage(package.id, package.period_at(time).0));
            self.record(payer.unwrap_or(Payer::Unpackaged), left, since);
        }
    }

    /// Charges the periods that ran at `time`, and answers with what none of them had room for.
    fn drain(
        &mut self,
        mut bytes: i64,
        since: Option<Time>,
        time: Time,
        pays: impl Fn(&Package) -> bool,
    ) -> i64 {
        while bytes > 0 {
            let candidates =
                self.packages().filter(|package| pays(package)).filter_map(|package| {
                    let (period, end) = package.period_at(time);
                    let room = package.room_in(period);
                    (room > 0).then_some((end, package.pool_id, package.id, period, room))
                });
            let Some((_, _, id, period, room)) = candidates.min() else { break };
            self.record(Payer::Package(id, period), bytes.min(room), since);
            bytes -= bytes.min(room);
            // Exhausting a package may start the one that waits for it.
            self.advance();
        }
        bytes
    }

    fn record(&mut self, payer: Payer, bytes: i64, since: Option<Time>) {
        self.post(payer, bytes);
        self.meter.meter_memory.charges.push(Charge { payer, bytes, since });
    }

    fn post(&mut self, payer: Payer, bytes: i64) {
        let mut packages = self.wallets().flat_map(|wallet| &mut wallet.packages);
        match (payer, packages.find(|package| Some(package.id) == payer.package())) {
            (Payer::Package(_, period), Some(package)) => package.add_usage(period, bytes),
            (Payer::Overage(_, period), Some(package)) => package.add_overage(period, bytes),
            _ => {}
        }
    }

    /// Refunds the latest charges, and answers with how much of them is in the days' history.
    fn take_back(&mut self, mut bytes: i64) -> i64 {
        let mut booked = 0;
        while bytes > 0
            && let Some(charge) = self.meter.meter_memory.charges.pop(bytes)
        {
            self.post(charge.payer, -charge.bytes);
            bytes -= charge.bytes;
            booked += if charge.payer == Payer::Baseline { 0 } else { charge.bytes };
        }
        booked
    }

    fn charge_for_deleted_packages(&mut self) {
        let deleted = |ledger: &Self, payer: Payer| {
            payer.package().is_some_and(|id| ledger.packages().all(|package| package.id != id))
        };
        if self.meter.meter_memory.charges.payers().any(|payer| deleted(self, payer)) {
            for charge in self.meter.meter_memory.charges.take() {
                match deleted(self, charge.payer) {
                    true => self.charge(charge.bytes, charge.since),
                    false => self.meter.meter_memory.charges.push(charge),
                }
            }
        }
    }

    /// A `cycle` package takes this cycle's usage from before the card had any package.
    fn charge_earlier_usage(&mut self) {
        let running = |package: &Package| {
            package.period == Period::Cycle
                && matches!(package.state, PackageState::Active | PackageState::Exhausted)
        };
        let Some(cycle) = self.meter.usage_cycle else { return };
        if self.meter.meter_memory.charges.unpackaged() == 0 || !self.packages().any(running) {
            return;
        }
        let calendar = self.own.calendar;
        let current = calendar.cycle_at(self.now);
        let (rollover, counted_from) = (calendar.start_of(current), calendar.start_of(cycle));
        let as_of = self.meter.usage_as_of;
        // A period of its own that began after the carrier's count may hold none of that usage.
        let spans_count = |start: Time| {
            Some(start) <= as_of
                && (start <= counted_from
                    || (start == rollover && cycle > calendar.cycle_before(current)))
        };
        let takes = |package: &Package| {
            running(package)
                && package.takes_earlier_usage
                && package.period_start.is_some_and(spans_count)
        };
        // An opening balance already holds that usage.
        if self.packages().any(|package| running(package) && !package.takes_earlier_usage) {
            return self.meter.meter_memory.charges.make_final(|payer| payer == Payer::Unpackaged);
        }
        let Some(last) = self.packages().filter(|package| takes(package)).last() else { return };
        let overage = Payer::Overage(last.id, last.period_number);
        for charge in self.meter.meter_memory.charges.take() {
            if charge.payer == Payer::Unpackaged {
                let left = self.drain(charge.bytes, charge.since, self.now, takes);
                self.record(overage, left, charge.since);
            } else {
                self.meter.meter_memory.charges.push(charge);
            }
        }
    }

    fn advance(&mut self) {
        let now = self.now;
        self.wallets().for_each(|wallet| wallet.advance(now));
    }

    fn was_member(&self, time: Time) -> bool {
        self.meter.meter_memory.joined_pool_at <= Some(time)
    }

    fn packages(&self) -> impl Iterator<Item = &Package> {
        self.own.packages.iter().chain(self.pool.iter().flat_map(|pool| &pool.packages))
    }

    fn wallets(&mut self) -> impl Iterator<Item = &mut Wallet> {
        [Some(&mut *self.own), self.pool.as_deref_mut()].into_iter().flatten()
    }
}
