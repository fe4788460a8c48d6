use serde::Deserialize;
use simpoll_engine::{Cleanup, CleanupPreview, CleanupRun, Records, Retention, RetentionView};
use utoipa::IntoParams;

use super::prelude::*;

pub(super) fn routes() -> OpenApiRouter<Shared> {
    OpenApiRouter::new()
        .routes(routes!(get_cleanup))
        .routes(routes!(set_retention))
        .routes(routes!(preview_cleanup))
        .routes(routes!(list_cleanup_runs, start_cleanup))
        .routes(routes!(get_cleanup_run))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct Trial {
    /// A retention time to try out, instead of the one that is set.
    days: Option<u32>,
}

/// Show how long each kind of record is kept
#[utoipa::path(get, path = "/cleanup", tag = "cleanup", responses((status = OK, body = Cleanup)))]
async fn get_cleanup(State(engine): State<Shared>) -> Result<Json<Cleanup>> {
    Ok(Json(engine.cleanup().await?))
}

/// Set how long a kind of record is kept (admin)
#[utoipa::path(put, path = "/cleanup/retention/{records}", tag = "cleanup",
    params(("records" = Records, Path)), request_body = Retention,
    responses((status = OK, body = RetentionView)))]
async fn set_retention(
    State(engine): State<Shared>,
    Admin(caller): Admin,
    Id(records): Id<Records>,
    Body(retention): Body<Retention>,
) -> Result<Json<RetentionView>> {
    Ok(Json(engine.set_retention(&caller, records, retention).await?))
}

/// Count what a run would remove
#[utoipa::path(get, path = "/cleanup/retention/{records}/preview", tag = "cleanup",
    params(("records" = Records, Path), Trial), responses((status = OK, body = CleanupPreview)))]
async fn preview_cleanup(
    State(engine): State<Shared>,
    Id(records): Id<Records>,
    Params(trial): Params<Trial>,
) -> Result<Json<CleanupPreview>> {
    Ok(Json(engine.preview_cleanup(records, trial.days).await?))
}

/// List cleanup runs, the newest first
#[utoipa::path(get, path = "/cleanup/runs", tag = "cleanup", params(Paging),
    responses((status = OK, body = Page<CleanupRun>)))]
async fn list_cleanup_runs(
    State(engine): State<Shared>,
    Params(paging): Params<Paging>,
) -> Result<Json<Page<CleanupRun>>> {
    Ok(Json(engine.cleanup_runs(&paging).await?))
}

/// Clean up now (admin)
///
/// If a run is going on, the answer is that run.
#[utoipa::path(post, path = "/cleanup/runs", tag = "cleanup",
    responses((status = ACCEPTED, body = CleanupRun)))]
async fn start_cleanup(
    State(engine): State<Shared>,
    Admin(caller): Admin,
) -> Result<(StatusCode, Json<CleanupRun>)> {
    Ok((StatusCode::ACCEPTED, Json(engine.start_cleanup(&caller).await?)))
}

/// Show a cleanup run
#[utoipa::path(get, path = "/cleanup/runs/{id}", tag = "cleanup", params(("id" = i64, Path)),
    responses((status = OK, body = CleanupRun)))]
async fn get_cleanup_run(
    State(engine): State<Shared>,
    Id(id): Id<i64>,
) -> Result<Json<CleanupRun>> {
    Ok(Json(engine.cleanup_run(id).await?))
}
