use axum::http::request::Parts;
use simpoll_core::{CardFilter, TriggerId};
use simpoll_engine::{
    AlertFilter, AuditFilter, CommandFilter, FeedFilter, PackageFilter, PoolFilter, TriggerFilter,
    UsageReport,
};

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
        .routes(routes!(export_triggers))
        .routes(routes!(export_trigger_failures))
        .routes(routes!(export_alerts))
        .routes(routes!(export_events))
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
export!("Export triggers", "/triggers/export", export_triggers(TriggerFilter));
export!("Export open and past alerts", "/alerts/export", export_alerts(AlertFilter));
export!("Export the event feed", "/events/export", export_events(FeedFilter));
export!("Export the audit log", "/audit/export", export_audit(AuditFilter));

/// Export a trigger's cards that failed
#[utoipa::path(get, path = "/triggers/{id}/failures/export", tag = "files",
    params(("id" = TriggerId, Path), FormatOption), responses(Attachment))]
async fn export_trigger_failures(
    State(engine): State<Shared>,
    Id(id): Id<TriggerId>,
    Params(FormatOption { format }): Params<FormatOption>,
) -> Result<Attachment> {
    Ok(Attachment(engine.export_trigger_failures(id, format).await?))
}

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
