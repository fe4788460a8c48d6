//! Which readings to believe, and how much each one adds.

use std::{mem, time::Duration};

use chrono::{DateTime, NaiveDate, TimeDelta, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::charges::Charges;
use crate::{Calendar, Reading, Time};

/// A pebibyte. No card moves that much in a cycle, and sums of such figures cannot overflow.
pub(super) const LARGEST_READING: i64 = 1 << 50;

/// A card's usage as booked. It lives on the card's row, so that a reading writes no other.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, ToSchema)]
pub struct Meter {
    /// The first day of the cycle that `cycle_used_bytes` belongs to.
    pub usage_cycle: Option<NaiveDate>,
    /// The latest reading that was believed.
    pub cycle_used_bytes: i64,
    /// The moment up to which that reading counts.
    pub usage_as_of: Option<DateTime<Utc>>,
    /// The latest day with usage. Earlier days are in the history table.
    #[serde(skip)]
    pub usage_day: Option<NaiveDate>,
    #[serde(skip)]
    pub day_used_bytes: i64,
    #[serde(skip)]
    pub meter_memory: MeterMemory,
}

/// What a meter remembers that no query needs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct MeterMemory {
    #[serde(skip_serializing_if = "crate::is_default")]
    pub(super) charges: Charges,
    /// Usage of earlier cycles that no package was there to pay for.
    #[serde(skip_serializing_if = "crate::is_default")]
    pub(super) unpackaged_before: i64,
    #[serde(skip_serializing_if = "crate::is_default")]
    pub(super) joined_pool_at: Option<Time>,
    #[serde(skip_serializing_if = "crate::is_default")]
    pub(super) last_cycle_total: Option<i64>,
    /// Whether a statement has completed that cycle's history, or must not.
    #[serde(skip_serializing_if = "crate::is_default")]
    pub(super) last_cycle_closed: bool,
    /// A reading below the booked total, waiting for a later one to confirm it.
    #[serde(skip_serializing_if = "crate::is_default")]
    doubted: Option<(i64, Time)>,
    /// Whether the carrier named the cycle, as opposed to our calendar.
    #[serde(skip_serializing_if = "crate::is_default")]
    cycle_named: bool,
    #[serde(skip_serializing_if = "crate::is_default")]
    needs_baseline: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
pub struct DayUsage {
    /// In the account's time zone.
    pub day: NaiveDate,
    pub used_bytes: i64,
}

/// What a reading means for the history table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HistoryChange {
    Add(DayUsage),
    /// Takes bytes off the latest days, newest first.
    TakeBack(i64),
}

/// How a believed reading moved the total.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Movement {
    /// The bytes were used after `since`, which is unknown for a card's first reading.
    Grew {
        bytes: i64,
        since: Option<Time>,
        day: NaiveDate,
    },
    Dropped {
        bytes: i64,
    },
}

impl Meter {
    /// The day that is not yet in the history table.
    pub fn open_day(&self) -> Option<DayUsage> {
        let used_bytes = self.day_used_bytes;
        self.usage_day.filter(|_| used_bytes > 0).map(|day| DayUsage { day, used_bytes })
    }

    /// Usage of this cycle that went past the card's packages.
    pub fn overage_bytes(&self) -> i64 {
        self.meter_memory.charges.overage()
    }

    /// All usage, in any cycle, from before the card had a package.
    pub fn unpackaged_bytes(&self) -> i64 {
        self.meter_memory.unpackaged_before + self.meter_memory.charges.unpackaged()
    }

    /// Makes the next reading a baseline that books nothing, since another account counts anew.
    pub fn restart(&mut self) {
        self.meter_memory.needs_baseline |= self.usage_cycle.is_some();
        self.start_cycle(None, None);
        self.usage_as_of = None;
    }

    /// `None` if the reading is not believed, or is a baseline.
    pub(super) fn read(
        &mut self,
        reading: Reading,
        asked_at: Time,
        now: Time,
        calendar: &Calendar,
    ) -> Option<Movement> {
        let total = reading.used_bytes;
        let as_of = reading.as_of.unwrap_or(asked_at - calendar.usage_refresh).min(now);
        if !(0..=LARGEST_READING).contains(&total) || Some(as_of) < self.usage_as_of {
            return None;
        }
        let cycle = match reading.cycle_start {
            Some(named) => self.enter_named_cycle(named, as_of, now, calendar)?,
            None => self.enter_calendar_cycle(total, as_of, calendar)?,
        };
        if total < self.cycle_used_bytes {
            // Once the cycle is over, a lower figure of unknown age may be the next cycle's.
            let maybe_next = reading.cycle_start.is_none() && now >= calendar.end_of(cycle);
            let refresh = reading.as_of.map_or(calendar.usage_refresh, |_| Duration::ZERO);
            if total == 0 || maybe_next || !self.confirms_drop(total, as_of, refresh) {
                return None;
            }
        }

        self.meter_memory.doubted = None;
        let earlier = self.usage_as_of.replace(as_of);
        let bytes = total - mem::replace(&mut self.cycle_used_bytes, total);
        if mem::take(&mut self.meter_memory.needs_baseline) {
            self.meter_memory.charges = Charges::baseline(total);
            return None;
        }
        if bytes < 0 {
            return Some(Movement::Dropped { bytes: -bytes });
        }
        let within_cycle = |time| self.within_cycle(time, cycle, now, calendar);
        let day = calendar.day_of(within_cycle(as_of));
        Some(Movement::Grew { bytes, since: earlier.map(within_cycle), day })
    }

    pub(super) fn add_to_day(&mut self, day: NaiveDate, bytes: i64) -> Option<HistoryChange> {
        let closed = self.open_day().filter(|open| open.day != day);
        if self.usage_day.replace(day) != Some(day) {
            self.day_used_bytes = 0;
        }
        self.day_used_bytes += bytes;
        closed.map(HistoryChange::Add)
    }

    pub(super) fn take_from_days(&mut self, bytes: i64) -> Option<HistoryChange> {
        let from_open_day = bytes.min(self.day_used_bytes);
        self.day_used_bytes -= from_open_day;
        (bytes > from_open_day).then_some(HistoryChange::TakeBack(bytes - from_open_day))
    }

    /// The carrier's word on the cycle stands, unless it is about an old one or a future one.
    fn enter_named_cycle(
        &mut self,
        named: NaiveDate,
        as_of: Time,
        now: Time,
        calendar: &Calendar,
    ) -> Option<NaiveDate> {
        let days_ago = (calendar.day_of(now) - named).num_days();
        if !(-1..=3660).contains(&days_ago) {
            return None;
        }
        match self.usage_cycle {
            Some(current) if named == current => {}
            Some(current) if named < current => {
                if self.meter_memory.cycle_named || as_of >= calendar.end_of(named) {
                    return None;
                }
                self.usage_cycle = Some(named);
            }
            _ => self.start_cycle(Some(named), self.total_before(named, calendar)),
        }
        self.meter_memory.cycle_named = true;
        Some(named)
    }

    fn enter_calendar_cycle(
        &mut self,
        total: i64,
        as_of: Time,
        calendar: &Calendar,
    ) -> Option<NaiveDate> {
        let named = self.usage_cycle.filter(|_| self.meter_memory.cycle_named);
        let running = named.filter(|&named| as_of < calendar.end_of(named));
        let cycle = running.unwrap_or_else(|| calendar.cycle_at(as_of));
        let start = calendar.start_of(cycle);
        // If the last reading already lay in this cycle, only the account's cycle day has changed.
        let same_count =
            self.usage_cycle >= Some(cycle) || (named.is_none() && self.usage_as_of >= Some(start));
        let last_total = match same_count {
            true => self.meter_memory.last_cycle_total,
            false => self.total_before(cycle, calendar),
        };
        if as_of < start + calendar.rollover_grace && last_total.is_none_or(|last| total >= last) {
            return None;
        }
        match same_count {
            true => self.usage_cycle = Some(cycle),
            false => self.start_cycle(Some(cycle), last_total),
        }
        Some(cycle)
    }

    /// The lowest figure that the count before `cycle` may have reached, if it was read at all.
    fn total_before(&self, cycle: NaiveDate, calendar: &Calendar) -> Option<i64> {
        let doubted = self.meter_memory.doubted.map(|(total, _)| total);
        (self.usage_cycle >= Some(calendar.cycle_before(cycle)))
            .then(|| doubted.unwrap_or(self.cycle_used_bytes))
    }

    fn start_cycle(&mut self, cycle: Option<NaiveDate>, last_cycle_total: Option<i64>) {
        self.usage_cycle = cycle;
        let booked = mem::take(&mut self.cycle_used_bytes);
        self.meter_memory = MeterMemory {
            unpackaged_before: self.unpackaged_bytes(),
            joined_pool_at: self.meter_memory.joined_pool_at,
            needs_baseline: self.meter_memory.needs_baseline,
            last_cycle_total,
            last_cycle_closed: last_cycle_total.is_some_and(|total| total != booked),
            ..MeterMemory::default()
        };
    }

    /// A figure that the carrier has not refreshed since cannot confirm itself.
    fn confirms_drop(&mut self, total: i64, as_of: Time, refresh: Duration) -> bool {
        let (_, doubted_at) = *self.meter_memory.doubted.get_or_insert((total, as_of));
        as_of > doubted_at + refresh
    }

    /// A cycle's usage is dated inside it, even if the carrier rolls over a little early or late.
    fn within_cycle(&self, time: Time, cycle: NaiveDate, now: Time, calendar: &Calendar) -> Time {
        let start = calendar.start_of(cycle);
        if time < start && start <= now {
            return start;
        }
        let end = self.meter_memory.cycle_named.then(|| calendar.end_of(cycle));
        end.filter(|&end| (end..end + calendar.rollover_grace).contains(&time))
            .map_or(time, |end| end - TimeDelta::milliseconds(1))
    }
}
