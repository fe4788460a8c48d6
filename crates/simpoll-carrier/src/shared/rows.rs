//! The rows of a batch answer, matched to the cards that were asked for.

use std::collections::HashMap;

use simpoll_core::{Facts, Iccid};

use crate::{Answers, CardFailure, CardRef, Failure};

/// Matches by ICCID, in whichever spelling, and never by position. A card without a row fails
/// alone, and so does one with two rows that disagree.
pub(crate) fn match_rows<S: AsRef<str>>(
    cards: &[CardRef<'_>],
    rows: impl IntoIterator<Item = (S, Result<Facts, CardFailure>)>,
) -> Answers {
    let mut answers = HashMap::with_capacity(cards.len());
    for (iccid, answer) in rows {
        answers
            .entry(canonical(iccid.as_ref()))
            .and_modify(|earlier| {
                if *earlier != answer {
                    *earlier = Err(CardFailure::unreadable("two rows for this card disagree"));
                }
            })
            .or_insert(answer);
    }
    let answer_for = |card: &CardRef<'_>| {
        answers.get(&canonical(card.iccid.as_str())).cloned().unwrap_or(Err(CardFailure::NotFound))
    };
    cards.iter().map(answer_for).collect()
}

/// For carriers without batches. A caller that brings several cards anyway is told to split them.
pub(crate) fn only_card<'a>(cards: &[CardRef<'a>]) -> Result<CardRef<'a>, Failure> {
    match cards {
        [card] => Ok(*card),
        _ => Err(Failure::Batch(CardFailure::Unsupported)),
    }
}

fn canonical(iccid: &str) -> Iccid {
    iccid.parse().unwrap_or_else(|_| Iccid::from_stored(iccid))
}
