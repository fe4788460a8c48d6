//! The controls for one card.

use std::time::Duration;

use simpoll_core::{Iccid, NetworkStatus, RealName, Time};

use crate::{
    Script,
    model::{Card, Event},
    shared::Shared,
};

/// Setters act at once, behind the client's back, and can be chained. Getters tell the truth,
/// without the lag and glitches that calls see.
pub struct CardHandle<'a> {
    shared: &'a Shared,
    iccid: Iccid,
}

impl<'a> CardHandle<'a> {
    pub fn real_name(&self) -> RealName {
        self.shared.carrier.lock().real_name(&self.iccid)
    }

    pub fn status(&self) -> NetworkStatus {
        self.shared.carrier.lock().status(&self.iccid)
    }

    /// The total of the current cycle.
    pub fn used_bytes(&self) -> i64 {
        let carrier = self.shared.carrier.lock();
        carrier.used_as_of(&self.iccid, carrier.now())
    }

    /// The card's phone number, which it is given when first asked for.
    pub fn msisdn(&self) -> String {
        self.shared.carrier.lock().msisdn(&self.iccid)
    }

    pub fn verify(&self) -> &Self {
        self.set_real_name(RealName::Verified)
    }

    pub fn set_real_name(&self, real_name: RealName) -> &Self {
        self.edit(|card| card.real_name = Some(real_name))
    }

    /// `Unknown` makes the carrier answer with a status code that no list explains.
    pub fn set_status(&self, status: NetworkStatus) -> &Self {
        self.happen(Event::Status(status))
    }

    /// Has calls answer with this status code, whatever the card's status is.
    pub fn set_status_code(&self, code: Option<&str>) -> &Self {
        self.edit(|card| card.status_code = code.map(String::from))
    }

    /// Reports data as cut off apart from the status, where the protocol can say so.
    pub fn set_data_blocked(&self, blocked: bool) -> &Self {
        self.edit(|card| card.data_blocked = blocked)
    }

    /// Sets the total of the current cycle, upwards or downwards.
    pub fn set_usage(&self, bytes: i64) -> &Self {
        let now = self.shared.carrier.lock().now();
        self.set_usage_as_of(now, bytes)
    }

    /// Sets a cycle's total at some moment. Usage after that moment comes on top.
    pub fn set_usage_as_of(&self, time: Time, bytes: i64) -> &Self {
        self.shared.carrier.lock().set_usage(&self.iccid, time, bytes);
        self
    }

    pub fn add_usage(&self, bytes: i64) -> &Self {
        self.happen(Event::Used(bytes))
    }

    /// Has the card use this many bytes a second while it is active.
    pub fn set_usage_rate(&self, bytes_a_second: u64) -> &Self {
        self.happen(Event::Rate(bytes_a_second))
    }

    pub fn set_msisdn(&self, msisdn: &str) -> &Self {
        self.shared.carrier.lock().set_msisdn(&self.iccid, msisdn.into());
        self
    }

    /// Has the carrier deny that the card exists.
    pub fn set_unknown(&self, unknown: bool) -> &Self {
        self.edit(|card| card.unknown = unknown)
    }

    pub fn set_refuse_changes(&self, refuse: bool) -> &Self {
        self.edit(|card| card.refuse_changes = refuse)
    }

    /// Has the next changes accepted and never carried out.
    pub fn lose_changes(&self, count: u64) -> &Self {
        self.edit(|card| card.changes_to_lose = count)
    }

    /// Replaces the account's latency. A batch takes as long as its slowest card.
    pub fn set_latency(&self, latency: Duration) -> &Self {
        self.edit(|card| card.latency = Some(latency))
    }

    /// Scripts a fault for calls that name this card, in place of any earlier one.
    pub fn set_fault(&self, script: impl Into<Script>) -> &Self {
        self.edit(|card| card.script = Some(script.into()))
    }

    pub fn clear_fault(&self) -> &Self {
        self.edit(|card| card.script = None)
    }

    pub(crate) fn new(shared: &'a Shared, iccid: Iccid) -> Self {
        Self { shared, iccid }
    }

    fn edit(&self, edit: impl FnOnce(&mut Card)) -> &Self {
        edit(self.shared.carrier.lock().touch(&self.iccid));
        self
    }

    fn happen(&self, event: Event) -> &Self {
        let mut carrier = self.shared.carrier.lock();
        let now = carrier.now();
        carrier.touch(&self.iccid).history.insert(now, event);
        self
    }
}
