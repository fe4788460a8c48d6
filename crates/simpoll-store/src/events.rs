//! Events, written in the transaction that causes them.

use simpoll_core::{Event, EventKind};

use crate::{Db, Result};

name_fields!(EventKind);
record!(Event in "card_events" { id, at, kind, card_id, iccid, operator, detail });

impl Db {
    pub async fn append_events(&mut self, events: &[Event]) -> Result<()> {
        self.insert_rows(events, "").await
    }
}
