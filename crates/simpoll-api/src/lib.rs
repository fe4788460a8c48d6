//! The admin API: HTTP, tokens and the OpenAPI document. Handlers only call the engine.

mod auth;
mod console;
mod download;
mod extract;
mod health;
mod metrics;
mod openapi;
mod problem;
mod routes;
mod server;
mod upload;

use std::sync::Arc;

use axum::{Router, middleware};
use simpoll_engine::Engine;

pub use openapi::document;
use problem::Problem;
pub use server::serve;

type Shared = Arc<Engine>;

/// The whole API, and the console.
pub fn router(engine: Arc<Engine>) -> Router {
    let (guarded, _) = routes::all().split_for_parts();
    guarded
        .route_layer(middleware::from_fn_with_state(engine.clone(), auth::require_token))
        .merge(health::routes().split_for_parts().0)
        .merge(openapi::pages())
        .method_not_allowed_fallback(async || Problem::method_not_allowed())
        .fallback(console::fallback)
        .layer(middleware::from_fn(server::run_to_the_end))
        .with_state(engine)
}

/// What a process that only polls offers.
pub fn health_router(engine: Arc<Engine>) -> Router {
    let (guarded, _) = metrics::routes().split_for_parts();
    guarded
        .route_layer(middleware::from_fn_with_state(engine.clone(), auth::require_token))
        .merge(health::routes().split_for_parts().0)
        .with_state(engine)
}
