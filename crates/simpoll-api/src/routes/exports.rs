use axum::http::request::Parts;
use simpoll_core::CardFilter;
use simpoll_engine::{AuditFilter, CommandFilter, PackageFilter, PoolFilter, UsageReport};

use super::prelude::*;
use crate::{
    download::{Attachment, Exporting, FormatOption},
    extract::query,
};

pub(super) fn routes() -> OpenApiRouter<Shared> {
    OpenApiRouter::new()
        .routes(routes!(export_cards))
        .routes(routes!(export_packages))
        .routes(routes!(export_pools))
        .routes(routes!(export_commands))
        .routes(routes!(export_audit))
        .routes(routes!(export_usage))
}

/// Declares the route of an export that takes its list's filter.
macro_rules! export {
    ($summary:literal, $path:literal, $name:ident($filter:ident)) => {
        #[utoipa::path(get, path = $path, tag = "files", summary = $summary,
                                            params($filter, FormatOption), responses(Attachment))]
        async fn $name(
            State(engine): State<Shared>,
            Exporting(filter, format): Exporting<$filter>,
        ) -> Result<Attachment> {
            Ok(Attachment(engine.$name(filter, format).await?))
        }
    };
}

export!("Export cards", "/cards/export", export_cards(CardFilter));
export!("Export packages", "/packages/export", export_packages(PackageFilter));
export!("Export pools", "/pools/export", export_pools(PoolFilter));
export!("Export stop and resume commands", "/commands/export", export_commands(CommandFilter));
export!("Export the audit log", "/audit/export", export_audit(AuditFilter));

/// Report the cards' usage in a span of days
#[utoipa::path(
    get,
    path = "/usage/export",
    tag = "files",
    params(CardFilter, UsageReport, FormatOption),
    responses(Attachment)
)]
async fn export_usage(State(engine): State<Shared>, parts: Parts) -> Result<Attachment> {
    let filter = query(&parts, |name| !matches!(name, "from" | "to" | "daily" | "format"))?;
    let FormatOption { format } = query(&parts, |_| true)?;
    Ok(Attachment(engine.export_usage(filter, query(&parts, |_| true)?, format).await?))
}
