//! Billing cycles.

use std::ops::Range;

use chrono::{Datelike, Months, NaiveDate, TimeZone};
use simpoll_core::Time;

use crate::Settings;

impl Settings {
    /// The cycle that a moment falls in.
    pub(crate) fn cycle_at(&self, time: Time) -> Range<Time> {
        let today = self.date_at(time);
        let start_in = |month: NaiveDate| {
            let day = self.cycle_start_day().min(month.num_days_in_month().into());
            self.start_of(month.with_day(day).expect("the day was cut to the month's length"))
        };
        let this_month = start_in(today);
        if this_month <= time {
            this_month..start_in(today + Months::new(1))
        } else {
            start_in(today - Months::new(1))..this_month
        }
    }

    /// The calendar month that is written as `202603`.
    pub(crate) fn month(&self, name: &str) -> Option<Range<Time>> {
        let first = NaiveDate::parse_from_str(&format!("{name}01"), "%Y%m%d").ok();
        let first = first.filter(|_| name.len() == 6)?;
        Some(self.start_of(first)..self.start_of(first + Months::new(1)))
    }

    pub(crate) fn date_at(&self, time: Time) -> NaiveDate {
        time.with_timezone(&self.timezone).date_naive()
    }

    /// Midnight, or the first hour that exists where daylight saving time skips it.
    pub(crate) fn start_of(&self, date: NaiveDate) -> Time {
        let hours = date.iter_days().flat_map(|day| (0..24).map(move |h| day.and_hms_opt(h, 0, 0)));
        let mut moments =
            hours.filter_map(|hour| self.timezone.from_local_datetime(&hour?).earliest());
        moments.next().expect("no zone skips all time").to_utc()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(day: u32, zone: &str, time: &str, [start, end]: [&str; 2]) {
        let timezone = zone.parse().unwrap();
        let settings = Settings { cycle_start_day: Some(day), timezone, ..Settings::default() };
        let at = |text: &str| format!("{text}:00Z").parse::<Time>().unwrap();
        assert_eq!(settings.cycle_at(at(time)), at(start)..at(end));
    }

    #[test]
    fn a_cycle_turns_at_local_midnight() {
        check(27, "Asia/Shanghai", "2027-01-26T15:59", ["2026-12-26T16:00", "2027-01-26T16:00"]);
        check(27, "Asia/Shanghai", "2027-01-26T16:00", ["2027-01-26T16:00", "2027-02-26T16:00"]);
    }

    #[test]
    fn day_31_is_the_last_day_of_a_short_month() {
        check(31, "UTC", "2027-03-05T00:00", ["2027-02-28T00:00", "2027-03-31T00:00"]);
    }

    #[test]
    fn a_skipped_midnight_starts_the_cycle_an_hour_later() {
        check(8, "America/Santiago", "2024-09-20T00:00", ["2024-09-08T04:00", "2024-10-08T03:00"]);
    }
}
