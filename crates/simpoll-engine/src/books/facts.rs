//! Entering what a carrier has said about a card.

use serde_json::json;
use simpoll_core::{CarrierStatus, EventKind, Reading, RealName, RealNameOutcome, Time, Urgency};

use super::Books;

/// Each of these judges the card. `asked_at` is when the call began.
impl Books<'_> {
    pub fn learn_usage(&mut self, at: usize, reading: Reading, asked_at: Time) {
        self.cards[at].checks.last_card_data_check_at = Some(self.now);
        self.cases[at].usage_asked_at = Some(asked_at);
        let earlier = (&self.cards[at].meter).into();
        let booking = self.ledger(at).read(reading, asked_at);
        self.note_pace(at, earlier, booking.bytes);
        self.history.extend(booking.history.map(|change| (self.cards[at].id, change)));
        // A check that merely comes across a month's renewal must not rush its resume.
        self.judge(at, if booking.bytes == 0 { Urgency::Bulk } else { Urgency::Prompt });
        if booking.bytes > 0 {
            self.switch(at).doubt_status();
        }
    }

    /// A statement ends in the past, so it does not count as the card's usage check.
    pub fn learn_statement(&mut self, at: usize, reading: Reading, asked_at: Time) {
        let mut ledger = self.ledger(at);
        let closing = ledger.meter.close_last_cycle(reading, &ledger.own.calendar);
        let changes = closing.into_iter().chain(ledger.read(reading, asked_at).history);
        self.history.extend(changes.map(|change| (self.cards[at].id, change)));
        self.judge(at, Urgency::Bulk);
    }

    pub fn learn_status(&mut self, at: usize, status: &CarrierStatus, asked_at: Time) {
        let Some(urgency) = self.switch(at).read_status(status.network, asked_at) else { return };
        let card = &mut self.cards[at];
        card.last_status_check_at = Some(self.now);
        (card.carrier_status, card.data_block) =
            (Some(status.code.clone()), status.data_block.clone());
        self.judge(at, urgency);
        self.cases[at].wants_status = false;
    }

    pub fn learn_real_name(
        &mut self,
        at: usize,
        answer: RealName,
        asked_at: Time,
    ) -> RealNameOutcome {
        let old_status = self.cards[at].profile.real_name_status;
        let outcome = self.cards[at].learn_real_name(answer, asked_at, self.now);
        if outcome == RealNameOutcome::Changed {
            let detail = json!({ "old_status": old_status, "new_status": answer });
            self.record(at, EventKind::RealNameChanged, detail);
            self.switch(at).real_name_changed(answer);
            self.judge(at, Urgency::Prompt);
        }
        outcome
    }
}
