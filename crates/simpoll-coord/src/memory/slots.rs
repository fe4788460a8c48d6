//! One task type's slots and counters. `redis/lua/slots.lua` follows the same rules.

use chrono::TimeDelta;
use simpoll_core::Time;

use crate::{SlotStatus, Tally, TypeView};

#[derive(Default)]
pub struct Slots {
    pub limit: Option<u32>,
    pub leased: u32,
    /// The part of the count that no lease backs.
    pub stuck: u32,
    pub rejections: u64,
    pub tally: Tally,
    peak: u32,
    saturated_since: Option<Time>,
    /// When a slot fell free during the present run of saturation.
    relieved_at: Option<Time>,
}

/// A shorter gap does not end a run of saturation.
const RELIEF: TimeDelta = TimeDelta::seconds(2);

impl Slots {
    pub fn current(&self) -> u32 {
        self.leased.saturating_add(self.stuck)
    }

    pub fn free(&self) -> u32 {
        self.limit.unwrap_or(0).saturating_sub(self.current())
    }

    /// Brings the peak and the run of saturation up to date.
    pub fn record(&mut self, now: Time) {
        self.peak = self.peak.max(self.current());
        if self.relieved_at.is_some_and(|relieved_at| now - relieved_at >= RELIEF) {
            (self.saturated_since, self.relieved_at) = (None, None);
        }
        if self.limit.is_some() && self.free() == 0 {
            self.saturated_since.get_or_insert(now);
            self.relieved_at = None;
        } else if self.saturated_since.is_some() {
            self.relieved_at.get_or_insert(now);
        }
    }

    pub fn view(&self) -> TypeView {
        TypeView { limit: self.limit.unwrap_or(0), current: self.current(), leased: self.leased }
    }

    pub fn status(&self) -> SlotStatus {
        SlotStatus {
            limit: self.limit,
            current: self.current(),
            leased: self.leased,
            peak: self.peak,
            rejections: self.rejections,
            saturated_since: self.saturated_since,
        }
    }
}
