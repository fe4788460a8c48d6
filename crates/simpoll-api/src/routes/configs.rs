use simpoll_core::{ConfigId, PollingConfig, PollingRule};

use super::prelude::*;
use crate::extract::BodyWithoutId;

pub(super) fn routes() -> OpenApiRouter<Shared> {
    OpenApiRouter::new().routes(routes!(list_configs, create_config)).routes(routes!(
        get_config,
        replace_config,
        delete_config
    ))
}

/// List polling configs, in the order in which they are tried
#[utoipa::path(get, path = "/configs", tag = "configs",
    responses((status = OK, body = Page<PollingConfig>)))]
async fn list_configs(State(engine): State<Shared>) -> Result<Json<Page<PollingConfig>>> {
    Ok(Json(Page::whole(engine.polling_configs().await?)))
}

/// Add a polling config (admin)
#[utoipa::path(post, path = "/configs", tag = "configs", request_body = PollingRule,
    responses((status = CREATED, body = PollingConfig)))]
async fn create_config(
    State(engine): State<Shared>,
    Admin(caller): Admin,
    Body(rule): Body<PollingRule>,
) -> Result<(StatusCode, Json<PollingConfig>)> {
    Ok((StatusCode::CREATED, Json(engine.create_config(&caller, rule).await?)))
}

/// Show a polling config
#[utoipa::path(get, path = "/configs/{id}", tag = "configs", params(("id" = ConfigId, Path)),
    responses((status = OK, body = PollingConfig)))]
async fn get_config(
    State(engine): State<Shared>,
    Id(id): Id<ConfigId>,
) -> Result<Json<PollingConfig>> {
    Ok(Json(engine.polling_config(id).await?))
}

/// Replace a polling config (admin)
///
/// Cards are rematched in the background; `/queues` shows the progress.
#[utoipa::path(put, path = "/configs/{id}", tag = "configs", params(("id" = ConfigId, Path)),
    request_body = PollingRule, responses((status = OK, body = PollingConfig)))]
async fn replace_config(
    State(engine): State<Shared>,
    Admin(caller): Admin,
    Id(id): Id<ConfigId>,
    BodyWithoutId(rule): BodyWithoutId<PollingRule>,
) -> Result<Json<PollingConfig>> {
    Ok(Json(engine.replace_config(&caller, PollingConfig { id, rule }).await?))
}

/// Delete a polling config (admin)
#[utoipa::path(delete, path = "/configs/{id}", tag = "configs", params(("id" = ConfigId, Path)),
    responses((status = NO_CONTENT)))]
async fn delete_config(
    State(engine): State<Shared>,
    Admin(caller): Admin,
    Id(id): Id<ConfigId>,
) -> Result<StatusCode> {
    engine.delete_config(&caller, id).await?;
    Ok(StatusCode::NO_CONTENT)
}
