//! Keeps a mistake, such as a wrong import, from stopping a whole fleet.

use serde::{Deserialize, Serialize};

use crate::Time;

/// The automatic stops of one account, for one reason, in the last hour.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Brake {
    /// Unix minutes, oldest first, each with the stops that it let through.
    minutes: Vec<(i64, u32)>,
}

impl Brake {
    pub const LEAST_BUDGET: u32 = 100;
    pub const LARGEST_BUDGET: u32 = 5000;
    /// The budget is one card in this many.
    pub const CARDS_PER_STOP: u32 = 20;

    pub fn default_budget(cards: u32) -> u32 {
        (cards / Self::CARDS_PER_STOP).clamp(Self::LEAST_BUDGET, Self::LARGEST_BUDGET)
    }

    pub fn stops_in_last_hour(&self, now: Time) -> u32 {
        self.minutes.iter().filter(|(minute, _)| counts(*minute, now)).map(|(_, stops)| stops).sum()
    }

    /// Counts and answers with as many of the `wanted` stops as the budget still allows.
    pub fn admit(&mut self, wanted: u32, budget: u32, now: Time) -> u32 {
        let admitted = wanted.min(budget.saturating_sub(self.stops_in_last_hour(now)));
        self.minutes.retain(|(minute, _)| counts(*minute, now));
        match self.minutes.last_mut() {
            Some((minute, stops)) if *minute >= minute_of(now) => *stops += admitted,
            _ => self.minutes.push((minute_of(now), admitted)),
        }
        admitted
    }
}

/// A minute counts until all of it is an hour old, so that no hour exceeds the budget.
fn counts(minute: i64, now: Time) -> bool {
    minute_of(now) - minute <= 60
}

fn minute_of(time: Time) -> i64 {
    time.timestamp().div_euclid(60)
}

#[cfg(test)]
mod tests {
    use chrono::TimeDelta;

    use super::*;

    #[test]
    fn the_budget_is_five_percent_within_bounds() {
        assert_eq!([0, 10_000, 10_000_000].map(Brake::default_budget), [100, 500, 5000]);
    }

    #[test]
    fn no_hour_admits_more_than_the_budget() {
        let at = |minutes| Time::UNIX_EPOCH + TimeDelta::minutes(minutes);
        let mut brake = Brake::default();
        assert_eq!(brake.admit(70, 100, at(0)), 70);
        assert_eq!(brake.admit(70, 100, at(59)), 30);
        assert_eq!(brake.admit(1, 100, at(60)), 0);
        assert_eq!(brake.admit(100, 100, at(61)), 70);
    }
}
