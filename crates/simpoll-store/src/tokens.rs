//! API tokens. Only their hashes are stored.

use chrono::{DateTime, Utc};
use serde::Serialize;
use simpoll_core::Role;
use utoipa::ToSchema;

use crate::{Db, Result, sql::Table};

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct ApiToken {
    pub name: String,
    pub role: Role,
    pub created_at: DateTime<Utc>,
}

name_fields!(Role);
record!(ApiToken in "api_tokens" { name, role, created_at });

impl Db {
    pub async fn tokens(&mut self) -> Result<Vec<ApiToken>> {
        self.all(&ApiToken::select("ORDER BY id"), &[]).await
    }

    pub async fn token_with_hash(&mut self, secret_hash: &str) -> Result<Option<ApiToken>> {
        self.optional(&ApiToken::select("WHERE secret_hash = $1"), &[&secret_hash]).await
    }

    /// Answers false if the name is taken.
    pub async fn insert_token(&mut self, token: &ApiToken, secret_hash: &str) -> Result<bool> {
        let sql = "INSERT INTO api_tokens (name, role, created_at, secret_hash)
            VALUES ($1, $2, $3, $4) ON CONFLICT (name) DO NOTHING";
        let ApiToken { name, role, created_at } = token;
        Ok(self.execute(sql, &[name, role, created_at, &secret_hash]).await? == 1)
    }

    /// Answers false if there is none of that name.
    pub async fn delete_token(&mut self, name: &str) -> Result<bool> {
        Ok(self.execute("DELETE FROM api_tokens WHERE name = $1", &[&name]).await? == 1)
    }
}
