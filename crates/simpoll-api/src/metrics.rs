//! What Prometheus scrapes. Every process serves it, even one that only polls.

use axum::{extract::State, http::header, response::IntoResponse};
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::{Shared, problem::Result};

const MEDIA_TYPE: &str = "text/plain; version=0.0.4; charset=utf-8";

pub(crate) fn routes() -> OpenApiRouter<Shared> {
    OpenApiRouter::new().routes(routes!(get_metrics))
}

/// Show this process's metrics, for Prometheus
#[utoipa::path(get, path = "/metrics", tag = "monitoring",
    responses((status = OK, body = String)))]
async fn get_metrics(State(engine): State<Shared>) -> Result<impl IntoResponse> {
    Ok(([(header::CONTENT_TYPE, MEDIA_TYPE)], engine.metrics().await?))
}
