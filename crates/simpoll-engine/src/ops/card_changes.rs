//! Edits of cards, with all that follows for their usage, packages and stops.

use serde_json::json;
use simpoll_core::{Caller, Card, EventKind, StopReason, Urgency};
use simpoll_store::{Db, Result};

use super::stops::hold_by;
use crate::{
    CardEdit, Engine,
    books::{Books, Closed},
};

#[derive(Clone, Debug, Default)]
pub(crate) struct CardChange {
    /// It must have passed [`Engine::check_edit`].
    pub edit: CardEdit,
    /// Set if another system has stopped the card. With reasons, the stop becomes ours.
    pub stopped_for: Option<Vec<StopReason>>,
}

impl Engine {
    /// Takes locked cards in the order of their ids, and a change for each.
    pub(crate) async fn change_cards(
        &self,
        db: &mut Db,
        caller: &Caller,
        cards: Vec<Card>,
        changes: &[CardChange],
    ) -> Result<Closed> {
        let named = cards.iter().zip(changes).filter_map(|(card, CardChange { edit, .. })| {
            let account = edit.account.as_ref().unwrap_or(&card.profile.account);
            Some((edit.pool.as_ref()?.as_deref()?, account.clone()))
        });
        // Reversed, so that a new pool follows the account of its first card.
        let pools = self.ensure_pools(db, named.rev().collect()).await?;
        let urgency = if cards.len() == 1 { Urgency::Prompt } else { Urgency::Bulk };
        let mut books =
            Books::open(self, db, cards, &pools.values().copied().collect::<Vec<_>>()).await?;
        books.sign(caller, None);
        for (at, CardChange { edit, stopped_for }) in changes.iter().enumerate() {
            let before = books.cards[at].clone();
            books.revise(at, |card| edit.apply(card));
            if books.cards[at] != before {
                let detail = json!({ "before": edit.undoing(&before), "after": edit });
                books.record(at, EventKind::CardEdited, detail);
            }
            if let Some(name) = &edit.pool {
                books.set_pool(at, name.as_ref().and_then(|name| pools.get(name).copied()));
            }
            if let Some(reasons) = stopped_for {
                let hold = hold_by(caller, StopReason::Manual, Some("imported"), books.now);
                books.switch(at).adopt(reasons, &hold);
            }
        }
        books.judge_all(urgency);
        books.close(db).await
    }
}
