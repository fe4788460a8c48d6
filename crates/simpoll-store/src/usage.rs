//! Usage by card and day.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use simpoll_core::{CardId, DayUsage, HistoryChange, Meter, MeterMemory};

use crate::{Db, Result};

json_fields!(MeterMemory);
record!(Meter {
    usage_cycle,
    cycle_used_bytes,
    usage_as_of,
    usage_day,
    day_used_bytes,
    meter_memory
});
record!(DayUsage { day, used_bytes });

struct UsageRow {
    card_id: CardId,
    usage: DayUsage,
}
record!(UsageRow in "card_usage" { card_id, usage });

impl Db {
    /// The newest first, and without the day that is still on the card's row.
    pub async fn usage_days(
        &mut self,
        card: CardId,
        from: NaiveDate,
        to: NaiveDate,
        most: u32,
    ) -> Result<Vec<DayUsage>> {
        let sql = "SELECT day, used_bytes FROM card_usage
            WHERE card_id = $1 AND day >= $2 AND day <= $3 AND used_bytes > 0
            ORDER BY day DESC LIMIT $4";
        self.all(sql, &[&card, &from, &to, &most]).await
    }

    /// Each card's days with usage, in order. One statement reads both places that a day can be in.
    pub async fn usage_of_cards(
        &mut self,
        cards: &[CardId],
        from: NaiveDate,
        to: NaiveDate,
    ) -> Result<Vec<(CardId, DayUsage)>> {
        let sql = "SELECT card_id, day, CAST(sum(used_bytes) AS BIGINT) FROM (
                SELECT card_id, day, used_bytes FROM card_usage WHERE card_id = ANY($1)
                UNION ALL SELECT id, usage_day, day_used_bytes FROM iot_cards WHERE id = ANY($1)
            ) AS days WHERE day >= $2 AND day <= $3 AND used_bytes > 0
            GROUP BY card_id, day ORDER BY card_id, day";
        self.all(sql, &[&cards, &from, &to]).await
    }

    /// The cards must be locked.
    pub async fn change_history(&mut self, changes: &[(CardId, HistoryChange)]) -> Result<()> {
        let mut added: BTreeMap<(CardId, NaiveDate), i64> = BTreeMap::new();
        for (card, change) in changes {
            if let HistoryChange::Add(usage) = change {
                *added.entry((*card, usage.day)).or_default() += usage.used_bytes;
            }
        }
        self.add_usage(added).await?;
        for &(card, change) in changes {
            if let HistoryChange::TakeBack(bytes) = change {
                self.take_back_usage(card, bytes).await?;
            }
        }
        Ok(())
    }

    async fn take_back_usage(&mut self, card: CardId, mut bytes: i64) -> Result<()> {
        let sql = "SELECT day, used_bytes FROM card_usage WHERE card_id = $1 ORDER BY day DESC";
        let mut taken = BTreeMap::new();
        for DayUsage { day, used_bytes } in self.all(sql, &[&card]).await? {
            if bytes > 0 {
                taken.insert((card, day), -bytes.min(used_bytes));
                bytes -= used_bytes;
            }
        }
        self.add_usage(taken).await
    }

    async fn add_usage(&mut self, days: BTreeMap<(CardId, NaiveDate), i64>) -> Result<()> {
        let row = |((card_id, day), used_bytes)| UsageRow {
            card_id,
            usage: DayUsage { day, used_bytes },
        };
        let clauses = "ON CONFLICT (card_id, day)
            DO UPDATE SET used_bytes = card_usage.used_bytes + excluded.used_bytes";
        self.insert_rows(&days.into_iter().map(row).collect::<Vec<_>>(), clauses).await
    }
}
