//! The record of who changed what.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{
    Db, Result,
    sql::{Param, Table, and_equal},
};

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct AuditRecord {
    pub id: i64,
    pub at: DateTime<Utc>,
    /// The name of the token that was used.
    pub operator: String,
    #[schema(example = "concurrency.reset")]
    pub action: String,
    pub target: String,
    /// Where they apply: `before`, `after` and `reason`.
    #[schema(value_type = HashMap<String, Value>)]
    pub detail: serde_json::Value,
}

#[derive(Debug, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct AuditFilter {
    pub operator: Option<String>,
    pub action: Option<String>,
    pub target: Option<String>,
}

record!(AuditRecord in "audit_log" { id, at, operator, action, target, detail });

impl Db {
    pub async fn append_audit(&mut self, record: AuditRecord) -> Result<()> {
        self.insert_rows(&[record], "").await
    }

    /// The newest first.
    pub async fn audit_records(
        &mut self,
        filter: &AuditFilter,
        before: i64,
        most: u32,
    ) -> Result<Vec<AuditRecord>> {
        let AuditFilter { operator, action, target } = filter;
        let mut params: Vec<&dyn Param> = vec![&before, &most];
        let conditions = and_equal(
            &[("operator", operator), ("action", action), ("target", target)],
            &mut params,
        );
        let clauses = format!("WHERE id < $1{conditions} ORDER BY id DESC LIMIT $2");
        self.all(&AuditRecord::select(&clauses), &params).await
    }
}
