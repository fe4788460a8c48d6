//! Events in the order of their ids, for readers that must miss none.
//!
//! In PostgreSQL a transaction can commit after another that drew a higher id. But an insert locks
//! its table before it draws, and keeps the lock to the end. So once everyone who held that lock
//! when some id was visible has let go, no lower id can appear. Writers do nothing for this.

use std::time::Duration;

use simpoll_core::{Event, EventKind};
use tokio::time::{Instant, sleep};

use crate::{Db, Result, Store, sql::Table};

const WRITERS: &str = "SELECT virtualtransaction FROM pg_locks
    WHERE relation = 'card_events'::regclass AND mode = 'RowExclusiveLock'
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())";

impl Store {
    /// The id of an event that was the last one at the call, once all before it have been
    /// committed or rolled back. `None` if a writer takes longer than `patience`.
    pub async fn settled_event(&self, patience: Duration) -> Result<Option<i64>> {
        let deadline = Instant::now() + patience;
        let (last, mut writers) = {
            let mut db = self.read().await?;
            (db.last_event().await?, db.event_writers().await?)
        };
        let mut pause = Duration::from_millis(2);
        while !writers.is_empty() {
            if Instant::now() >= deadline {
                return Ok(None);
            }
            sleep(pause).await;
            pause = (pause * 2).min(Duration::from_millis(100));
            let current = self.read().await?.event_writers().await?;
            writers.retain(|writer| current.contains(writer));
        }
        Ok(Some(last))
    }
}

impl Db {
    /// 0 if there is none. Cleanup leaves the last event, so this never goes down.
    pub async fn last_event(&mut self) -> Result<i64> {
        self.one("SELECT coalesce(max(id), 0) FROM card_events", &[]).await
    }

    pub async fn last_removed_event(&mut self) -> Result<i64> {
        self.one("SELECT last_removed_event FROM cleanup WHERE id = 1", &[]).await
    }

    /// No `kinds` stands for all.
    pub async fn events_between(
        &mut self,
        after: i64,
        through: i64,
        kinds: &[EventKind],
        most: u32,
    ) -> Result<Vec<Event>> {
        let select = |condition| {
            Event::select(&format!("WHERE id > $1 AND id <= $2 {condition} ORDER BY id LIMIT $3"))
        };
        if kinds.is_empty() {
            self.all(&select(""), &[&after, &through, &most]).await
        } else {
            self.all(&select("AND kind = ANY($4)"), &[&after, &through, &most, &kinds]).await
        }
    }

    /// SQLite has one writer at a time, so its ids become visible in order.
    async fn event_writers(&mut self) -> Result<Vec<String>> {
        if self.is_postgres() { self.all(WRITERS, &[]).await } else { Ok(Vec::new()) }
    }
}
