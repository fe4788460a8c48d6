//! What the books tell the schedule: signs of life, and how soon the next reading is needed.

use simpoll_core::{CardId, EventKind, Meter};
use simpoll_store::{Db, Result};

use super::Books;

/// Buyers come one by one. More signs than this at once are a bulk action, which ends the cards'
/// back-off but earns them no precedence.
const MOST_LIVELY_AT_ONCE: usize = 100;

impl Books<'_> {
    pub fn show_life(&mut self, at: usize) {
        let card = &mut self.cards[at];
        if card.profile.awaits_verification() {
            card.checks.last_sign_of_life_at = Some(self.now);
        }
    }

    /// Follows a reading that booked `bytes`. `earlier` is the meter as it was before.
    pub(super) fn note_pace(&mut self, at: usize, earlier: Earlier, bytes: i64) {
        let card = &mut self.cards[at];
        let calendar = &self.cases[at].wallet.calendar;
        let cycle_start = || card.meter.usage_cycle.map(|cycle| calendar.start_of(cycle));
        let Some((from, to)) = earlier.as_of.or_else(cycle_start).zip(card.meter.usage_as_of)
        else {
            return;
        };
        if from == to {
            return;
        }
        // A figure that moves in steps holds a whole step's usage, however soon it is read again.
        let from = from.min(to - calendar.usage_refresh);
        card.pace.observe(bytes, from, to);
        if let Some(book) = card.pool_id.and_then(|id| self.pools.get_mut(&id)) {
            book.pool.pace.observe(bytes, from, to);
        }
        // What a card's very first reading shows may be a factory test from long ago.
        if bytes > 0 && earlier.as_of.is_some() && !earlier.had_usage {
            self.show_life(at);
        }
    }

    pub(super) async fn update_outlook(&mut self, db: &mut Db) -> Result<()> {
        use EventKind::{CardEdited, PackageCreated, RealNameChanged};

        let signs = (self.events.iter())
            .filter(|event| matches!(event.kind, CardEdited | PackageCreated | RealNameChanged));
        let signs: Vec<usize> = signs.filter_map(|event| self.find(event.card_id?)).collect();
        signs.into_iter().for_each(|at| self.show_life(at));

        let mut lively: Vec<CardId> = Vec::new();
        for at in 0..self.cards.len() {
            let remaining = self.ledger(at).remaining_bytes();
            let (card, refresh) =
                (&mut self.cards[at], self.cases[at].wallet.calendar.usage_refresh);
            let pool = card.pool_id.and_then(|id| self.pools.get(&id)).map(|book| &book.pool.pace);
            card.checks.safe_usage_wait = card.pace.safe_wait(pool, remaining, refresh);
            if card.checks.last_sign_of_life_at != self.locked[at].checks.last_sign_of_life_at {
                lively.push(card.id);
            }
        }
        if lively.len() <= MOST_LIVELY_AT_ONCE {
            db.mark_lively(&lively, self.now).await?;
        }
        Ok(())
    }
}

/// As much of a meter as it takes to judge the reading that follows.
pub(super) struct Earlier {
    as_of: Option<simpoll_core::Time>,
    had_usage: bool,
}

impl From<&Meter> for Earlier {
    fn from(meter: &Meter) -> Self {
        Self { as_of: meter.usage_as_of, had_usage: meter.usage_day.is_some() }
    }
}
