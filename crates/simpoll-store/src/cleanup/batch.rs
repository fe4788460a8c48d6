//! Finding, counting and removing old rows, a small batch at a time.

use chrono::NaiveDate;
use simpoll_core::Time;

use super::plans::{Part, Records, Walk};
use crate::{Db, Result, sql::Param};

/// No statement looks at more keys than this, or removes more rows.
const BATCH: u32 = 1000;

pub struct Progress {
    pub rows: u64,
    /// The key after which the walk goes on. `None` when it is over.
    pub next: Option<i64>,
}

/// The owners whose rows go.
struct Batch {
    keys: Box<[i64]>,
    /// Narrows it to their rows before this day.
    before_day: Option<NaiveDate>,
    next: Option<i64>,
}

impl Db {
    pub async fn remove_expired(
        &mut self,
        records: Records,
        cutoff: Time,
        after: i64,
    ) -> Result<Progress> {
        let walk = records.plan().walk;
        let batch = self.next_batch(&walk, cutoff, after).await?;
        let mut rows = 0;
        for part in walk.targets() {
            let Part { table, primary_key, owner } = part;
            let (chosen, params) = batch.select(part, BATCH);
            // Without the repeated bound, SQLite would go through each of a card's days.
            let bound = batch.bound();
            let sql = format!("DELETE FROM {table} WHERE ({primary_key}) IN ({chosen}) {bound}");
            let removed = self.execute(&sql, &params).await?;
            rows += removed;
            let may_have_more = removed == u64::from(BATCH) && owner != primary_key;
            if may_have_more {
                return Ok(Progress { rows, next: Some(after) });
            }
        }
        if let (Records::Events, Some(last)) = (records, batch.keys.last()) {
            self.execute("UPDATE cleanup SET last_removed_event = $1", &[last]).await?;
        }
        Ok(Progress { rows, next: batch.next })
    }

    /// Counts what the same batch would remove, but stops at `most` in each table.
    pub async fn count_expired(
        &mut self,
        records: Records,
        cutoff: Time,
        after: i64,
        most: u32,
    ) -> Result<Progress> {
        let walk = records.plan().walk;
        let batch = self.next_batch(&walk, cutoff, after).await?;
        let mut rows = 0;
        for part in walk.targets() {
            let (chosen, params) = batch.select(part, most);
            let sql = format!("SELECT count(*) FROM ({chosen}) AS chosen");
            rows += u64::from(self.one::<u32>(&sql, &params).await?);
        }
        Ok(Progress { rows, next: batch.next })
    }

    async fn next_batch(&mut self, walk: &Walk, cutoff: Time, after: i64) -> Result<Batch> {
        let (Walk::Log { table, expired } | Walk::Whole { table, expired, .. }) = walk else {
            return self.next_cards_with_usage(cutoff, after).await;
        };
        let sql = format!(
            "SELECT id, coalesce({expired}, FALSE) FROM {table} WHERE id > $2
            ORDER BY id LIMIT {BATCH}"
        );
        let mut rows: Vec<(i64, bool)> = self.all(&sql, &[&cutoff, &after]).await?;
        if let Walk::Log { .. } = walk {
            rows.truncate(rows.iter().take_while(|(_, expired)| *expired).count());
        }
        let next = rows.get(BATCH as usize - 1).map(|(last, _)| *last);
        let keys = rows.into_iter().filter_map(|(id, expired)| expired.then_some(id)).collect();
        Ok(Batch { keys, before_day: None, next })
    }

    async fn next_cards_with_usage(&mut self, cutoff: Time, after: i64) -> Result<Batch> {
        let sql = "SELECT min(card_id) FROM card_usage WHERE card_id > $1";
        let first: Option<i64> = self.one(sql, &[&after]).await?;
        let ids = first.into_iter().flat_map(|first| (first..=i64::MAX).take(BATCH as usize));
        let keys: Box<[i64]> = ids.collect();
        Ok(Batch { next: keys.last().copied(), keys, before_day: Some(cutoff.date_naive()) })
    }
}

impl Batch {
    fn select(&self, part: Part, most: u32) -> (String, Vec<&dyn Param>) {
        let Part { table, primary_key, owner } = part;
        let mut params: Vec<&dyn Param> = vec![&self.keys];
        params.extend(self.before_day.as_ref().map(|day| day as &dyn Param));
        let condition = format!("{owner} = ANY($1) {}", self.bound());
        (format!("SELECT {primary_key} FROM {table} WHERE {condition} LIMIT {most}"), params)
    }

    fn bound(&self) -> &'static str {
        if self.before_day.is_some() { "AND day < $2" } else { "" }
    }
}
