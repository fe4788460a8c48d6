//! A task type's slots, as operators see them.

use simpoll_core::Time;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SlotStatus {
    pub limit: Option<u32>,
    /// The published count. Only outside interference makes it differ from `leased`.
    pub current: u32,
    /// Slots that live leases back.
    pub leased: u32,
    pub peak: u32,
    /// In the current hour of the clock.
    pub rejections: u64,
    /// Since when every slot has been taken, not counting gaps of under two seconds.
    pub saturated_since: Option<Time>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SlotReset {
    pub before: i64,
    pub after: u32,
}
