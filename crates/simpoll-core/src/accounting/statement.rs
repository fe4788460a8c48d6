//! Statements: a cycle's total, asked for by name. They complete what live readings missed.

use chrono::{NaiveDate, TimeDelta};

use super::{DayUsage, HistoryChange, Meter, meter::LARGEST_READING};
use crate::{Calendar, Reading, Time};

/// The time that a carrier is given to finish counting a day.
const COUNTING_TIME: TimeDelta = TimeDelta::hours(4);

/// A closed cycle's statement is dated this long before the next cycle begins.
const LAST_SECOND: TimeDelta = TimeDelta::seconds(1);

/// The statement that is worth asking for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Statement {
    pub cycle: NaiveDate,
    /// The midnight up to which it counts.
    pub until: Time,
}

impl Statement {
    /// A daily statement ends with yesterday, so on a cycle's first day it closes the one before.
    /// Any other is that of the last closed cycle.
    pub fn latest(daily: bool, now: Time, calendar: &Calendar) -> Self {
        let counted = now - COUNTING_TIME;
        let day = if daily { calendar.day_of(counted) } else { calendar.cycle_at(counted) };
        let until = calendar.start_of(day);
        Self { cycle: calendar.cycle_at(until - LAST_SECOND), until }
    }
}

impl Meter {
    /// Whether the statement could tell anything new.
    pub fn lacks(&self, statement: Statement, calendar: &Calendar) -> bool {
        let Statement { cycle, until } = statement;
        self.unclosed_total(cycle, until, calendar).is_some()
            || self.usage_as_of < Some(until - LAST_SECOND)
    }

    /// If the reading closes the cycle before the meter's, books what was missed on its last day.
    /// No package is charged: when those bytes were used, and under which package, is unknown.
    pub fn close_last_cycle(
        &mut self,
        reading: Reading,
        calendar: &Calendar,
    ) -> Option<HistoryChange> {
        let cycle = reading.cycle_start.filter(|_| reading.used_bytes <= LARGEST_READING)?;
        let booked = self.unclosed_total(cycle, reading.as_of?, calendar)?;
        let day = self.usage_cycle?.pred_opt()?;
        self.meter_memory.last_cycle_closed = true;
        let used_bytes = Some(reading.used_bytes - booked).filter(|missed| *missed > 0)?;
        if self.usage_day <= Some(day) {
            return self.add_to_day(day, used_bytes);
        }
        Some(HistoryChange::Add(DayUsage { day, used_bytes }))
    }

    /// What was booked for `cycle`, if a statement that counts up to `until` would close it.
    fn unclosed_total(&self, cycle: NaiveDate, until: Time, calendar: &Calendar) -> Option<i64> {
        let is_last = self.usage_cycle.is_some_and(|own| calendar.cycle_before(own) == cycle);
        let closes = is_last && until >= calendar.end_of(cycle) - LAST_SECOND;
        let memory = &self.meter_memory;
        memory.last_cycle_total.filter(|_| closes && !memory.last_cycle_closed)
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    const CALENDAR: Calendar = Calendar {
        timezone: chrono_tz::UTC,
        cycle_start_day: 1,
        rollover_grace: Duration::ZERO,
        usage_refresh: Duration::ZERO,
    };

    fn at(time: &str) -> Time {
        format!("2026-{time}:00:00Z").parse().unwrap()
    }

    fn meter(readings: &[(&str, i64)]) -> Meter {
        let mut meter = Meter::default();
        for &(time, used_bytes) in readings {
            let reading = Reading { used_bytes, cycle_start: None, as_of: None };
            meter.read(reading, at(time), at(time), &CALENDAR);
        }
        meter
    }

    fn january(used_bytes: i64, as_of: Time) -> Reading {
        Reading { used_bytes, cycle_start: "2026-01-01".parse().ok(), as_of: Some(as_of) }
    }

    #[test]
    fn the_latest_statement_ends_at_a_midnight_that_the_carrier_has_had_time_for() {
        let latest = |daily, now| {
            let Statement { cycle, until } = Statement::latest(daily, at(now), &CALENDAR);
            (cycle.to_string(), until)
        };
        assert_eq!(latest(true, "02-01T03"), ("2026-01-01".into(), at("01-31T00")));
        assert_eq!(latest(true, "02-01T04"), ("2026-01-01".into(), at("02-01T00")));
        assert_eq!(latest(true, "02-02T04"), ("2026-02-01".into(), at("02-02T00")));
        assert_eq!(latest(false, "02-20T00"), ("2026-01-01".into(), at("02-01T00")));
    }

    #[test]
    fn a_cycle_is_closed_once_and_only_by_a_statement_that_reaches_its_end() {
        let mut meter = meter(&[("01-30T12", 100), ("02-01T01", 5)]);
        let statement = Statement::latest(true, at("02-01T04"), &CALENDAR);
        meter.close_last_cycle(january(120, at("01-31T00")), &CALENDAR);
        assert!(meter.lacks(statement, &CALENDAR) && meter.open_day().is_none());

        for _ in 0..2 {
            meter.close_last_cycle(january(130, at("02-01T00") - LAST_SECOND), &CALENDAR);
            let last_day = DayUsage { day: "2026-01-31".parse().unwrap(), used_bytes: 30 };
            assert_eq!((meter.open_day(), meter.cycle_used_bytes), (Some(last_day), 5));
            assert!(!meter.lacks(statement, &CALENDAR));
        }
    }

    #[test]
    fn a_cycle_that_ended_on_a_doubted_drop_is_left_as_it_is() {
        let mut meter = meter(&[("01-30T12", 100), ("01-31T12", 40), ("02-01T01", 5)]);
        meter.close_last_cycle(january(130, at("02-01T00") - LAST_SECOND), &CALENDAR);
        assert_eq!(meter.open_day(), None);
    }
}
