//! The brakes on automatic stops, and the policies that go with them.

use simpoll_core::{AccountName, Brake, Policies, Policy, PolicyScope, StopReason};

use crate::{Db, Result};

json_fields!(Brake, Policy);
name_fields!(PolicyScope);

impl Db {
    pub async fn brakes(&mut self) -> Result<Vec<(AccountName, StopReason, Brake)>> {
        self.all("SELECT account, reason, recent_stops FROM brakes ORDER BY account, reason", &[])
            .await
    }

    /// A transaction locks brakes after its pools, in the order of their accounts and reasons.
    pub async fn lock_brake(&mut self, account: &AccountName, reason: StopReason) -> Result<Brake> {
        let sql = "INSERT INTO brakes VALUES ($1, $2, $3) ON CONFLICT (account, reason)
            DO UPDATE SET recent_stops = brakes.recent_stops RETURNING recent_stops";
        self.one(sql, &[account, &reason, &Brake::default()]).await
    }

    pub async fn save_brake(
        &mut self,
        account: &AccountName,
        reason: StopReason,
        brake: &Brake,
    ) -> Result<()> {
        let sql = "UPDATE brakes SET recent_stops = $3 WHERE account = $1 AND reason = $2";
        self.execute(sql, &[account, &reason, brake]).await.map(drop)
    }

    pub async fn holds_stops(&mut self, account: &AccountName, reason: StopReason) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM card_commands
            WHERE state = 'held' AND account = $1 AND reason = $2)";
        self.one(sql, &[account, &reason]).await
    }

    pub async fn held_stops(&mut self) -> Result<Vec<(AccountName, StopReason, i64)>> {
        let sql = "SELECT account, reason, count(*) FROM card_commands WHERE state = 'held'
            GROUP BY account, reason";
        self.all(sql, &[]).await
    }

    /// Stops counting at `most`.
    pub async fn count_cards(&mut self, account: &AccountName, most: u32) -> Result<u32> {
        let sql =
            "SELECT count(*) FROM (SELECT 1 FROM iot_cards WHERE account = $1 LIMIT $2) AS cards";
        self.one(sql, &[account, &most]).await
    }

    pub async fn policies(&mut self) -> Result<Policies> {
        let mut policies = Policies::default();
        for (scope, name, policy) in
            self.all("SELECT scope, name, policy FROM stop_policies", &[]).await?
        {
            match scope {
                PolicyScope::Account => policies.accounts.insert(name, policy),
                PolicyScope::Tag => policies.tags.insert(name, policy),
            };
        }
        Ok(policies)
    }

    /// `None` removes it.
    pub async fn set_policy(
        &mut self,
        scope: PolicyScope,
        name: &str,
        policy: Option<&Policy>,
    ) -> Result<()> {
        let upsert = "INSERT INTO stop_policies VALUES ($1, $2, $3)
            ON CONFLICT (scope, name) DO UPDATE SET policy = excluded.policy";
        let delete = "DELETE FROM stop_policies WHERE scope = $1 AND name = $2";
        match policy {
            Some(policy) => self.execute(upsert, &[&scope, &name, policy]).await.map(drop),
            None => self.execute(delete, &[&scope, &name]).await.map(drop),
        }
    }
}
