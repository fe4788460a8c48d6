//! How fast a card or a pool uses data, and so how soon to read it again.
//!
//! These are forecasts. They move readings, and never decide a stop.

use std::time::Duration;

use chrono::{SubsecRound, TimeDelta};

use crate::{Package, PollingRule, Time, Wallet};

/// The times, in seconds, over which usage fades from the two rates.
const RECENT: f64 = 1800.0;
const AVERAGE: f64 = 2.0 * 86_400.0;
/// The next reading comes after this share of the time that is left, in case the rate rises.
const CAUTION: f64 = 0.3;
/// A reading that is aimed at the end comes a little after it, so as to find it.
const OVERSHOOT: f64 = 1.15;
/// How long, in seconds, a burst is expected to last.
const BURST: f64 = 6.0 * 3600.0;

/// Rates in bytes a second. A pool's are fed with the readings of all its members.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Pace {
    /// The span that the readings cover.
    pub pace_since: Option<Time>,
    pub pace_as_of: Option<Time>,
    /// It rises at once and fades slowly.
    pub recent_rate: f64,
    /// Too low while the span is short, which [`Self::average`] makes up for.
    pub fading_rate: f64,
}

impl Pace {
    /// Takes in bytes that one card used between two readings.
    pub fn observe(&mut self, bytes: i64, from: Time, to: Time) {
        let span = (to - from).as_seconds_f64();
        if span <= 0.0 || (bytes <= 0 && self.pace_as_of.is_none()) {
            return;
        }
        let rate = bytes.max(0) as f64 / span;
        let passed = self.pace_as_of.map_or(0.0, |as_of| (to - as_of).as_seconds_f64().max(0.0));
        let blend = |old: f64, memory: f64| {
            let new = old * (-passed / memory).exp() + rate * weight(span, memory);
            // PostgreSQL and SQLite disagree about numbers that are too small to matter.
            if new < 1e-9 { 0.0 } else { new }
        };
        self.recent_rate = blend(self.recent_rate, RECENT).max(rate);
        self.fading_rate = blend(self.fading_rate, AVERAGE);
        self.pace_since = Some(self.pace_since.map_or(from, |since| since.min(from)));
        self.pace_as_of = self.pace_as_of.max(Some(to));
    }

    /// The seconds that the card's next reading can wait. `None` if there is no hurry.
    ///
    /// A member that uses nothing cannot exhaust its pool, so it is never hurried.
    pub fn safe_wait(&self, pool: Option<&Self>, remaining: i64, refresh: Duration) -> Option<u32> {
        if remaining <= 0 || self.highest() == 0.0 {
            return None;
        }
        let left = remaining as f64 / self.highest().max(pool.map_or(0.0, Self::highest));
        let refresh = refresh.as_secs_f64();
        // With no room for two more readings before the end, the next one is aimed at it.
        let wait = if left < 2.0 * refresh { left * OVERSHOOT } else { left * CAUTION };
        let wait = wait.max(refresh).ceil();
        (wait < f64::from(PollingRule::LONGEST_INTERVAL)).then_some(wait as u32)
    }

    /// When this many more bytes will have been used. `None` if that is over a year away.
    pub fn reaches(&self, bytes: i64) -> Option<Time> {
        let (as_of, bytes) = (self.pace_as_of?, Some(bytes as f64).filter(|it| *it > 0.0)?);
        let in_a_burst = Some(bytes / self.highest()).filter(|seconds| *seconds < BURST);
        let seconds = in_a_burst.unwrap_or(bytes / self.average());
        (seconds < f64::from(PollingRule::LONGEST_INTERVAL))
            .then(|| (as_of + TimeDelta::seconds(seconds as i64)).trunc_subsecs(0))
    }

    fn highest(&self) -> f64 {
        self.recent_rate.max(self.average())
    }

    fn average(&self) -> f64 {
        let span = self.pace_since.zip(self.pace_as_of).map(|(since, as_of)| as_of - since);
        span.map_or(0.0, |span| self.fading_rate / weight(span.as_seconds_f64(), AVERAGE))
    }
}

impl Wallet {
    /// When the last of its allowance is expected to be used up.
    pub fn runs_out_at(&self, pace: &Pace) -> Option<Time> {
        let usable = self.packages.iter().filter(|package| package.remaining_bytes() > 0);
        let last = usable.max_by_key(|package| (package.period_end(), package.id))?;
        last.runs_out_at(&self.packages, pace)
    }
}

impl Package {
    /// When it is expected to be used up at its owner's pace, unless it renews or expires before.
    /// `among` holds all packages of that owner.
    pub fn runs_out_at(&self, among: &[Self], pace: &Pace) -> Option<Time> {
        if self.remaining_bytes() == 0 {
            return None;
        }
        // Usage drains the package that ends first.
        let turn = |package: &Package| (package.period_end(), package.id);
        let first = among.iter().filter(|it| turn(it) <= turn(self));
        let at = pace.reaches(first.map(Self::remaining_bytes).fold(0, i64::saturating_add))?;
        (at < self.period_end()).then_some(at)
    }
}

/// The share of a fading average that its latest `span` makes up.
fn weight(span: f64, memory: f64) -> f64 {
    -(-span / memory).exp_m1()
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIVE: Duration = Duration::ZERO;

    fn at(seconds: i64) -> Time {
        Time::from_timestamp(seconds, 0).unwrap()
    }

    /// Hourly readings, at these rates.
    fn pace(rates: impl IntoIterator<Item = i64>) -> Pace {
        let mut pace = Pace::default();
        for (hour, rate) in (0..).zip(rates) {
            pace.observe(rate * 3600, at(hour * 3600), at((hour + 1) * 3600));
        }
        pace
    }

    #[test]
    fn a_steady_card_is_read_well_before_it_runs_out() {
        let steady = pace([100; 24]);
        assert!((300..=301).contains(&steady.safe_wait(None, 100_000, LIVE).unwrap()));
        let end = steady.reaches(100 * 86_400).unwrap();
        assert!((end - at(2 * 86_400)).abs() <= TimeDelta::seconds(1));
    }

    #[test]
    fn a_burst_counts_at_once_and_a_lull_does_not() {
        let burst = pace([100; 24].into_iter().chain([10_000]));
        assert_eq!(burst.safe_wait(None, 1_000_000, LIVE), Some(30));
        let lull = pace([100; 24].into_iter().chain([0; 3]));
        assert!(lull.safe_wait(None, 100_000, LIVE).unwrap() < 400);
    }

    #[test]
    fn no_reading_comes_sooner_than_the_carrier_has_a_new_figure() {
        let refresh = Duration::from_mins(15);
        for remaining in [1, 1000, 100_000, 200_000, 1_000_000] {
            assert!(pace([100; 24]).safe_wait(None, remaining, refresh).unwrap() >= 900);
        }
    }

    #[test]
    fn an_idle_or_exhausted_card_is_not_hurried() {
        assert_eq!(pace([0; 24]).safe_wait(Some(&pace([100])), 1, LIVE), None);
        assert_eq!(pace([100; 24]).safe_wait(None, 0, LIVE), None);
        assert_eq!(pace([0; 24]).reaches(1), None);
    }

    #[test]
    fn a_pool_goes_at_the_sum_of_its_members_rates() {
        let mut pool = Pace::default();
        for from in (0..48 * 3600).step_by(360) {
            pool.observe(100 * 3600, at(from), at(from + 3600));
        }
        let wait = pace([100; 48]).safe_wait(Some(&pool), 1_000_000, LIVE).unwrap();
        assert!((285..=315).contains(&wait), "ten members make 1000 bytes a second: {wait}");
    }
}
