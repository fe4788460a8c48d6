use simpoll_engine::{AuditFilter, AuditRecord};

use super::prelude::*;

pub(super) fn routes() -> OpenApiRouter<Shared> {
    OpenApiRouter::new().routes(routes!(list_audit_records))
}

/// List changes, the newest first
#[utoipa::path(get, path = "/audit", tag = "audit", params(AuditFilter, Paging),
    responses((status = OK, body = Page<AuditRecord>)))]
async fn list_audit_records(
    State(engine): State<Shared>,
    Listing(filter, paging): Listing<AuditFilter>,
) -> Result<Json<Page<AuditRecord>>> {
    Ok(Json(engine.audit_records(&filter, &paging).await?))
}
