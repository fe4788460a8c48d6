//! Decides a card's reasons, and keeps its command in line with them.

use std::time::Duration;

use super::{Command, CommandState, Standing, StopReason, Urgency};
use crate::{CardId, Change, Cover, Enforcement, Happening, Ledger, NetworkStatus, RealName, Time};

/// One card's stop state, borrowed for one transaction.
pub struct Switch<'a> {
    pub card: CardId,
    /// What the carrier has confirmed, never what was merely asked of it.
    pub status: &'a mut NetworkStatus,
    pub standing: &'a mut Standing,
    pub command: &'a mut Option<Command>,
    pub rules: StopRules,
    pub now: Time,
    pub log: &'a mut Vec<Happening>,
    /// Set when the stored status is in doubt and should be read soon.
    pub wants_status: &'a mut bool,
}

/// The settings of a card's account, with the policies that apply to the card.
#[derive(Clone, Copy, Debug, Default)]
pub struct StopRules {
    pub enforcement: Enforcement,
    pub confirm_every: Duration,
    pub change_cooldown: Duration,
    /// If set, a card without a package is stopped once it has used more than this.
    pub test_allowance_bytes: Option<i64>,
    pub stop_unverified: bool,
}

impl Switch<'_> {
    /// The ledger must be settled. An automatic stop comes out held, for the brake to release.
    pub fn judge(&mut self, ledger: &Ledger, real_name: RealName, urgency: Urgency) {
        if self.standing.exempt_until.is_some_and(|until| until <= self.now) {
            self.exempt(None);
        }
        let cover = ledger.cover();
        // A card that is adopted with allowance left loses this reason before it ever shows.
        let inherited = self.standing.stop_memory.inherited.first().copied();
        let reasons = self.reasons(ledger, cover, real_name);
        let before = std::mem::replace(&mut self.standing.stop_reasons, reasons);
        let after = &self.standing.stop_reasons;
        for &reason in before.iter().filter(|reason| !after.contains(reason)) {
            self.log.push(Happening::ReasonCleared { reason });
        }
        for &reason in after.iter().filter(|reason| !before.contains(reason)) {
            let package = match (reason, cover) {
                (StopReason::Exhausted, Cover::Exhausted(package))
                | (StopReason::Expired, Cover::Expired(package)) => Some(package),
                _ => None,
            };
            self.log.push(Happening::ReasonAdded { reason, package });
        }
        let reason = after.first().or(before.first()).copied().or(inherited);
        if before.is_empty() && !self.standing.stop_memory.ours {
            self.doubt_status();
        }
        self.reconcile(reason, urgency);
    }

    /// Asks for the status of a card that should be stopped and is thought not to be live.
    pub fn doubt_status(&mut self) {
        let dormant = matches!(self.status, NetworkStatus::Stopped | NetworkStatus::Inactive);
        *self.wants_status |= dormant && !self.standing.stop_reasons.is_empty();
    }

    pub(super) fn issue(&mut self, change: Change, reason: Option<StopReason>, urgency: Urgency) {
        // Stopping a card that was already stopped, or never active, would make it ours to resume.
        let reads_next = *self.status == NetworkStatus::Unknown
            || (change == Change::Stop && self.standing.stop_memory.ours);
        let state = match self.rules.enforcement {
            Enforcement::Observe => CommandState::Observed,
            Enforcement::Enforce => CommandState::Held,
        };
        *self.command = Some(Command {
            card_id: self.card,
            change,
            state,
            reason,
            urgency,
            idempotency_key: self.new_key(),
            sends: 0,
            failures: 0,
            last_error: None,
            created_at: self.now,
            sent_at: None,
            accepted_at: None,
            due_at: None,
            reads_next,
        });
        self.log.push(match state {
            CommandState::Observed => Happening::CommandObserved { change, reason },
            _ => Happening::CommandIssued { change, reason },
        });
        if !self.is_braked(change) {
            self.release();
        }
    }

    pub(super) fn new_key(&mut self) -> String {
        let issued = &mut self.standing.stop_memory.keys_issued;
        *issued += 1;
        format!("{}-{}-{issued}", self.card, self.now.timestamp_millis())
    }

    /// Sets the time of the next step. A send also waits for the cooldown.
    pub(super) fn schedule(&mut self, at: Time) {
        let last_change = self.standing.stop_memory.last_change_at;
        if let Some(command) = self.command {
            let cooled = last_change.map(|last| last + self.rules.change_cooldown);
            command.due_at = Some(at).max(cooled.filter(|_| !command.reads_next));
        }
    }

    fn reasons(&mut self, ledger: &Ledger, cover: Cover, real_name: RealName) -> Vec<StopReason> {
        let memory = &mut self.standing.stop_memory;
        memory.inherited.retain(|reason| match reason {
            StopReason::Unverified => real_name == RealName::Unverified,
            // The package that stopped the card may be yet to come, so only allowance lifts it.
            _ => matches!(cover, Cover::Never | Cover::Covered) && ledger.remaining_bytes() == 0,
        });
        let mut reasons: Vec<_> = memory.holds.iter().map(|hold| hold.reason).collect();
        if self.standing.exempt_until.is_none() {
            let past_test = self
                .rules
                .test_allowance_bytes
                .is_some_and(|bytes| ledger.meter.unpackaged_bytes() > bytes);
            reasons.extend(&memory.inherited);
            reasons.extend(match cover {
                Cover::Exhausted(_) => Some(StopReason::Exhausted),
                Cover::Expired(_) => Some(StopReason::Expired),
                Cover::Never => past_test.then_some(StopReason::NoPackage),
                Cover::Covered => None,
            });
            if self.rules.stop_unverified
                && memory.lost_real_name
                && real_name == RealName::Unverified
            {
                reasons.push(StopReason::Unverified);
            }
        }
        reasons.sort_unstable();
        reasons.dedup();
        reasons
    }

    /// The change that would bring the card to where it is meant to be.
    fn wish(&self) -> Option<Change> {
        use NetworkStatus::{Active, Inactive, Stopped, Unknown};
        let ours = self.standing.stop_memory.ours;
        let activating = self.command.as_ref().is_some_and(|it| it.change == Change::Activate);
        match (self.standing.stop_reasons.is_empty(), *self.status) {
            (false, Active) => Some(Change::Stop),
            (false, Unknown) if !ours => Some(Change::Stop),
            (true, Inactive | Unknown) if activating => Some(Change::Activate),
            (true, Stopped | Unknown) if ours => Some(Change::Resume),
            _ => None,
        }
    }

    fn reconcile(&mut self, reason: Option<StopReason>, urgency: Urgency) {
        let wish = self.wish();
        let Some(command) = self.command.as_mut() else {
            return wish.into_iter().for_each(|change| self.issue(change, reason, urgency));
        };
        if wish == Some(command.change) {
            return self.pursue(reason, urgency);
        }
        let gone = *self.status == NetworkStatus::Cancelled;
        if wish.is_none() && command.may_land() && !gone {
            return self.withdraw(urgency);
        }
        let change = command.change;
        let would_resume = change == Change::Stop
            && command.state == CommandState::Observed
            && self.standing.stop_reasons.is_empty();
        self.log.push(match would_resume {
            true => Happening::CommandObserved { change: Change::Resume, reason },
            false => Happening::CommandDropped { change },
        });
        *self.command = None;
        self.reconcile(reason, urgency);
    }

    /// Keeps a command that is still wanted in step with the enforcement and the reasons.
    fn pursue(&mut self, reason: Option<StopReason>, urgency: Urgency) {
        let Some(command) = self.command.as_mut() else { return };
        let (change, reason) = (command.change, reason.or(command.reason));
        let changed_reason = std::mem::replace(&mut command.reason, reason) != reason;
        if changed_reason || change == Change::Resume {
            command.urgency = command.urgency.min(urgency);
        }
        match (self.rules.enforcement, command.state) {
            (_, CommandState::Cancelled) | (Enforcement::Observe, CommandState::Observed) => {}
            (Enforcement::Observe, _) if command.may_land() => self.withdraw(urgency),
            (Enforcement::Observe, _) => self.issue(change, reason, urgency),
            (Enforcement::Enforce, CommandState::Observed) => {
                self.issue(change, reason, urgency);
                // Another system has been acting on the card, so its stored status may be old.
                self.command.iter_mut().for_each(|command| command.reads_next = true);
            }
            (Enforcement::Enforce, CommandState::Withdrawn) => {
                command.state = CommandState::Sent;
                self.log.push(Happening::CommandIssued { change, reason });
                self.schedule(self.now);
            }
            (Enforcement::Enforce, _) => {
                if !self.is_braked(change) {
                    self.release();
                }
            }
        }
    }

    fn withdraw(&mut self, urgency: Urgency) {
        if let Some(command) =
            self.command.as_mut().filter(|it| it.state != CommandState::Withdrawn)
        {
            (command.state, command.urgency, command.reads_next) =
                (CommandState::Withdrawn, urgency, true);
            self.log.push(Happening::CommandWithdrawn { change: command.change });
            self.schedule(self.now);
        }
    }

    fn is_braked(&self, change: Change) -> bool {
        change == Change::Stop && self.standing.stop_reasons.iter().all(|it| it.is_automatic())
    }
}
