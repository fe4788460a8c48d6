//! Stops, resumes and activations.

use serde::Serialize;
use simpoll_core::{Change, Iccid, NetworkStatus, Time};

use super::{Carrier, Event};

/// One line of the log of changes. Times are on the carrier's clock.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct ChangeRecord {
    pub at: Time,
    pub iccid: Iccid,
    pub change: Change,
    pub idempotency_key: Option<String>,
    pub outcome: Outcome,
    /// When the card's status changed or will change. `None` if this call changes nothing.
    pub effective_at: Option<Time>,
    /// The card's true total for the cycle when the call came.
    pub used_bytes: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// Accepted, and carried out after `change_delay`.
    Applied,
    /// Accepted, and never carried out.
    Lost,
    /// Its idempotency key had been accepted before.
    Repeated,
    /// The same change had been accepted and was still to take effect.
    UnderWay,
    /// The card had that status already.
    AlreadySo,
    /// Within the cooldown.
    TooSoon,
    /// The card's status does not allow it, as with resuming a card that was never active.
    WrongStatus,
    /// The account or the card is set to refuse changes.
    Refused,
    UnknownCard,
}

impl Carrier {
    pub fn change(&mut self, iccid: &Iccid, change: Change, key: Option<String>) -> ChangeRecord {
        let at = self.now();
        let mut effective_at = None;
        let outcome = self.objection(iccid, change, key.as_ref(), at).unwrap_or_else(|| {
            effective_at = self.accept(iccid, change, key.clone(), at);
            if effective_at.is_some() { Outcome::Applied } else { Outcome::Lost }
        });
        ChangeRecord {
            at,
            iccid: iccid.clone(),
            change,
            idempotency_key: key,
            outcome,
            effective_at,
            used_bytes: self.used_as_of(iccid, at),
        }
    }

    /// When a change was last accepted, or else when the simulator started.
    pub fn last_change_at(&self, iccid: &Iccid) -> Time {
        self.card(iccid).last_change_at.unwrap_or(self.started_at)
    }

    /// For protocols that have one word for resuming and activating.
    pub fn change_to_active(&self, iccid: &Iccid) -> Change {
        match self.status(iccid) {
            NetworkStatus::Inactive => Change::Activate,
            _ => Change::Resume,
        }
    }

    fn objection(
        &self,
        iccid: &Iccid,
        change: Change,
        key: Option<&String>,
        now: Time,
    ) -> Option<Outcome> {
        let card = self.card(iccid);
        let (from, to) = transition(change);
        let pending = card.history.pending(now).map(|(_, status)| status);
        let heading_for = pending.unwrap_or_else(|| card.history.status_at(now));
        if !self.knows(iccid) {
            Some(Outcome::UnknownCard)
        } else if key.is_some_and(|key| card.idempotency_keys.contains(key)) {
            Some(Outcome::Repeated)
        } else if self.settings.refuse_changes || card.refuse_changes {
            Some(Outcome::Refused)
        } else if card.last_change_at.is_some_and(|last| now < last + self.settings.cooldown()) {
            Some(Outcome::TooSoon)
        } else if heading_for == to {
            Some(if pending.is_some() { Outcome::UnderWay } else { Outcome::AlreadySo })
        } else {
            (heading_for != from).then_some(Outcome::WrongStatus)
        }
    }

    /// Returns when the change takes effect, which is never before one accepted earlier.
    fn accept(
        &mut self,
        iccid: &Iccid,
        change: Change,
        key: Option<String>,
        now: Time,
    ) -> Option<Time> {
        let unlucky = self.dice.f64() < self.settings.lost_change_share;
        let due = now + self.settings.change_delay;
        let card = self.touch(iccid);
        card.last_change_at = Some(now);
        card.idempotency_keys.extend(key);
        if unlucky || card.changes_to_lose > 0 {
            card.changes_to_lose = card.changes_to_lose.saturating_sub(1);
            return None;
        }
        let due = card.history.pending(now).map_or(due, |(earlier, _)| due.max(earlier));
        card.history.insert(due, Event::Status(transition(change).1));
        Some(due)
    }
}

fn transition(change: Change) -> (NetworkStatus, NetworkStatus) {
    match change {
        Change::Stop => (NetworkStatus::Active, NetworkStatus::Stopped),
        Change::Resume => (NetworkStatus::Stopped, NetworkStatus::Active),
        Change::Activate => (NetworkStatus::Inactive, NetworkStatus::Active),
    }
}
