//! A card's status and usage over time, from which any moment's figures can be read.

use simpoll_core::{NetworkStatus, Time};

#[derive(Clone, Copy)]
pub(crate) enum Event {
    Status(NetworkStatus),
    Used(i64),
    /// Bytes a second from now on, in place of the card's share of the fleet's growth.
    Rate(u64),
}

/// Events in order of time. A change that takes time is an event in the future.
pub(crate) struct History(Vec<(Time, Event)>);

/// The median card's bytes a second, from each moment on at which the setting changed.
pub(super) struct Growth(Vec<(Time, u64)>);

impl History {
    pub(super) const EMPTY: Self = Self(Vec::new());

    pub fn insert(&mut self, time: Time, event: Event) {
        let place = self.0.partition_point(|(at, _)| *at <= time);
        self.0.insert(place, (time, event));
    }

    pub(super) fn status_at(&self, time: Time) -> NetworkStatus {
        let latest = self.statuses().rfind(|(at, _)| *at <= time);
        latest.map_or(NetworkStatus::Active, |(_, status)| status)
    }

    /// The last change of status, if it is still to come.
    pub(super) fn pending(&self, now: Time) -> Option<(Time, NetworkStatus)> {
        self.statuses().next_back().filter(|(at, _)| *at > now)
    }

    /// Bytes used from `start` to `end`, both included. `seeded` gives the bytes of a span in
    /// which the card is active and has no rate of its own.
    pub(super) fn used(&self, start: Time, end: Time, seeded: impl Fn(Time, Time) -> f64) -> i64 {
        let (mut since, mut active, mut rate) = (start, true, None);
        let (mut grown, mut added) = (0.0, 0_i64);
        let events = self.0.iter().copied().take_while(|(at, _)| *at <= end);
        for (at, event) in events.chain([(end, Event::Used(0))]) {
            if at > since && active {
                grown += rate.map_or_else(|| seeded(since, at), |rate| bytes(rate, since, at));
            }
            since = since.max(at);
            match event {
                Event::Status(status) => active = status == NetworkStatus::Active,
                Event::Rate(new_rate) => rate = Some(new_rate),
                Event::Used(bytes) if at >= start => added = added.saturating_add(bytes),
                Event::Used(_) => {}
            }
        }
        added.saturating_add(grown as i64)
    }

    fn statuses(&self) -> impl DoubleEndedIterator<Item = (Time, NetworkStatus)> {
        self.0.iter().filter_map(|&(at, event)| match event {
            Event::Status(status) => Some((at, status)),
            Event::Used(_) | Event::Rate(_) => None,
        })
    }
}

impl Growth {
    pub fn new(start: Time, rate: u64) -> Self {
        Self(vec![(start, rate)])
    }

    pub fn set_rate(&mut self, now: Time, rate: u64) {
        if self.0.last().is_none_or(|(_, current)| *current != rate) {
            self.0.push((now, rate));
        }
    }

    pub fn between(&self, start: Time, end: Time) -> f64 {
        let step_ends = self.0.iter().skip(1).map(|(at, _)| *at).chain([end]);
        let steps = self.0.iter().zip(step_ends);
        steps.map(|(&(from, rate), to)| bytes(rate, from.max(start), to.min(end))).sum()
    }
}

fn bytes(rate: u64, from: Time, to: Time) -> f64 {
    rate as f64 * (to - from).as_seconds_f64().max(0.0)
}
