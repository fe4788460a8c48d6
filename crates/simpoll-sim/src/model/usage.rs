//! True usage, and the late or glitched readings of it that the carrier hands out.

use std::ops::Range;

use chrono::TimeDelta;
use simpoll_core::{Iccid, NetworkStatus, Time};

use super::{Carrier, Event};

const TICK: TimeDelta = TimeDelta::nanoseconds(1);

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Reading {
    pub used_bytes: i64,
    pub cycle_start: Time,
    pub as_of: Time,
}

impl Carrier {
    /// The true total of the cycle that `time` falls in, up to then.
    pub fn used_as_of(&self, iccid: &Iccid, time: Time) -> i64 {
        self.used_between(iccid, self.settings.cycle_at(time).start, time)
    }

    /// The true usage of a day or a month, or of as much of it as has passed.
    pub fn used_in(&self, iccid: &Iccid, span: Range<Time>) -> i64 {
        self.used_between(iccid, span.start, span.end - TICK)
    }

    /// Both ends are included, and the future holds no usage.
    fn used_between(&self, iccid: &Iccid, start: Time, end: Time) -> i64 {
        let seeded = |from, to| match self.growth.between(from, to) {
            0.0 => 0.0,
            median_bytes => median_bytes * self.appetite(iccid),
        };
        self.card(iccid).history.used(start, end.min(self.now()), seeded)
    }

    pub fn set_usage(&mut self, iccid: &Iccid, time: Time, bytes: i64) {
        let difference = bytes.saturating_sub(self.used_as_of(iccid, time));
        self.touch(iccid).history.insert(time, Event::Used(difference));
    }

    pub(super) fn read_usage(&mut self, iccid: &Iccid, status: NetworkStatus) -> Reading {
        let lagging = self.now() - self.settings.usage_lag;
        let cycle = self.settings.cycle_at(lagging - self.settings.rollover_delay);
        let as_of = lagging.min(cycle.end - TICK);
        let used_bytes = self.used_between(iccid, cycle.start, as_of);
        let used_bytes = used_bytes.saturating_add(self.rise(iccid, status));
        self.glitch(iccid, Reading { used_bytes, cycle_start: cycle.start, as_of })
    }

    /// How many times the median card's usage this card has: from 0.1 to 10, mostly near 1.
    fn appetite(&self, iccid: &Iccid) -> f64 {
        let mut luck = self.luck(iccid, "usage");
        10_f64.powf(luck.f64() - luck.f64())
    }

    /// One counter serves all cards, so that ten million of them take no memory.
    fn rise(&mut self, iccid: &Iccid, status: NetworkStatus) -> i64 {
        if !self.settings.rising_usage {
            return 0;
        }
        self.rise += 1;
        let Some(card) = self.cards.get_mut(iccid) else { return self.rise };
        if status == NetworkStatus::Active {
            card.rise = self.rise;
        }
        card.rise
    }

    /// A glitch never reports more than was used.
    fn glitch(&mut self, iccid: &Iccid, mut reading: Reading) -> Reading {
        if self.settings.glitch_share == 0.0 {
            return reading;
        }
        if self.dice.f64() < self.settings.glitch_share {
            let last = self.card(iccid).last_reading;
            let last = last.filter(|last| last.cycle_start == reading.cycle_start);
            match (self.dice.u8(..3), last) {
                (0, Some(last)) => reading = last,
                (1, _) => reading.used_bytes = 0,
                _ => reading.used_bytes = (reading.used_bytes as f64 * self.dice.f64()) as i64,
            }
        }
        self.touch(iccid).last_reading = Some(reading);
        reading
    }
}
