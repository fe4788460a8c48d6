//! Packages. Whoever changes one holds the lock of its card or its pool.

use simpoll_core::{
    CardId, OnExhausted, Package, PackageId, PackageState, Period, PoolId, StartsOn, Time,
};

use crate::{Db, Result, sql::Table};

id_fields!(PackageId);
name_fields!(OnExhausted, PackageState, Period, StartsOn);
json_fields!(Vec<u8>);
record!(Package in "packages" {
    id, card_id, pool_id, name, state, allowance_bytes, used_bytes, overage_bytes, period,
    cycle_day, on_exhausted, thresholds, starts_at, starts_on, starts_after, expires_at,
    valid_days, valid_cycles, opening_used_bytes, period_start, renews_at, created_at,
    counts_from, takes_earlier_usage, period_number, previous_used_bytes, announced_percent,
    expiry_announced, next_change_at,
});

/// Whom time alone has changed something for.
#[derive(Debug, Default)]
pub struct DueOwners {
    pub cards: Vec<CardId>,
    pub pools: Vec<PoolId>,
}

impl Db {
    pub async fn packages_with_ids(&mut self, ids: &[PackageId]) -> Result<Vec<Package>> {
        self.all(&Package::select("WHERE id = ANY($1)"), &[&ids]).await
    }

    pub async fn package(&mut self, id: PackageId) -> Result<Option<Package>> {
        self.optional(&Package::select("WHERE id = $1"), &[&id]).await
    }

    /// In the order of their ids.
    pub async fn packages_of(
        &mut self,
        cards: &[CardId],
        pools: &[PoolId],
    ) -> Result<Vec<Package>> {
        let mut packages: Vec<Package> =
            self.all(&Package::select("WHERE card_id = ANY($1)"), &[&cards]).await?;
        if !pools.is_empty() {
            packages
                .extend(self.all(&Package::select("WHERE pool_id = ANY($1)"), &[&pools]).await?);
        }
        packages.sort_unstable_by_key(|package| package.id);
        Ok(packages)
    }

    pub async fn packages_after(
        &mut self,
        state: Option<PackageState>,
        after: PackageId,
        most: u32,
    ) -> Result<Vec<Package>> {
        let Some(state) = state else {
            return self
                .all(&Package::select("WHERE id > $1 ORDER BY id LIMIT $2"), &[&after, &most])
                .await;
        };
        let sql = Package::select("WHERE state = $1 AND id > $2 ORDER BY state, id LIMIT $3");
        self.all(&sql, &[&state, &after, &most]).await
    }

    /// Gives the packages their ids.
    pub async fn insert_packages(&mut self, packages: &mut [Package]) -> Result<()> {
        let mut ids: Vec<PackageId> = self.insert_rows_returning(packages, "RETURNING id").await?;
        ids.sort_unstable();
        packages.iter_mut().zip(ids).for_each(|(package, id)| package.id = id);
        Ok(())
    }

    /// Takes pairs of a package as it was read and as it should be.
    pub async fn save_packages(&mut self, pairs: &[(&Package, &Package)]) -> Result<()> {
        self.update_changed(pairs).await
    }

    /// Their references are free again afterwards.
    pub async fn delete_packages(&mut self, ids: &[PackageId]) -> Result<()> {
        if !ids.is_empty() {
            self.execute("DELETE FROM packages WHERE id = ANY($1)", &[&ids]).await?;
            self.execute("DELETE FROM package_orders WHERE package_id = ANY($1)", &[&ids]).await?;
        }
        Ok(())
    }

    /// The next start, renewal or expiry of a package, or end of an exemption.
    pub async fn next_timed_change(&mut self) -> Result<Option<Time>> {
        let sql =
            "SELECT (SELECT min(next_change_at) FROM packages WHERE next_change_at IS NOT NULL),
            (SELECT min(exempt_until) FROM iot_cards WHERE exempt_until IS NOT NULL)";
        let (package, exemption): (Option<Time>, Option<Time>) = self.one(sql, &[]).await?;
        Ok(package.into_iter().chain(exemption).min())
    }

    /// The longest overdue first.
    pub async fn owners_due(&mut self, now: Time, most: u32) -> Result<DueOwners> {
        let sql = "SELECT card_id, pool_id FROM packages WHERE next_change_at <= $1
            ORDER BY next_change_at LIMIT $2";
        let owners: Vec<(Option<CardId>, Option<PoolId>)> = self.all(sql, &[&now, &most]).await?;
        let sql =
            "SELECT id FROM iot_cards WHERE exempt_until <= $1 ORDER BY exempt_until LIMIT $2";
        let mut due = DueOwners { cards: self.all(sql, &[&now, &most]).await?, pools: Vec::new() };
        for (card, pool) in owners {
            due.cards.extend(card);
            due.pools.extend(pool);
        }
        Ok(due)
    }

    /// Removes the packages, commands and usage of cards that are gone.
    pub async fn forget_cards(&mut self, cards: &[CardId]) -> Result<()> {
        let packages = self.packages_of(cards, &[]).await?;
        self.delete_packages(&packages.iter().map(|package| package.id).collect::<Vec<_>>())
            .await?;
        for table in ["card_commands", "card_usage"] {
            self.execute(&format!("DELETE FROM {table} WHERE card_id = ANY($1)"), &[&cards])
                .await?;
        }
        Ok(())
    }
}
