//! The packages of one card or one pool, and what can be done to them.

use std::mem;

use super::{
    InvalidPackage, Owner, Package, PackageEdit, PackageState, Period, StartsOn, Terms,
    terms::{check_basics, check_span, check_used_bytes, require},
};
use crate::{Calendar, Happening, PackageId, Time};

/// Every reading weighs all packages of its card, so their number is bounded.
const MOST_PACKAGES: usize = 5000;

#[derive(Clone, Debug)]
pub struct Wallet {
    /// In the order of their ids, so a package comes after the one that it waits for.
    pub packages: Vec<Package>,
    /// The owner's calendar, by which `cycle` packages renew.
    pub calendar: Calendar,
    /// What has happened to the packages since they were loaded.
    pub log: Vec<Happening>,
}

impl Wallet {
    pub fn new(packages: Vec<Package>, calendar: Calendar) -> Self {
        Self { packages, calendar, log: Vec::new() }
    }

    pub fn get(&self, id: PackageId) -> Option<&Package> {
        self.packages.iter().find(|package| package.id == id)
    }

    /// Applies every start, renewal and expiry that is due.
    pub fn advance(&mut self, now: Time) {
        for index in 0..self.packages.len() {
            if let Some((at, counts_from)) = self.due_start(&self.packages[index], now) {
                self.packages[index].start(at, counts_from, now, &self.calendar);
            }
            self.packages[index].refresh(now, &self.calendar, &mut self.log);
        }
    }

    /// Whether a package with these terms may be added.
    pub fn admits(&self, terms: &Terms, now: Time) -> Result<(), InvalidPackage> {
        terms.check(now)?;
        require(self.packages.len() < MOST_PACKAGES, "a card or pool has at most 5000 packages")?;
        if let Some(earlier) = terms.starts_after {
            let earlier = self
                .get(earlier)
                .ok_or(InvalidPackage("starts_after must be a package of the same card or pool"))?;
            let endless = earlier.period == Period::Cycle
                && earlier.expires_at.is_none()
                && earlier.valid_days.or(earlier.valid_cycles).is_none();
            require(!endless, "starts_after names a cycle package that never ends")?;
        }
        Ok(())
    }

    pub fn add(&mut self, package: Package, now: Time) {
        self.log.push(Happening::PackageCreated {
            package: package.id,
            name: package.name.clone(),
            allowance_bytes: package.allowance_bytes,
            opening_used_bytes: package.opening_used_bytes,
        });
        let place = self.packages.partition_point(|other| other.id < package.id);
        self.packages.insert(place, package);
        self.advance(now);
    }

    pub fn edit(
        &mut self,
        id: PackageId,
        edit: &PackageEdit,
        now: Time,
    ) -> Result<(), InvalidPackage> {
        let stored = self.changeable(id, now)?;
        let mut package = stored.clone();
        if edit.starts_at.is_some() && edit.starts_at != package.starts_at {
            require(!package.has_started(), "the package has started, so starts_at is fixed")?;
            (package.starts_at, package.starts_on, package.starts_after) =
                (edit.starts_at, None, None);
        }
        if let Some(expiry) = edit.expires_at.filter(|&expiry| expiry != package.expires_at) {
            (package.expires_at, package.valid_days, package.valid_cycles) = (expiry, None, None);
            package.expiry_announced = false;
        }
        if edit.starts_at.is_some() || edit.expires_at.is_some() {
            check_span(package.starts_at, package.expires_at)?;
        }
        package.name = edit.name.clone().unwrap_or(package.name);
        package.allowance_bytes = edit.allowance_bytes.unwrap_or(package.allowance_bytes);
        package.on_exhausted = edit.on_exhausted.unwrap_or(package.on_exhausted);
        if let Some(thresholds) = &edit.thresholds {
            package.set_thresholds(thresholds);
        }
        check_basics(&package.name, package.allowance_bytes, &package.thresholds)?;
        if package != *stored {
            if !package.has_started() {
                package.state = PackageState::Waiting;
            }
            *stored = package;
            self.log.push(Happening::PackageChanged { package: id, changes: edit.clone() });
            self.advance(now);
        }
        Ok(())
    }

    /// Corrects the current period's balance by a difference, so that no reading is overwritten.
    pub fn adjust(&mut self, id: PackageId, bytes: i64, now: Time) -> Result<(), InvalidPackage> {
        let package = self.changeable(id, now)?;
        let used_bytes = package.used_bytes.saturating_add(bytes);
        check_used_bytes(used_bytes)?;
        require(
            bytes < 0 || used_bytes <= package.allowance_bytes,
            "that is more than the package has left",
        )?;
        package.used_bytes = used_bytes;
        self.log.push(Happening::BalanceAdjusted { package: id, bytes, used_bytes });
        self.advance(now);
        Ok(())
    }

    /// Ends a package now, as if it had expired. Voiding it again changes nothing.
    pub fn void(&mut self, id: PackageId, now: Time) {
        let Ok(package) = self.changeable(id, now) else { return };
        package.state = PackageState::Voided;
        package.expires_at = Some(package.expires_at.map_or(now, |expiry| expiry.min(now)));
        self.log.push(Happening::PackageVoided { package: id });
        self.hand_down_start(id, now);
        self.advance(now);
    }

    /// Takes a package out as if it had never been. Ledgers then charge its usage anew.
    pub fn remove(&mut self, id: PackageId, now: Time) {
        self.advance(now);
        self.hand_down_start(id, now);
        if let Some(package) = self.packages.extract_if(.., |package| package.id == id).next() {
            self.log.push(Happening::PackageDeleted { package: id, name: package.name });
        }
        self.advance(now);
    }

    /// Follows another account's cycle from now on, keeping the balances.
    pub fn change_calendar(&mut self, calendar: Calendar, now: Time) {
        self.advance(now);
        self.calendar = calendar;
        for package in self.packages.iter_mut().filter(|package| !package.has_ended()) {
            package.enter_period(now, &calendar);
        }
        self.advance(now);
    }

    /// Takes over the packages of a replaced card. They pay for nothing that this one used so far.
    pub(super) fn take_over(&mut self, other: &mut Wallet, owner: Owner, now: Time) {
        other.change_calendar(self.calendar, now);
        for mut package in mem::take(&mut other.packages) {
            package.set_owner(owner);
            package.counts_from = package.counts_from.map(|_| now);
            package.takes_earlier_usage = false;
            self.packages.push(package);
        }
        self.packages.sort_by_key(|package| package.id);
    }

    pub(super) fn start_on_verification(&mut self, now: Time) {
        for package in &mut self.packages {
            if package.is_waiting() && package.starts_on == Some(StartsOn::Verification) {
                package.start(now, now, now, &self.calendar);
                package.refresh(now, &self.calendar, &mut self.log);
            }
        }
    }

    /// The usage that starts a package is also the first that it pays for.
    pub(super) fn start_on_usage(&mut self, since: Time, now: Time) {
        for package in &mut self.packages {
            if package.awaits_first_usage() && package.created_at <= since {
                package.start(now, since, now, &self.calendar);
            }
        }
    }

    /// When a waiting package starts, and from when it counts, if that time has come.
    fn due_start(&self, package: &Package, now: Time) -> Option<(Time, Time)> {
        if !package.is_waiting() {
            return None;
        }
        let start = match package.starts_after.and_then(|id| self.get(id)) {
            None => package.starts_at.map(|at| (at, at)),
            Some(earlier) if earlier.has_ended() => {
                earlier.expires_at.map(|end| end.max(package.created_at)).map(|at| (at, at))
            }
            // It was already bought, so it pays for the rest of what exhausted the earlier one.
            Some(earlier) => (earlier.period == Period::Once
                && earlier.state == PackageState::Exhausted)
                .then_some((now, package.created_at)),
        };
        start.filter(|&(at, _)| at <= now && package.expires_at.is_none_or(|end| at <= end))
    }

    /// Packages that wait for one that is taken away now wait for whatever that one waited for.
    fn hand_down_start(&mut self, id: PackageId, now: Time) {
        let Some(gone) = self.get(id) else { return };
        let start = match gone.has_started() {
            true => (Some(now), None, None),
            false => (gone.starts_at, gone.starts_on, gone.starts_after),
        };
        for package in &mut self.packages {
            if package.is_waiting() && package.starts_after == Some(id) {
                (package.starts_at, package.starts_on, package.starts_after) = start;
            }
        }
    }

    fn changeable(&mut self, id: PackageId, now: Time) -> Result<&mut Package, InvalidPackage> {
        self.advance(now);
        let package = self.packages.iter_mut().find(|package| package.id == id);
        package
            .filter(|package| package.state != PackageState::Voided)
            .ok_or(InvalidPackage("a voided package cannot be changed"))
    }
}
