//! Walks over one account's cards, a range of ids at a time, to find those worth a call.
//!
//! The `|| ''` keeps the planner on the primary key, so that the range bounds each query's work.

use std::ops::Range;

use simpoll_core::{AccountName, CardId, Checks, Meter, Profile};

use crate::{Db, Result, sql::Columns};

impl Db {
    pub async fn meters(
        &mut self,
        account: &AccountName,
        ids: Range<i64>,
    ) -> Result<Vec<(CardId, Profile, Checks, Meter)>> {
        let sql = format!(
            "SELECT id, {}, {}, {} FROM iot_cards
            WHERE id >= $1 AND id < $2 AND account || '' = $3 ORDER BY id",
            Profile::names(),
            Checks::names(),
            Meter::names()
        );
        self.all(&sql, &[&ids.start, &ids.end, account]).await
    }

    /// Each card with the bytes left in its own packages, and in its even share of its pool's.
    /// Cards whose last usage check failed are left out.
    pub async fn bytes_left(
        &mut self,
        account: &AccountName,
        ids: Range<i64>,
    ) -> Result<Vec<(CardId, Profile, Checks, i64)>> {
        let sql = format!(
            "SELECT id, {}, {},
                CAST(coalesce((SELECT sum(allowance_bytes - used_bytes) FROM packages
                    WHERE card_id = card.id AND state || '' = 'active'), 0)
                + coalesce((SELECT sum((allowance_bytes - used_bytes) / members + 1)
                    FROM packages JOIN pools ON pools.id = packages.pool_id
                    WHERE packages.pool_id = card.pool_id AND members > 0
                    AND state || '' = 'active'), 0) AS BIGINT)
            FROM iot_cards card
            WHERE id >= $1 AND id < $2 AND account || '' = $3
            AND coalesce(last_error, '') NOT LIKE 'carddata%'",
            Profile::names(),
            Checks::names()
        );
        self.all(&sql, &[&ids.start, &ids.end, account]).await
    }
}
