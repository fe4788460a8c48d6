//! What a card's row holds about stops, and what people can do to it.

use std::mem;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{CommandState, Hold, StopReason, Switch, Urgency};
use crate::{Change, Happening, NetworkStatus, RealName, Time};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, ToSchema)]
pub struct Standing {
    /// The card is meant to be stopped while there are any.
    pub stop_reasons: Vec<StopReason>,
    /// Until then, no automatic reason applies.
    pub exempt_until: Option<DateTime<Utc>>,
    #[serde(skip)]
    pub stop_memory: StopMemory,
}

/// What stopping remembers that no query needs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct StopMemory {
    #[serde(skip_serializing_if = "crate::is_default")]
    pub(super) holds: Vec<Hold>,
    /// Automatic reasons that came with an import, and stand until we can judge them ourselves.
    #[serde(skip_serializing_if = "crate::is_default")]
    pub(super) inherited: Vec<StopReason>,
    #[serde(skip_serializing_if = "crate::is_default")]
    pub(super) lost_real_name: bool,
    /// Whether the card's stop is one that we made or adopted, and so may undo.
    #[serde(skip_serializing_if = "crate::is_default")]
    pub(super) ours: bool,
    /// Stops that were sent and have not been seen to land.
    #[serde(skip_serializing_if = "crate::is_default")]
    pub(super) stops_under_way: u32,
    #[serde(skip_serializing_if = "crate::is_default")]
    pub(super) last_change_at: Option<Time>,
    /// A status that was asked for before this may be older than the one we have.
    #[serde(skip_serializing_if = "crate::is_default")]
    pub(super) status_known_at: Option<Time>,
    #[serde(skip_serializing_if = "crate::is_default")]
    pub(super) keys_issued: u32,
    #[serde(skip_serializing_if = "crate::is_default")]
    pub(super) adopted: bool,
    /// Whether a hold or a command has come from here. An old file cannot overrule that.
    #[serde(skip_serializing_if = "crate::is_default")]
    pub(super) managed: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("only an administrator can lift this hold")]
    AdministratorsHold,
    #[error("the card has no such hold, and stays stopped for: {}", join(.0))]
    OtherReasons(Vec<StopReason>),
    #[error("simpoll did not stop this card; an administrator can resume it with `force`")]
    NotOurStop,
    #[error("the card is {0}")]
    Status(NetworkStatus),
    #[error("the card is meant to be stopped, for: {}", join(.0))]
    MeantToBeStopped(Vec<StopReason>),
    #[error("the card has no command in a state that allows this")]
    NoSuchCommand,
}

impl Standing {
    pub fn holds(&self) -> &[Hold] {
        &self.stop_memory.holds
    }

    pub fn is_our_stop(&self) -> bool {
        self.stop_memory.ours
    }
}

/// Each of these is followed by [`Switch::judge`], which draws the consequences.
impl Switch<'_> {
    pub fn place_hold(&mut self, hold: Hold) {
        let memory = &mut self.standing.stop_memory;
        memory.managed = true;
        match memory.holds.iter_mut().find(|held| held.reason == hold.reason) {
            Some(held) if held.by_admin || !hold.by_admin => {}
            Some(held) => *held = hold,
            None => memory.holds.push(hold),
        }
        self.revive(Change::Stop);
    }

    /// Lifting what is not there is refused only if the card would stay stopped all the same.
    pub fn lift_hold(&mut self, reason: StopReason, by_admin: bool) -> Result<(), Refusal> {
        let Standing { stop_reasons, stop_memory, .. } = &mut *self.standing;
        match stop_memory.holds.iter().find(|hold| hold.reason == reason) {
            Some(hold) if hold.by_admin && !by_admin && reason != StopReason::Manual => {
                return Err(Refusal::AdministratorsHold);
            }
            Some(_) => stop_memory.holds.retain(|hold| hold.reason != reason),
            None if !stop_reasons.is_empty() => {
                return Err(Refusal::OtherReasons(stop_reasons.clone()));
            }
            None => match *self.status {
                NetworkStatus::Stopped if !stop_memory.ours => return Err(Refusal::NotOurStop),
                status @ (NetworkStatus::Inactive | NetworkStatus::Cancelled) => {
                    return Err(Refusal::Status(status));
                }
                _ => {}
            },
        }
        stop_memory.managed = true;
        self.revive(Change::Resume);
        Ok(())
    }

    /// Makes somebody else's stop ours, and gives up the reasons that an import brought.
    pub fn claim_stop(&mut self) {
        let Standing { stop_reasons, stop_memory, .. } = &mut *self.standing;
        if *self.status == NetworkStatus::Stopped && !stop_memory.ours {
            (stop_memory.ours, stop_memory.managed) = (true, true);
            self.log.push(Happening::StopAdopted { reasons: Vec::new() });
        }
        for reason in stop_memory.inherited.drain(..) {
            stop_reasons.retain(|other| *other != reason);
            self.log.push(Happening::ReasonCleared { reason });
        }
    }

    /// Takes over a stop that another system made. `hold` says who brought it, for any hold.
    pub fn adopt(&mut self, reasons: &[StopReason], hold: &Hold) {
        let memory = &mut self.standing.stop_memory;
        match (*self.status, reasons.is_empty()) {
            (NetworkStatus::Unknown | NetworkStatus::Active, _)
                if memory.managed || memory.adopted =>
            {
                return;
            }
            (NetworkStatus::Unknown, true) => return *self.status = NetworkStatus::Stopped,
            (NetworkStatus::Inactive | NetworkStatus::Cancelled, _) | (_, true) => return,
            (NetworkStatus::Stopped, _) if memory.ours && memory.managed => return,
            (NetworkStatus::Stopped, _) => {}
            (NetworkStatus::Unknown, _) => *self.status = NetworkStatus::Stopped,
            // The file contradicts what was read, so the carrier decides.
            (NetworkStatus::Active, _) => *self.wants_status = true,
        }
        memory.adopted = true;
        if !mem::replace(&mut memory.ours, true) {
            memory.inherited = reasons.iter().copied().filter(|it| it.is_automatic()).collect();
            self.log.push(Happening::StopAdopted { reasons: reasons.to_vec() });
        }
        // While we only watch, a newer file may bring a hold that the other system has added.
        for &reason in reasons.iter().filter(|reason| !reason.is_automatic()) {
            if memory.holds.iter().all(|held| held.reason != reason) {
                memory.holds.push(Hold { reason, ..hold.clone() });
            }
        }
    }

    pub fn exempt(&mut self, until: Option<Time>) {
        if mem::replace(&mut self.standing.exempt_until, until) != until {
            self.log.push(Happening::ExemptionChanged { until });
        }
    }

    pub fn real_name_changed(&mut self, status: RealName) {
        self.standing.stop_memory.lost_real_name = status == RealName::Unverified;
    }

    pub fn activate(&mut self) -> Result<(), Refusal> {
        match *self.status {
            _ if !self.standing.stop_reasons.is_empty() => {
                Err(Refusal::MeantToBeStopped(self.standing.stop_reasons.clone()))
            }
            NetworkStatus::Active => Ok(()),
            NetworkStatus::Inactive | NetworkStatus::Unknown => {
                match self.command.as_ref().map(|command| command.change) {
                    Some(Change::Activate) => self.revive(Change::Activate),
                    _ => self.issue(Change::Activate, None, Urgency::Prompt),
                }
                Ok(())
            }
            status => Err(Refusal::Status(status)),
        }
    }

    /// Lets a held stop go. The brake does so within its budget, an administrator beyond it.
    pub fn release(&mut self) {
        if let Some(command) = self.command.as_mut().filter(|it| it.state == CommandState::Held) {
            command.state = CommandState::Queued;
            self.schedule(self.now);
        }
    }

    /// Starts over at once, with a new key.
    pub fn retry(&mut self) -> Result<(), Refusal> {
        use CommandState::{Accepted, Cancelled, Failed, Sent};
        let key = self.new_key();
        let command = self.command.as_mut().ok_or(Refusal::NoSuchCommand)?;
        if !matches!(command.state, Sent | Accepted | Failed | Cancelled) && command.failures == 0 {
            return Err(Refusal::NoSuchCommand);
        }
        (command.state, command.urgency) = (CommandState::Queued, Urgency::Prompt);
        (command.idempotency_key, command.accepted_at, command.failures) = (key, None, 0);
        command.reads_next = true;
        self.log.push(Happening::CommandRetried { change: command.change });
        self.schedule(self.now);
        Ok(())
    }

    /// The command stays visible, and is not issued again until the wish has changed.
    pub fn cancel(&mut self) -> Result<(), Refusal> {
        let command = self.command.as_mut().filter(|it| it.state != CommandState::Withdrawn);
        let command = command.ok_or(Refusal::NoSuchCommand)?;
        if mem::replace(&mut command.state, CommandState::Cancelled) != CommandState::Cancelled {
            command.due_at = None;
            self.log.push(Happening::CommandCancelled { change: command.change });
        }
        Ok(())
    }

    /// Points the command at the card's new account, which has seen none of its keys.
    pub fn reroute(&mut self) {
        self.standing.stop_memory.last_change_at = None;
        if let Some(command) = self.command.as_mut().filter(|command| command.due_at.is_some()) {
            (command.accepted_at, command.failures, command.last_error) = (None, 0, None);
            if command.state != CommandState::Withdrawn {
                command.state = CommandState::Queued;
            }
            command.reads_next = true;
            self.schedule(self.now);
        }
    }

    /// Asking again for what was cancelled means that it is wanted after all.
    fn revive(&mut self, change: Change) {
        let state = self.command.as_ref().map(|command| (command.change, command.state));
        if state == Some((change, CommandState::Cancelled)) {
            self.retry().ok();
        }
    }
}

fn join(reasons: &[StopReason]) -> String {
    reasons.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
}
