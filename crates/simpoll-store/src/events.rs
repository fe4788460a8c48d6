//! Events, written in the transaction that causes them.

use simpoll_core::{Card, Event, EventKind};

use crate::{Db, Result, sql::Table};

name_fields!(EventKind);
record!(Event in "card_events" { id, at, kind, card_id, iccid, pool_id, operator, detail });

impl Db {
    pub async fn append_events(&mut self, events: &[Event]) -> Result<()> {
        self.insert_rows(events, "").await
    }

    /// The card's events and those of its pool, the newest first.
    pub async fn timeline(&mut self, card: &Card, before: i64, most: u32) -> Result<Vec<Event>> {
        let mut events: Vec<Event> = Vec::new();
        for (column, id) in [("card_id", Some(card.id.0)), ("pool_id", card.pool_id.map(|id| id.0))]
        {
            let clauses =
                format!("WHERE {column} = $1 AND id < $2 ORDER BY {column} DESC, id DESC LIMIT $3");
            events.extend(self.all(&Event::select(&clauses), &[&id, &before, &most]).await?);
        }
        events.sort_unstable_by_key(|event| -event.id);
        events.truncate(most as usize);
        Ok(events)
    }
}
