//! Days and calendar months as Chinese carriers count them.

use chrono::{Datelike, Months, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta};
use simpoll_core::{Reading, Time};

/// China has no daylight saving time.
const BEIJING_OFFSET: TimeDelta = TimeDelta::hours(8);

pub(crate) fn beijing_time(now: Time) -> NaiveDateTime {
    now.naive_utc() + BEIJING_OFFSET
}

/// The instant at which `day` begins.
pub(crate) fn beijing_midnight(day: NaiveDate) -> Time {
    (day.and_time(NaiveTime::MIN) - BEIJING_OFFSET).and_utc()
}

/// The first day of the month that is running in Beijing.
pub(crate) fn month_of(now: Time) -> NaiveDate {
    beijing_time(now).date().with_day(1).expect("every month has a first day")
}

/// The total of `month`, counted up to `until` or to the month's last second.
pub(crate) fn month_reading(used_bytes: i64, month: NaiveDate, until: Time) -> Reading {
    let last_second = beijing_midnight(month + Months::new(1)) - TimeDelta::seconds(1);
    Reading { used_bytes, cycle_start: Some(month), as_of: Some(until.min(last_second)) }
}
