//! A card's place in a queue, as one number.

use std::fmt;

use chrono::DateTime;
use simpoll_core::{CardId, Time};

use crate::{Claim, Due};

/// Half-milliseconds since 1970. Due times are even and claims are odd, so the score alone tells
/// whether a card is claimed. Urgent cards lie below zero, in one band per rank.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Score(pub i64);

const PER_SECOND: i64 = 2000;
const MICROS: i64 = 1_000_000 / PER_SECOND;
/// Wide enough for the time of arrival until the year 2286.
const BAND: i64 = 10_000_000_000 * PER_SECOND;
const MOST_URGENT: i64 = -256 * BAND;
/// The last second of the year 9999. Up to here, a double keeps half-milliseconds apart.
const LATEST: i64 = 253_402_300_799 * PER_SECOND;

impl Score {
    /// The highest score that is due at `now`.
    pub fn reached(now: Time) -> Self {
        Self((now.timestamp_micros() / MICROS).clamp(0, LATEST))
    }

    pub fn at(due: Time) -> Self {
        Self::reached(due).unclaimed()
    }

    pub fn of(due: Due, now: Time) -> Self {
        match due {
            Due::Urgent(rank) => Self(MOST_URGENT + i64::from(rank) * BAND + Self::at(now).0),
            Due::At(time) => Self::at(time),
        }
    }

    /// The first claim score after `end`.
    pub fn claimed_until(end: Time) -> Self {
        Self((Self::reached(end).0 + 1) | 1)
    }

    pub fn held_by(claim: &Claim) -> Self {
        Self::reached(claim.until)
    }

    /// Takes any score from Redis, where other software may have put it.
    pub fn from_seconds(seconds: f64) -> Self {
        Self(((seconds * PER_SECOND as f64).round() as i64).clamp(MOST_URGENT, LATEST))
    }

    pub fn is_urgent(self) -> bool {
        self.0 < 0
    }

    pub fn is_claim(self) -> bool {
        self.0 % 2 == 1
    }

    /// The same millisecond as a plain due time.
    pub fn unclaimed(self) -> Self {
        Self(self.0 & !1)
    }

    /// When the card falls due. An urgent one is due `now`.
    pub fn time(self, now: Time) -> Time {
        if self.is_urgent() { now } else { self.instant() }
    }

    fn due(self) -> Due {
        if self.is_urgent() {
            Due::Urgent(((self.0 - MOST_URGENT) / BAND) as u8)
        } else {
            Due::At(self.unclaimed().instant())
        }
    }

    fn instant(self) -> Time {
        DateTime::from_timestamp_micros(self.0 * MICROS).unwrap_or_default()
    }
}

/// Unix seconds, as Redis holds them.
impl fmt::Display for Score {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if self.is_urgent() { "-" } else { "" };
        let size = self.0.abs();
        write!(formatter, "{sign}{}.{:04}", size / PER_SECOND, size % PER_SECOND * 5)
    }
}

/// Orders the cards taken from the two ends of the due range, each given in queue order: the
/// urgent ones first, then the oldest and the newest by turns.
pub fn claims_by_turns(
    front: &[(Score, CardId)],
    back: &[(Score, CardId)],
    until: Score,
) -> Vec<Claim> {
    let until = until.instant();
    let claim = |&(score, card): &(Score, CardId)| Claim { card, was_due: score.due(), until };
    let mut claims = Vec::with_capacity(front.len() + back.len());
    let mut newest = back.iter().rev().map(claim);
    for entry in front {
        claims.push(claim(entry));
        if !entry.0.is_urgent() {
            claims.extend(newest.next());
        }
    }
    claims.extend(newest);
    claims
}
