//! Probes for supervisors and load balancers. They need no token.

use axum::{Json, extract::State, http::StatusCode};
use simpoll_engine::Readiness;
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::Shared;

pub(crate) fn routes() -> OpenApiRouter<Shared> {
    OpenApiRouter::new().routes(routes!(healthz)).routes(routes!(readyz))
}

/// Whether the process is alive
#[utoipa::path(get, path = "/healthz", tag = "health", responses((status = OK, body = String)))]
async fn healthz() -> &'static str {
    "ok"
}

/// Whether the database and Redis are usable
#[utoipa::path(get, path = "/readyz", tag = "health", responses(
    (status = OK, body = Readiness),
    (status = SERVICE_UNAVAILABLE, body = Readiness),
))]
async fn readyz(State(engine): State<Shared>) -> (StatusCode, Json<Readiness>) {
    let readiness = engine.readiness();
    let ready = readiness.database && readiness.coordinator;
    (if ready { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE }, Json(readiness))
}
