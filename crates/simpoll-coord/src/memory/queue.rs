//! One lane's queue. `redis/lua/queues.lua` follows the same rules.

use std::iter;

use simpoll_core::{CardId, Time};

use super::{chunk::Pair, pair_set::PairSet};
use crate::{
    Backlog, Claim, Due, Placement, Requeue,
    score::{Score, claims_by_turns},
};

#[derive(Default)]
pub struct Queue {
    /// The same entries twice: as (card, score) and as (score, card).
    by_card: PairSet,
    by_score: PairSet,
    len: u64,
    /// `due` counts the scores up to `reached`, so a recount covers only the time since.
    reached: Score,
    due: u64,
    /// Which end of the due range gets the odd card of the next claim.
    newest_is_next: bool,
}

impl Queue {
    pub fn score(&self, card: CardId) -> Option<Score> {
        let (found, score) = self.by_card.first_from((card.0, i64::MIN))?;
        (found == card.0).then_some(Score(score))
    }

    pub fn first(&self) -> Option<Score> {
        self.by_score.first_from(PairSet::START).map(|(score, _)| Score(score))
    }

    pub fn count_due(&mut self, now: Time) -> u64 {
        let reached = Score::reached(now);
        if reached > self.reached {
            self.due += self.by_score.count(above(self.reached), above(reached)) as u64;
        } else if reached < self.reached {
            self.due -= self.by_score.count(above(reached), above(self.reached)) as u64;
        }
        self.reached = reached;
        self.due
    }

    pub fn backlog(&mut self, now: Time) -> Backlog {
        let oldest = self.by_score.first_from((0, i64::MIN)).map(|(score, _)| Score(score));
        let oldest_due = oldest.filter(|&score| score <= Score::reached(now));
        Backlog {
            queued: self.len,
            due: self.count_due(now),
            oldest_due: oldest_due.map(|score| score.time(now)),
        }
    }

    pub fn claim(&mut self, wanted: u64, until: Score, now: Time) -> Vec<Claim> {
        let count = wanted.min(self.count_due(now)) as usize;
        let entry = |(score, card): Pair| (Score(score), CardId(card));
        let ascending = iter::successors(self.by_score.first_from(PairSet::START), |&pair| {
            self.by_score.first_from(after(pair))
        });
        let descending = iter::successors(self.by_score.last_below(above(self.reached)), |&pair| {
            self.by_score.last_below(pair)
        });

        let urgent = ascending.clone().take(count).take_while(|pair| Score(pair.0).is_urgent());
        let routine = count - urgent.count();
        let newest = (routine + usize::from(self.newest_is_next)) / 2;
        let front: Vec<_> = ascending.take(count - newest).map(entry).collect();
        let mut back: Vec<_> = descending.take(newest).map(entry).collect();
        back.reverse();

        self.newest_is_next ^= routine % 2 == 1;
        for &(score, card) in front.iter().chain(&back) {
            self.shift(card, Some(score), Some(until));
        }
        claims_by_turns(&front, &back, until)
    }

    pub fn requeue(&mut self, Requeue { claim, next }: &Requeue, now: Time) {
        let old = self.score(claim.card);
        let next = next.map(|next| Score::of(next, now));
        let placed_anew = old.filter(|&old| old != Score::held_by(claim));
        self.shift(claim.card, old, placed_anew.into_iter().chain(next).min());
    }

    pub fn place(&mut self, card: CardId, placement: Placement, now: Time) {
        let old = self.score(card);
        let is_claimed = |old: Score| old.is_claim() && old > Score::reached(now);
        let new = match placement {
            Placement::Remove => None,
            Placement::NoLaterThan(due) => {
                let due = Score::of(due, now);
                Some(old.map_or(due, |old| due.min(old.unclaimed())))
            }
            Placement::Within { due, latest, even_if_claimed } => {
                let range = Score::at(due)..=Score::at(latest);
                Some(match old {
                    Some(old) if old.is_urgent() || is_claimed(old) && !even_if_claimed => old,
                    Some(old) if range.contains(&old) => old.unclaimed(),
                    _ => *range.start(),
                })
            }
            Placement::Urge { rank, only_if_due } => {
                let is_due = old.is_some_and(|old| old <= Score::reached(now));
                let urges = if only_if_due { is_due } else { !old.is_some_and(is_claimed) };
                old.into_iter().chain(urges.then(|| Score::of(Due::Urgent(rank), now))).min()
            }
        };
        self.shift(card, old, new);
    }

    fn shift(&mut self, CardId(card): CardId, from: Option<Score>, to: Option<Score>) {
        if from == to {
            return;
        }
        if let Some(score) = from {
            self.by_card.remove((card, score.0));
            self.by_score.remove((score.0, card));
            self.len -= 1;
            self.due -= u64::from(score <= self.reached);
        }
        if let Some(score) = to {
            self.by_card.insert((card, score.0));
            self.by_score.insert((score.0, card));
            self.len += 1;
            self.due += u64::from(score <= self.reached);
        }
    }
}

/// The least entry with a higher score.
fn above(score: Score) -> Pair {
    (score.0 + 1, i64::MIN)
}

/// The least entry that can follow this one.
fn after((score, card): Pair) -> Pair {
    card.checked_add(1).map_or(above(Score(score)), |card| (score, card))
}
