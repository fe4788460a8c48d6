use futures_util::future::try_join_all;
use serde::Deserialize;
use simpoll_core::TaskType;
use simpoll_engine::Concurrency;
use strum::VariantArray;
use utoipa::ToSchema;

use super::{Reason, prelude::*};

pub(super) fn routes() -> OpenApiRouter<Shared> {
    OpenApiRouter::new()
        .routes(routes!(list_concurrency))
        .routes(routes!(get_concurrency, set_concurrency))
        .routes(routes!(reset_concurrency))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewLimit {
    #[schema(minimum = 1, maximum = 100000)]
    max_concurrency: i64,
}

/// Show the slots of all task types
#[utoipa::path(get, path = "/concurrency", tag = "concurrency",
    responses((status = OK, body = Page<Concurrency>)))]
async fn list_concurrency(State(engine): State<Shared>) -> Result<Json<Page<Concurrency>>> {
    let all = TaskType::VARIANTS.iter().map(|&task_type| engine.concurrency(task_type));
    Ok(Json(Page::whole(try_join_all(all).await?)))
}

/// Show the slots of one task type
#[utoipa::path(get, path = "/concurrency/{type}", tag = "concurrency",
    params(("type" = TaskType, Path)), responses((status = OK, body = Concurrency)))]
async fn get_concurrency(
    State(engine): State<Shared>,
    Id(task_type): Id<TaskType>,
) -> Result<Json<Concurrency>> {
    Ok(Json(engine.concurrency(task_type).await?))
}

/// Change a limit on all workers (admin)
#[utoipa::path(put, path = "/concurrency/{type}", tag = "concurrency",
    params(("type" = TaskType, Path)), request_body = NewLimit,
    responses((status = OK, body = Concurrency)))]
async fn set_concurrency(
    State(engine): State<Shared>,
    Admin(caller): Admin,
    Id(task_type): Id<TaskType>,
    Body(limit): Body<NewLimit>,
) -> Result<Json<Concurrency>> {
    Ok(Json(engine.set_limit(&caller, task_type, limit.max_concurrency).await?))
}

/// Drop the slots that no running task holds (admin)
#[utoipa::path(post, path = "/concurrency/{type}/reset", tag = "concurrency",
    params(("type" = TaskType, Path)), request_body = Reason,
    responses((status = OK, body = Concurrency)))]
async fn reset_concurrency(
    State(engine): State<Shared>,
    Admin(caller): Admin,
    Id(task_type): Id<TaskType>,
    Body(Reason { reason }): Body<Reason>,
) -> Result<Json<Concurrency>> {
    Ok(Json(engine.reset_slots(&caller, task_type, &reason).await?))
}
