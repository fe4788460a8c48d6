//! One allowance, and its course from waiting to its end.

use std::mem;

use chrono::{DateTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr};
use utoipa::ToSchema;

use super::{OnExhausted, Owner, Period, StartsOn, Terms};
use crate::{Calendar, CardId, Happening, PackageId, PoolId, Time};

const DEFAULT_THRESHOLDS: [u8; 2] = [80, 100];
const EXPIRY_NOTICE: TimeDelta = TimeDelta::days(3);

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, ToSchema)]
pub struct Package {
    pub id: PackageId,
    #[serde(skip)]
    pub card_id: Option<CardId>,
    #[serde(skip)]
    pub pool_id: Option<PoolId>,
    pub name: String,
    pub state: PackageState,
    pub allowance_bytes: i64,
    /// In the current period. Usage past the allowance goes to `overage_bytes` instead.
    pub used_bytes: i64,
    pub overage_bytes: i64,
    pub period: Period,
    pub cycle_day: Option<u8>,
    pub on_exhausted: OnExhausted,
    pub thresholds: Vec<u8>,
    /// Empty while the package waits for something.
    pub starts_at: Option<DateTime<Utc>>,
    pub starts_on: Option<StartsOn>,
    pub starts_after: Option<PackageId>,
    pub expires_at: Option<DateTime<Utc>>,
    pub valid_days: Option<u16>,
    pub valid_cycles: Option<u16>,
    pub opening_used_bytes: Option<i64>,
    /// When the current period of a `cycle` package began.
    pub period_start: Option<DateTime<Utc>>,
    pub renews_at: Option<DateTime<Utc>>,
    pub created_at: DateTime<Utc>,
    /// Set at the start. Only differences whose earlier reading is this late are charged.
    #[serde(skip)]
    pub counts_from: Option<Time>,
    /// Whether it pays for this cycle's usage from before the card had any package.
    #[serde(skip)]
    pub takes_earlier_usage: bool,
    #[serde(skip)]
    pub period_number: i64,
    /// The period before still pays for usage that is reported late.
    #[serde(skip)]
    pub previous_used_bytes: i64,
    /// The highest threshold that this period has announced.
    #[serde(skip)]
    pub announced_percent: u8,
    #[serde(skip)]
    pub expiry_announced: bool,
    /// The next instant at which time alone changes the package.
    #[serde(skip)]
    pub next_change_at: Option<Time>,
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Display,
    EnumString,
    IntoStaticStr,
    Serialize,
    Deserialize,
    ToSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum PackageState {
    /// Not started yet.
    #[default]
    Waiting,
    Active,
    Exhausted,
    Expired,
    Voided,
}

impl Package {
    /// The terms must have passed [`crate::Wallet::admits`].
    pub fn new(id: PackageId, owner: Owner, terms: &Terms, now: Time) -> Self {
        let waits = terms.starts_on.is_some() || terms.starts_after.is_some();
        let default_start = terms.expires_at.map_or(now, |expiry| expiry.min(now));
        let opening = terms.opening_used_bytes.unwrap_or(0);
        let used_bytes = opening.min(terms.allowance_bytes);
        let mut package = Self {
            id,
            name: terms.name.clone(),
            allowance_bytes: terms.allowance_bytes,
            used_bytes,
            overage_bytes: opening - used_bytes,
            period: terms.period,
            cycle_day: terms.cycle_day,
            on_exhausted: terms.on_exhausted,
            starts_at: terms.starts_at.or((!waits).then_some(default_start)),
            starts_on: terms.starts_on,
            starts_after: terms.starts_after,
            expires_at: terms.expires_at,
            valid_days: terms.valid_days,
            valid_cycles: terms.valid_cycles,
            opening_used_bytes: terms.opening_used_bytes,
            created_at: now,
            takes_earlier_usage: terms.opening_used_bytes.is_none(),
            ..Self::default()
        };
        package.set_owner(owner);
        package.set_thresholds(terms.thresholds.as_deref().unwrap_or(&DEFAULT_THRESHOLDS));
        // The system that counted the opening balance has announced its thresholds.
        package.announced_percent = package.reached_thresholds().last().unwrap_or(0);
        package
    }

    pub fn owner(&self) -> Owner {
        self.pool_id.map_or(Owner::Card(self.card_id.unwrap_or_default()), Owner::Pool)
    }

    /// What can be used right now.
    pub fn remaining_bytes(&self) -> i64 {
        let usable = self.state == PackageState::Active || self.awaits_first_usage();
        if usable { (self.allowance_bytes - self.used_bytes).max(0) } else { 0 }
    }

    pub fn has_started(&self) -> bool {
        self.counts_from.is_some()
    }

    pub fn has_ended(&self) -> bool {
        matches!(self.state, PackageState::Expired | PackageState::Voided)
    }

    pub(super) fn is_waiting(&self) -> bool {
        self.state == PackageState::Waiting && !self.has_started()
    }

    /// Such a package counts as allowance in force, since a stopped card could never start it.
    pub(super) fn awaits_first_usage(&self) -> bool {
        self.is_waiting() && self.starts_on == Some(StartsOn::FirstUsage)
    }

    pub(super) fn set_owner(&mut self, owner: Owner) {
        (self.card_id, self.pool_id) = match owner {
            Owner::Card(card) => (Some(card), None),
            Owner::Pool(pool) => (None, Some(pool)),
        };
    }

    pub(super) fn set_thresholds(&mut self, thresholds: &[u8]) {
        self.thresholds = thresholds.to_vec();
        self.thresholds.sort_unstable();
        self.thresholds.dedup();
    }

    pub(super) fn start(&mut self, at: Time, counts_from: Time, now: Time, owners: &Calendar) {
        let calendar = self.calendar(owners);
        let by_days = self.valid_days.map(|days| at + TimeDelta::days(days.into()));
        let by_cycles = self.valid_cycles.map(|cycles| {
            calendar.start_of(calendar.cycle_after(calendar.cycle_at(at), cycles.into()))
        });
        let opened_at = self.opening_used_bytes.map(|_| self.created_at);
        self.starts_at = Some(at);
        self.expires_at = self.expires_at.or(by_days).or(by_cycles);
        self.counts_from = Some(counts_from).max(opened_at);
        self.enter_period(now, owners);
    }

    /// Takes the period that `now` lies in as the current one, with the balance as it is.
    pub(super) fn enter_period(&mut self, now: Time, owners: &Calendar) {
        if self.period == Period::Cycle && self.has_started() {
            let calendar = self.calendar(owners);
            let cycle = calendar.cycle_at(self.last_moment_by(now));
            self.period_start = Some(calendar.start_of(cycle));
            self.renews_at = Some(calendar.start_of(calendar.cycle_after(cycle, 1)));
        }
    }

    /// Brings the state in line with the time and the balance, and reports what that changed.
    pub(super) fn refresh(&mut self, now: Time, owners: &Calendar, log: &mut Vec<Happening>) {
        let package = self.id;
        if self.state == PackageState::Waiting && self.has_started() {
            self.state = PackageState::Active;
            if self.starts_at > Some(self.created_at) {
                log.push(Happening::PackageStarted { package });
            }
        }
        if self.renews_at.is_some_and(|renewal| renewal <= self.last_moment_by(now)) {
            let (used_bytes, overage_bytes) = (self.used_bytes, self.overage_bytes);
            log.push(Happening::PackageRenewed { package, used_bytes, overage_bytes });
            self.renew(now, owners);
        }
        let (used_bytes, allowance_bytes) = (self.used_bytes, self.allowance_bytes);
        let announced = self.announced_percent;
        let mut highest = announced;
        for percent in self.reached_thresholds().filter(|&percent| percent > announced) {
            log.push(Happening::ThresholdCrossed { package, percent, used_bytes, allowance_bytes });
            highest = percent;
        }
        self.announced_percent = highest;

        let state = self.state_at(now);
        if mem::replace(&mut self.state, state) != state {
            log.extend(match state {
                PackageState::Exhausted => Some(Happening::Exhausted { package, allowance_bytes }),
                PackageState::Expired => Some(Happening::PackageExpired { package }),
                _ => None,
            });
        }
        if let (Some(notice), Some(expires_at)) = (self.notice_at(), self.expires_at)
            && notice <= now
        {
            self.expiry_announced = true;
            log.push(Happening::PackageExpiring { package, expires_at });
        }
        let start = self.starts_at.filter(|_| !self.has_started());
        let changes = [start, self.renews_at, self.notice_at(), self.expires_at];
        self.next_change_at = changes.into_iter().flatten().min().filter(|_| !self.has_ended());
    }

    /// The number of the period that pays for usage after `since`, and when that period ends.
    pub(super) fn period_at(&self, since: Time) -> (i64, Time) {
        match self.period_start {
            Some(start) if since < start => (self.period_number - 1, start),
            _ => (self.period_number, self.period_end()),
        }
    }

    pub(crate) fn period_end(&self) -> Time {
        [self.renews_at, self.expires_at].into_iter().flatten().min().unwrap_or(Time::MAX_UTC)
    }

    pub(super) fn room_in(&self, period: i64) -> i64 {
        let current = period == self.period_number;
        self.allowance_bytes - if current { self.used_bytes } else { self.previous_used_bytes }
    }

    /// Negative bytes are a refund. Periods before the previous one are closed.
    pub(super) fn add_usage(&mut self, period: i64, bytes: i64) {
        let used = match self.period_number - period {
            0 => &mut self.used_bytes,
            1 => &mut self.previous_used_bytes,
            _ => return,
        };
        *used = (*used + bytes).max(0);
    }

    pub(super) fn add_overage(&mut self, period: i64, bytes: i64) {
        if period == self.period_number {
            self.overage_bytes = self.overage_bytes.saturating_add(bytes).max(0);
        }
    }

    fn renew(&mut self, now: Time, owners: &Calendar) {
        let old_end = self.renews_at;
        self.enter_period(now, owners);
        let calendar = self.calendar(owners);
        let cycle = calendar.cycle_at(self.last_moment_by(now));
        let skipped = old_end <= Some(calendar.start_of(calendar.cycle_before(cycle)));
        // After a change of the account's cycle day, two periods must not overlap.
        self.period_start = self.period_start.max(old_end);
        self.period_number += 1 + i64::from(skipped);
        self.previous_used_bytes = if skipped { 0 } else { self.used_bytes };
        (self.used_bytes, self.overage_bytes, self.announced_percent) = (0, 0, 0);
    }

    fn state_at(&self, now: Time) -> PackageState {
        match self.state {
            PackageState::Voided => PackageState::Voided,
            _ if self.expires_at.is_some_and(|expiry| expiry <= now) => PackageState::Expired,
            _ if !self.has_started() => PackageState::Waiting,
            _ if self.used_bytes >= self.allowance_bytes => PackageState::Exhausted,
            _ => PackageState::Active,
        }
    }

    /// A package that is sold with less time than the notice takes needs no reminder.
    fn notice_at(&self) -> Option<Time> {
        let spent = self.period == Period::Once && self.state == PackageState::Exhausted;
        let due = self.has_started() && !self.has_ended() && !spent && !self.expiry_announced;
        let notice = self.expires_at.filter(|_| due)? - EXPIRY_NOTICE;
        (Some(notice) > self.starts_at).then_some(notice)
    }

    fn reached_thresholds(&self) -> impl Iterator<Item = u8> {
        let percent_used = i128::from(self.used_bytes) * 100 / i128::from(self.allowance_bytes);
        self.thresholds.iter().copied().filter(move |&percent| i128::from(percent) <= percent_used)
    }

    fn last_moment_by(&self, now: Time) -> Time {
        self.expires_at.map_or(now, |expiry| now.min(expiry - TimeDelta::microseconds(1)))
    }

    fn calendar(&self, owners: &Calendar) -> Calendar {
        Calendar { cycle_start_day: self.cycle_day.unwrap_or(owners.cycle_start_day), ..*owners }
    }
}
