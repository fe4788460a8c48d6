//! Days and billing cycles in an account's time zone. A cycle is named by its first day.

use chrono::{Datelike, Months, NaiveDate, NaiveTime, TimeDelta, TimeZone};

use crate::{Calendar, Time};

impl Calendar {
    pub fn day_of(&self, time: Time) -> NaiveDate {
        time.with_timezone(&self.timezone).date_naive()
    }

    /// Where daylight saving skips midnight, a day starts with its first hour that exists.
    pub fn start_of(&self, day: NaiveDate) -> Time {
        let midnight = day.and_time(NaiveTime::MIN);
        (0..=24)
            .map(|hour| midnight + TimeDelta::hours(hour))
            .find_map(|local| self.timezone.from_local_datetime(&local).earliest())
            .map_or(midnight.and_utc(), |start| start.to_utc())
    }

    /// The cycle that `time` lies in.
    pub fn cycle_at(&self, time: Time) -> NaiveDate {
        let day = self.day_of(time);
        let cycle = self.cycle_in_month_of(day);
        if cycle <= day { cycle } else { self.cycle_before(cycle) }
    }

    /// The cycle that starts `months` after the month of `cycle`.
    pub fn cycle_after(&self, cycle: NaiveDate, months: u32) -> NaiveDate {
        self.cycle_in_month_of(cycle + Months::new(months))
    }

    pub fn cycle_before(&self, cycle: NaiveDate) -> NaiveDate {
        self.cycle_in_month_of(cycle - Months::new(1))
    }

    /// When a cycle should end. The carrier may have named one that starts on another day.
    pub(super) fn end_of(&self, cycle: NaiveDate) -> Time {
        let ours = self.cycle_in_month_of(cycle) == cycle;
        self.start_of(if ours { self.cycle_after(cycle, 1) } else { cycle + Months::new(1) })
    }

    fn cycle_in_month_of(&self, day: NaiveDate) -> NaiveDate {
        let start_day = self.cycle_start_day.min(day.num_days_in_month());
        day.with_day(start_day.into()).unwrap_or(day)
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use chrono_tz::{America::Santiago, Asia::Shanghai, Tz};

    use super::*;

    fn calendar(timezone: Tz, cycle_start_day: u8) -> Calendar {
        let (rollover_grace, usage_refresh) = (Duration::ZERO, Duration::ZERO);
        Calendar { timezone, cycle_start_day, rollover_grace, usage_refresh }
    }

    fn cycle(calendar: Calendar, time: &str) -> String {
        calendar.cycle_at(time.parse().unwrap()).to_string()
    }

    #[test]
    fn a_cycle_turns_at_the_accounts_midnight() {
        assert_eq!(cycle(calendar(Shanghai, 27), "2027-01-26T15:59:59Z"), "2026-12-27");
        assert_eq!(cycle(calendar(Shanghai, 27), "2027-01-26T16:00:00Z"), "2027-01-27");
    }

    #[test]
    fn day_31_is_the_last_day_of_a_short_month() {
        let calendar = calendar(Tz::UTC, 31);
        assert_eq!(cycle(calendar, "2027-02-27T12:00:00Z"), "2027-01-31");
        assert_eq!(cycle(calendar, "2027-03-30T12:00:00Z"), "2027-02-28");
        assert_eq!(cycle(calendar, "2028-02-29T00:00:00Z"), "2028-02-29");
        let february = "2027-02-28".parse().unwrap();
        assert_eq!(calendar.cycle_after(february, 1).to_string(), "2027-03-31");
    }

    #[test]
    fn a_day_without_a_midnight_still_starts() {
        let start = calendar(Santiago, 1).start_of("2022-09-11".parse().unwrap());
        assert_eq!(start.to_rfc3339(), "2022-09-11T04:00:00+00:00");
    }
}
