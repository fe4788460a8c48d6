//! The record of who changed what.

use std::fmt::Display;

use simpoll_core::Caller;
use simpoll_store::Db;
pub use simpoll_store::{AuditFilter, AuditRecord};

use crate::{Engine, Page, Paging, Result};

impl Engine {
    /// The newest first.
    pub async fn audit_records(
        &self,
        filter: &AuditFilter,
        paging: &Paging,
    ) -> Result<Page<AuditRecord>> {
        let (limit, before) = (paging.limit()?, paging.before()?);
        let records = self.store.read().await?.audit_records(filter, before, limit + 1).await?;
        Ok(Page::cut(records, limit, |record| record.id))
    }

    /// For an action of many transactions, before its first.
    pub(crate) async fn audit_alone(
        &self,
        caller: &Caller,
        action: &str,
        target: impl Display,
        detail: serde_json::Value,
    ) -> simpoll_store::Result<()> {
        let mut db = self.store.begin().await?;
        self.audit(&mut db, caller, action, target, detail).await?;
        db.commit().await
    }

    /// `detail` must hold no secret.
    pub(crate) async fn audit(
        &self,
        db: &mut Db,
        caller: &Caller,
        action: &str,
        target: impl Display,
        detail: serde_json::Value,
    ) -> simpoll_store::Result<()> {
        let (operator, action, target) = (caller.name.clone(), action.into(), target.to_string());
        db.append_audit(AuditRecord { id: 0, at: self.now(), operator, action, target, detail })
            .await
    }
}
