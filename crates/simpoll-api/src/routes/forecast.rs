use simpoll_engine::{ConfigPreview, Forecast};

use super::prelude::*;

pub(super) fn routes() -> OpenApiRouter<Shared> {
    OpenApiRouter::new().routes(routes!(get_forecast)).routes(routes!(preview_config))
}

/// Set the calls that the configs demand against what the limits allow
#[utoipa::path(get, path = "/forecast", tag = "configs", responses((status = OK, body = Forecast)))]
async fn get_forecast(State(engine): State<Shared>) -> Result<Json<Forecast>> {
    Ok(Json(engine.forecast().await?))
}

/// Show the forecast as it would be with this config
///
/// Nothing is saved.
#[utoipa::path(post, path = "/configs/preview", tag = "configs", request_body = ConfigPreview,
    responses((status = OK, body = Forecast)))]
async fn preview_config(
    State(engine): State<Shared>,
    Body(preview): Body<ConfigPreview>,
) -> Result<Json<Forecast>> {
    Ok(Json(engine.preview_config(preview).await?))
}
