//! Named API tokens. They are random and long, so a plain hash keeps them safe.

use secrecy::ExposeSecret;
use serde::Serialize;
use serde_json::json;
use sha2::{Digest, Sha256};
use simpoll_core::{Caller, Role, Time};
pub use simpoll_store::ApiToken;
use simpoll_store::{AuditRecord, Db, Store};
use utoipa::ToSchema;

use crate::{Engine, Error, Result};

/// Manages tokens. It needs only the database, so it works while no server runs.
pub struct Tokens<'a> {
    pub store: &'a Store,
    pub operator: &'a str,
    pub now: Time,
}

#[derive(Serialize, ToSchema)]
pub struct IssuedToken {
    #[serde(flatten)]
    pub record: ApiToken,
    /// Shown this once.
    pub token: String,
}

impl Engine {
    /// `None` if no token has this secret.
    pub async fn authenticate(&self, secret: &str) -> Result<Option<Caller>> {
        let secret_hash = hash(secret);
        // Comparing hashes tells nothing about the secret, however long the comparison takes.
        if self.admin_token.as_ref().is_some_and(|own| hash(own.expose_secret()) == secret_hash) {
            return Ok(Some(Caller { name: "admin".into(), role: Role::Admin }));
        }
        let token = self.store.read().await?.token_with_hash(&secret_hash).await?;
        Ok(token.map(|token| Caller { name: token.name, role: token.role }))
    }

    pub fn tokens<'a>(&'a self, operator: &'a str) -> Tokens<'a> {
        Tokens { store: &self.store, operator, now: self.now() }
    }
}

impl Tokens<'_> {
    pub async fn list(&self) -> Result<Vec<ApiToken>> {
        Ok(self.store.read().await?.tokens().await?)
    }

    pub async fn create(&self, name: &str, role: Role) -> Result<IssuedToken> {
        let name = name.trim();
        let forbidden = |letter: char| letter.is_control() || letter == '/';
        if !(1..=64).contains(&name.chars().count()) || name.contains(forbidden) {
            return Err(Error::Invalid("name must be 1 to 64 characters, without a slash".into()));
        }
        let mut random = [0; 24];
        getrandom::fill(&mut random).map_err(|error| Error::Internal(error.to_string()))?;
        let token = format!("simpoll_{}", hex::encode(random));
        let record = ApiToken { name: name.into(), role, created_at: self.now };

        let mut db = self.store.begin().await?;
        if !db.insert_token(&record, &hash(&token)).await? {
            let message =
                format!("a token named `{name}` exists already; revoke it, or pick another name");
            return Err(Error::Conflict { code: "token_exists", message });
        }
        self.commit(db, "token.create", name, json!({ "role": role })).await?;
        Ok(IssuedToken { record, token })
    }

    pub async fn revoke(&self, name: &str) -> Result<()> {
        let mut db = self.store.begin().await?;
        if !db.delete_token(name).await? {
            return Err(Error::NotFound("token"));
        }
        self.commit(db, "token.revoke", name, json!({})).await
    }

    async fn commit(
        &self,
        mut db: Db,
        action: &str,
        name: &str,
        detail: serde_json::Value,
    ) -> Result<()> {
        let (operator, action, target) = (self.operator.into(), action.into(), name.into());
        db.append_audit(AuditRecord { id: 0, at: self.now, operator, action, target, detail })
            .await?;
        Ok(db.commit().await?)
    }
}

fn hash(secret: &str) -> String {
    hex::encode(Sha256::digest(secret))
}
