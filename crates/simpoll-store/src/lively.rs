//! The few cards that have just shown life. They have a table of their own so that `iot_cards`
//! needs no further index.

use simpoll_core::{CardId, Time};

use crate::{Db, Result};

struct LivelyCard {
    card_id: CardId,
    since: Time,
}
record!(LivelyCard in "lively_cards" { card_id, since });

impl Db {
    pub async fn mark_lively(&mut self, cards: &[CardId], since: Time) -> Result<()> {
        let rows: Vec<_> = cards.iter().map(|&card_id| LivelyCard { card_id, since }).collect();
        self.insert_rows(&rows, "ON CONFLICT (card_id) DO UPDATE SET since = excluded.since").await
    }

    /// The latest first.
    pub async fn lively_cards(&mut self, most: u32) -> Result<Vec<(CardId, Time)>> {
        let sql = "SELECT card_id, since FROM lively_cards ORDER BY since DESC LIMIT $1";
        self.all(sql, &[&most]).await
    }

    /// Leaves a card that has shown life again after `since`.
    pub async fn unmark_lively(&mut self, cards: &[CardId], since: Time) -> Result<()> {
        let sql = "DELETE FROM lively_cards WHERE card_id = ANY($1) AND since <= $2";
        self.execute(sql, &[&cards, &since]).await.map(drop)
    }
}
