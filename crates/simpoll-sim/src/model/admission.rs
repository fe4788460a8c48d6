//! The fate of a call, decided as it arrives: limits first, then scripts, then chance.

use std::time::{Duration, Instant};

use simpoll_core::Iccid;

use super::Carrier;
use crate::{Fault, Kind};

#[derive(Default)]
pub(crate) struct Plan {
    pub latency: Duration,
    /// What the whole call gets in place of an answer.
    pub fault: Option<Fault>,
    /// Cards whose fields are to be empty or missing.
    pub spoiled: Vec<(Iccid, Fault)>,
    pub over_limit: bool,
}

impl Carrier {
    /// `in_flight` does not count this call yet.
    pub fn plan(&mut self, kind: Kind, cards: &[Iccid], in_flight: usize) -> Plan {
        if !self.admits(in_flight) {
            let fault = Some(Fault::Throttled { retry_after: Duration::from_secs(1) });
            return Plan { fault, over_limit: true, ..Plan::default() };
        }
        let mut plan = Plan { latency: self.latency(cards), ..Plan::default() };
        let of_account = self.script.as_mut().and_then(|script| script.draw(kind));
        if of_account.as_ref().is_some_and(|fault| !fault.spoils_a_field()) {
            return Plan { fault: of_account, ..plan };
        }
        for iccid in cards {
            let of_card =
                self.cards.get_mut(iccid).and_then(|card| card.script.as_mut()?.draw(kind));
            match of_card.or_else(|| of_account.clone()) {
                Some(fault) if fault.spoils_a_field() => plan.spoiled.push((iccid.clone(), fault)),
                fault => plan.fault = plan.fault.or(fault),
            }
        }
        plan.fault = plan.fault.or_else(|| self.chance_fault());
        plan
    }

    fn admits(&mut self, in_flight: usize) -> bool {
        if self.settings.concurrency_limit.is_some_and(|limit| in_flight >= limit) {
            return false;
        }
        let Some(limit) = self.settings.rate_limit else { return true };
        let now = Instant::now();
        let has_room = self.admitted.count(now) < limit;
        if has_room {
            self.admitted.add(now);
        }
        has_room
    }

    fn latency(&mut self, cards: &[Iccid]) -> Duration {
        let usual = self.settings.latency;
        let slowest = cards.iter().map(|iccid| self.card(iccid).latency.unwrap_or(usual)).max();
        slowest.unwrap_or(usual).saturating_add(self.settings.jitter.mul_f64(self.dice.f64()))
    }

    fn chance_fault(&mut self) -> Option<Fault> {
        let mut roll = self.dice.f64();
        let shares = [
            (self.settings.error_share, Fault::InternalError),
            (self.settings.hang_share, Fault::Hang),
            (self.settings.rubbish_share, Fault::Rubbish),
        ];
        shares.into_iter().find_map(|(share, fault)| {
            roll -= share;
            (roll < 0.0).then_some(fault)
        })
    }
}
