//! The exchange with the carrier: send, read back, and try again.

use std::{mem, time::Duration};

use super::{CommandState, Switch, Urgency};
use crate::{Change, Happening, NetworkStatus, Time};

/// Most carriers are done in moments, so the first read-back does not wait a whole interval.
const FIRST_WAIT: Duration = Duration::from_secs(2);
const LONGEST_BACKOFF: Duration = Duration::from_secs(3600);
const FAILURES_UNTIL_FAILED: u32 = 5;
/// An accepted command is sent anew after this many read-backs, and no sooner than the second.
const CONFIRM_DEADLINE: (u32, Duration) = (10, Duration::from_secs(10));
/// A stop that shows later than this after our last call is the carrier's own.
const LONGEST_FLIGHT: Duration = Duration::from_secs(30 * 24 * 3600);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    Send(Dispatch),
    ReadBack,
}

/// A call that is recorded as sent. It may be made once that record is committed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dispatch {
    pub change: Change,
    pub idempotency_key: String,
    previous_change_at: Option<Time>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SendOutcome {
    Accepted,
    /// It failed in a way that leaves open whether the carrier will act.
    Failed(String),
    /// The carrier will certainly not act.
    Declined(String),
    /// The account's limits or credentials kept it from the carrier. That is not its failure.
    NotSent,
}

impl Switch<'_> {
    /// What to do now, if anything. The card must just have been judged.
    pub fn begin_step(&mut self) -> Option<Step> {
        let now = self.now;
        let command = self.command.as_mut().filter(|it| it.due_at.is_some_and(|due| due <= now))?;
        if command.reads_next {
            return Some(Step::ReadBack);
        }
        if command.state != CommandState::Failed {
            command.state = CommandState::Sent;
        }
        if command.sent_at.replace(now).is_none() {
            self.log.push(Happening::CommandSent { change: command.change });
        }
        command.sends += 1;
        // Should the worker die now, the next one looks before it sends again.
        command.reads_next = true;
        let memory = &mut self.standing.stop_memory;
        memory.managed = true;
        memory.stops_under_way += u32::from(command.change == Change::Stop);
        let dispatch = Dispatch {
            change: command.change,
            idempotency_key: command.idempotency_key.clone(),
            previous_change_at: memory.last_change_at.replace(now),
        };
        self.schedule(now + self.rules.confirm_every);
        Some(Step::Send(dispatch))
    }

    pub fn end_send(&mut self, dispatch: &Dispatch, outcome: SendOutcome) {
        let (now, first_wait) = (self.now, self.first_wait());
        let may_land = matches!(outcome, SendOutcome::Accepted | SendOutcome::Failed(_));
        let memory = &mut self.standing.stop_memory;
        if !may_land && dispatch.change == Change::Stop {
            memory.stops_under_way = memory.stops_under_way.saturating_sub(1);
        }
        let command = self.command.as_mut();
        let command = command.filter(|it| it.idempotency_key == dispatch.idempotency_key);
        let Some(command) = command else { return };
        memory.last_change_at =
            if outcome == SendOutcome::NotSent { dispatch.previous_change_at } else { Some(now) };
        command.sends = command.sends.saturating_sub(u32::from(!may_land));
        if outcome == SendOutcome::Accepted {
            command.accepted_at = Some(now);
        }
        match (command.state, outcome) {
            (CommandState::Cancelled, _) => {}
            (CommandState::Withdrawn, _) => self.schedule(now),
            (state, SendOutcome::Accepted) => {
                if state != CommandState::Failed {
                    (command.state, command.last_error) = (CommandState::Accepted, None);
                }
                self.schedule(now + first_wait);
            }
            (state, SendOutcome::NotSent) => {
                if state == CommandState::Sent && !command.may_land() {
                    command.state = CommandState::Queued;
                }
                command.reads_next = false;
                self.schedule(now);
            }
            (_, SendOutcome::Failed(error) | SendOutcome::Declined(error)) => self.fail(error),
        }
    }

    /// Takes in a status from any call that began at `asked_at`. Answers with the urgency of
    /// whatever the following judgement may issue, or `None` if the status is outdated.
    pub fn read_status(&mut self, status: NetworkStatus, asked_at: Time) -> Option<Urgency> {
        let memory = &mut self.standing.stop_memory;
        if Some(asked_at) < memory.status_known_at {
            return None;
        }
        let before = mem::replace(self.status, status);
        // Calls that overlap with the one that brought a change may have been answered before it.
        memory.status_known_at = Some(if before == status { asked_at } else { self.now });
        if memory.last_change_at.is_some_and(|last| last + LONGEST_FLIGHT < asked_at) {
            memory.stops_under_way = 0;
        }
        let was_ours = memory.ours;
        match status {
            NetworkStatus::Stopped if before != status && memory.stops_under_way > 0 => {
                memory.stops_under_way -= 1;
                memory.ours = true;
            }
            NetworkStatus::Stopped | NetworkStatus::Unknown => {}
            _ => memory.ours = false,
        }
        let reasons = self.standing.stop_reasons.clone();
        let fulfilled = self.command.take_if(|it| it.may_land() && it.is_fulfilled_by(status));
        let change = fulfilled.as_ref().map(|command| command.change);
        self.log.extend(match (status, change) {
            (_, Some(Change::Resume)) => Some(Happening::Resumed),
            (_, Some(Change::Activate)) => Some(Happening::Activated),
            _ if before == status => None,
            (NetworkStatus::Stopped, _) if memory.ours && !was_ours => {
                Some(Happening::Stopped { reasons })
            }
            (NetworkStatus::Active, _)
                if before == NetworkStatus::Stopped && !reasons.is_empty() =>
            {
                Some(Happening::FoundLive { reasons })
            }
            (NetworkStatus::Active, _) if before == NetworkStatus::Unknown => None,
            _ => Some(Happening::NetworkStatusChanged { from: before, to: status }),
        });
        let routine = if before == status { Urgency::Bulk } else { Urgency::Soon };
        Some(fulfilled.map_or(routine, |command| command.urgency))
    }

    /// Plans the next step after a read-back that did not fulfil the command, or that failed.
    pub fn end_read_back(&mut self, asked_at: Time) {
        let (now, every) = (self.now, self.rules.confirm_every);
        let command = self.command.as_mut().filter(|it| it.reads_next && it.due_at.is_some());
        let Some(command) = command.filter(|it| it.sent_at <= Some(asked_at)) else { return };
        let age = |time: Time| (now - time).to_std().unwrap_or_default();
        if command.state == CommandState::Withdrawn {
            let age = age(command.sent_at.unwrap_or(now));
            if age > LONGEST_FLIGHT {
                self.log.push(Happening::CommandDropped { change: command.change });
                *self.command = None;
            }
            // The longer it has not landed, the less likely it is to.
            return self.schedule(now + (age / 10).max(every.min(age.max(self.first_wait()))));
        }
        let Some(accepted_at) = command.accepted_at else {
            command.reads_next = false;
            return self.schedule(now);
        };
        if age(accepted_at) < (every * CONFIRM_DEADLINE.0).max(CONFIRM_DEADLINE.1) {
            return self.schedule(now + every);
        }
        let key = self.new_key();
        if let Some(command) = self.command {
            (command.idempotency_key, command.accepted_at) = (key, None);
            command.reads_next = false;
        }
        self.fail("the carrier accepted the command and did not carry it out".to_owned());
    }

    fn fail(&mut self, error: String) {
        let first_wait = self.first_wait();
        let Some(command) = self.command else { return };
        command.failures += 1;
        if command.failures == FAILURES_UNTIL_FAILED {
            self.log
                .push(Happening::CommandFailed { change: command.change, error: error.clone() });
        }
        command.last_error = Some(error);
        command.state = match command.failures {
            FAILURES_UNTIL_FAILED.. => CommandState::Failed,
            _ => CommandState::Sent,
        };
        let backoff = first_wait.saturating_mul(1 << (command.failures - 1).min(24));
        self.schedule(self.now + backoff.min(LONGEST_BACKOFF));
    }

    fn first_wait(&self) -> Duration {
        self.rules.confirm_every.min(FIRST_WAIT)
    }
}
