//! The callers' references for packages, by which a repeated order is recognised.

use simpoll_core::{Iccid, PackageId, Terms};

use crate::{Db, Result, sql::Table};

#[derive(Clone, Debug)]
pub struct PlacedOrder {
    pub reference: String,
    /// `None` while it is parked, until its card is imported.
    pub package_id: Option<PackageId>,
    /// Keeps a card's parked orders in the order of their file.
    pub position: i64,
    pub iccid: Option<Iccid>,
    pub pool: Option<String>,
    pub terms: Terms,
}

json_fields!(Terms);
record!(PlacedOrder in "package_orders" {
    reference, package_id, position, iccid, pool, terms,
});

impl Db {
    pub async fn orders(&mut self, references: &[&str]) -> Result<Vec<PlacedOrder>> {
        self.all(&PlacedOrder::select("WHERE reference = ANY($1)"), &[&references]).await
    }

    pub async fn references_of(&mut self, ids: &[PackageId]) -> Result<Vec<(PackageId, String)>> {
        let sql = "SELECT package_id, reference FROM package_orders WHERE package_id = ANY($1)";
        self.all(sql, &[&ids]).await
    }

    pub async fn parked_orders(&mut self, cards: &[Iccid]) -> Result<Vec<PlacedOrder>> {
        let any =
            "SELECT iccid FROM package_orders WHERE package_id IS NULL ORDER BY iccid LIMIT 1";
        if self.optional::<Option<Iccid>>(any, &[]).await?.is_none() {
            return Ok(Vec::new());
        }
        let clauses = "WHERE package_id IS NULL AND iccid = ANY($1) ORDER BY position, reference";
        self.all(&PlacedOrder::select(clauses), &[&cards]).await
    }

    /// In the order of their positions.
    pub async fn parked_orders_after(&mut self, after: i64, most: u32) -> Result<Vec<PlacedOrder>> {
        let clauses = "WHERE package_id IS NULL AND position > $1 ORDER BY position LIMIT $2";
        self.all(&PlacedOrder::select(clauses), &[&after, &most]).await
    }

    /// Answers with the number that were dropped.
    pub async fn drop_parked_orders(&mut self) -> Result<u64> {
        self.execute("DELETE FROM package_orders WHERE package_id IS NULL", &[]).await
    }

    /// Fails with [`crate::Error::Duplicate`] if another transaction has taken a reference.
    pub async fn insert_orders(&mut self, orders: &[PlacedOrder]) -> Result<()> {
        self.insert_rows(orders, "").await
    }

    pub async fn delete_orders(&mut self, references: &[&str]) -> Result<()> {
        let sql = "DELETE FROM package_orders WHERE reference = ANY($1)";
        self.execute(sql, &[&references]).await.map(drop)
    }
}
