//! Pools. A transaction locks them after its cards, and in the order of their ids.

use chrono::{DateTime, Utc};
use serde::Serialize;
use simpoll_core::{AccountName, CardId, Pace, PoolId};
use utoipa::ToSchema;

use crate::{Db, Result, sql::Table};

/// Cards that share packages. They may belong to different accounts.
#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct Pool {
    pub id: PoolId,
    pub name: String,
    /// The account by whose cycle day and time zone the pool's packages renew.
    pub account: AccountName,
    pub members: i64,
    pub created_at: DateTime<Utc>,
    #[serde(skip)]
    pub pace: Pace,
}

id_fields!(PoolId);
record!(Pool in "pools" { id, name, account, members, created_at, pace });

impl Db {
    /// In the order of their ids.
    pub async fn pools(&mut self, ids: &[PoolId]) -> Result<Vec<Pool>> {
        self.pools_where("WHERE id = ANY($1) ORDER BY id", ids).await
    }

    /// As [`Self::pools`].
    pub async fn lock_pools(&mut self, ids: &[PoolId]) -> Result<Vec<Pool>> {
        self.pools_where("WHERE id = ANY($1) ORDER BY id FOR UPDATE", ids).await
    }

    pub async fn pools_named(&mut self, names: &[&str]) -> Result<Vec<Pool>> {
        self.all(&Pool::select("WHERE name = ANY($1)"), &[&names]).await
    }

    pub async fn pools_after(&mut self, after: PoolId, most: u32) -> Result<Vec<Pool>> {
        self.all(&Pool::select("WHERE id > $1 ORDER BY id LIMIT $2"), &[&after, &most]).await
    }

    pub async fn pool_members(
        &mut self,
        pool: PoolId,
        after: CardId,
        most: u32,
    ) -> Result<Vec<CardId>> {
        let sql = "SELECT id FROM iot_cards WHERE pool_id = $1 AND id > $2
            ORDER BY pool_id, id LIMIT $3";
        self.all(sql, &[&pool, &after, &most]).await
    }

    /// Answers with the ids of those whose names were free.
    pub async fn insert_pools(&mut self, pools: &[Pool]) -> Result<Vec<PoolId>> {
        self.insert_rows_returning(pools, "ON CONFLICT (name) DO NOTHING RETURNING id").await
    }

    /// Takes pairs of a pool as it was locked and as it should be.
    pub async fn save_pools(&mut self, pairs: &[(&Pool, &Pool)]) -> Result<()> {
        self.update_changed(pairs).await
    }

    pub async fn delete_pool(&mut self, id: PoolId) -> Result<()> {
        self.execute("DELETE FROM pools WHERE id = $1", &[&id]).await.map(drop)
    }

    async fn pools_where(&mut self, clauses: &str, ids: &[PoolId]) -> Result<Vec<Pool>> {
        if ids.is_empty() {
            Ok(Vec::new())
        } else {
            self.all(&Pool::select(clauses), &[&ids]).await
        }
    }
}
