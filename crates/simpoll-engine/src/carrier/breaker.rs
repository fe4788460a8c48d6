//! Telling a failing account from a failing card.
//!
//! The same 503 or timeout can mean either. It is the account's until the card has drawn it again
//! while other cards were answered.

use std::{collections::HashMap, time::Duration};

use chrono::TimeDelta;
use simpoll_carrier::Failure;
use simpoll_coord::{Hold, HoldCause};
use simpoll_core::{CardId, Time};

/// Failures in a row that open the breaker.
const RUN: u32 = 3;
const MOST_SUSPECTS: usize = 10_000;
const LONGEST_RETRY_AFTER: Duration = Duration::from_hours(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Blame {
    /// The check fails, and the next comes after the normal interval.
    Card,
    /// The card keeps its place, and is handed back after this pause.
    Account(Duration),
}

pub(super) struct Verdict {
    pub blame: Blame,
    /// A hold to start now.
    pub hold: Option<Hold>,
}

#[derive(Default)]
pub(super) struct Breaker {
    pub open_calls: u32,
    /// The latest failure that may have been the account's.
    pub last_failure: Option<Time>,
    last_answer: Option<Time>,
    /// The failures since then: their number, the first card, and whether there was another.
    run: u32,
    first_of_run: Option<CardId>,
    run_has_several_cards: bool,
    suspects: HashMap<CardId, Suspect>,
}

#[derive(Clone, Copy)]
struct Suspect {
    last_failure: Time,
    /// How often it failed again although the account had answered in between.
    strikes: u32,
}

impl Breaker {
    pub fn answered(&mut self, card: CardId, now: Time) {
        (self.last_answer, self.run) = (Some(now), 0);
        (self.first_of_run, self.run_has_several_cards) = (None, false);
        if !self.suspects.is_empty() {
            self.suspects.remove(&card);
        }
    }

    /// `hold` is the one on record, even if its time has passed.
    pub fn failed(
        &mut self,
        card: CardId,
        failure: &Failure,
        hold: Option<&Hold>,
        now: Time,
    ) -> Verdict {
        let card_fails = Verdict { blame: Blame::Card, hold: None };
        let down = match failure {
            Failure::Card(_) | Failure::Batch(_) => return card_fails,
            Failure::HeldBack => return Verdict { blame: Blame::Account(backoff(0)), hold: None },
            Failure::SlowDown { retry_after, .. } => {
                return pause(HoldCause::Throttled, failure, *retry_after, hold, now);
            }
            Failure::Timeout(timeout) => {
                let strikes = self.suspect(card, now);
                let silent = self.last_answer.is_none_or(|answer| answer + *timeout / 2 < now);
                // Calls that began together time out together, and the first speaks for them all.
                let many = self.run + self.open_calls > RUN || hold.is_some();
                if strikes >= 1 || !silent || !many {
                    return card_fails;
                }
                true
            }
            Failure::Credentials(_) | Failure::Unavailable(_) | Failure::TokenExpired => {
                if self.suspect(card, now) >= 2 {
                    return card_fails;
                }
                let silent =
                    self.last_answer.is_none_or(|answer| now - answer > TimeDelta::minutes(1));
                hold.is_some() || (self.run >= RUN && (self.run_has_several_cards || silent))
            }
        };
        if down {
            pause(HoldCause::Down, failure, None, hold, now)
        } else {
            Verdict { blame: Blame::Account(backoff(self.run - 1)), hold: None }
        }
    }

    /// Adds a failure to the run. Answers with the card's strikes, or 0 if the account has not
    /// answered since the card last failed.
    fn suspect(&mut self, card: CardId, now: Time) -> u32 {
        (self.last_failure, self.run) = (Some(now), self.run + 1);
        self.run_has_several_cards |= *self.first_of_run.get_or_insert(card) != card;
        if self.suspects.len() >= MOST_SUSPECTS {
            self.suspects.clear();
        }
        let suspect =
            self.suspects.entry(card).or_insert(Suspect { last_failure: now, strikes: 0 });
        let singled_out = self.last_answer > Some(suspect.last_failure);
        *suspect = Suspect { last_failure: now, strikes: suspect.strikes + u32::from(singled_out) };
        if singled_out { suspect.strikes } else { 0 }
    }
}

fn pause(
    cause: HoldCause,
    failure: &Failure,
    asked_for: Option<Duration>,
    hold: Option<&Hold>,
    now: Time,
) -> Verdict {
    let strikes = hold.map_or(1, |hold| hold.strikes.saturating_add(1));
    let jittered = backoff(strikes + 1).mul_f64(0.75 + fastrand::f64() / 4.0);
    let until =
        now + asked_for.map_or(jittered, |wait| wait.clamp(backoff(0), LONGEST_RETRY_AFTER));
    // The other calls that were out when a hold began must not each lengthen it.
    let covered = hold.is_some_and(|hold| match asked_for {
        Some(_) => hold.until > now && hold.until + backoff(0) >= until,
        None => hold.until > now,
    });
    let hold = (!covered).then(|| Hold { cause, until, strikes, message: failure.to_string() });
    Verdict { blame: Blame::Account(Duration::ZERO), hold }
}

/// From a quarter of a second up to eight.
fn backoff(doublings: u32) -> Duration {
    Duration::from_millis(250 << doublings.min(5))
}

#[cfg(test)]
mod tests {
    use super::*;

    const TIMEOUT: Failure = Failure::Timeout(Duration::from_secs(30));

    fn at(seconds: i64) -> Time {
        Time::from_timestamp(seconds, 0).unwrap()
    }

    fn unavailable(breaker: &mut Breaker, card: i64, seconds: i64) -> Verdict {
        breaker.failed(CardId(card), &Failure::Unavailable("503".into()), None, at(seconds))
    }

    #[test]
    fn a_run_of_failures_over_several_cards_opens_the_breaker() {
        let mut breaker = Breaker::default();
        breaker.answered(CardId(9), at(0));
        let holds = [1, 2, 3].map(|card| unavailable(&mut breaker, card, 1).hold.is_some());
        assert_eq!(holds, [false, false, true]);
    }

    #[test]
    fn a_card_that_fails_while_others_are_answered_is_blamed_and_opens_nothing() {
        let mut breaker = Breaker::default();
        let mut blames = Vec::new();
        for round in 0..3 {
            breaker.answered(CardId(9), at(round * 2));
            let verdicts = [(); 4].map(|()| unavailable(&mut breaker, 1, round * 2 + 1));
            assert!(verdicts.iter().all(|verdict| verdict.hold.is_none()));
            blames.push(verdicts[0].blame == Blame::Card);
        }
        assert_eq!(blames, [false, false, true]);
    }

    #[test]
    fn one_timeout_is_the_cards_and_many_at_once_are_the_accounts() {
        let mut alone = Breaker { open_calls: 1, ..Breaker::default() };
        assert_eq!(alone.failed(CardId(1), &TIMEOUT, None, at(30)).blame, Blame::Card);

        let mut crowded = Breaker { open_calls: 50, ..Breaker::default() };
        assert!(crowded.failed(CardId(1), &TIMEOUT, None, at(30)).hold.is_some());
        crowded.answered(CardId(9), at(59));
        assert_eq!(crowded.failed(CardId(2), &TIMEOUT, None, at(60)).blame, Blame::Card);
    }

    #[test]
    fn a_request_to_slow_down_is_obeyed_at_once_and_for_as_long_as_asked() {
        let retry_after = Some(Duration::from_secs(7));
        let failure = Failure::SlowDown { retry_after, message: String::new() };
        let hold = Breaker::default().failed(CardId(1), &failure, None, at(0)).hold.unwrap();
        assert_eq!((hold.cause, hold.until), (HoldCause::Throttled, at(7)));
    }
}
