//! The routes that need a token, one resource to a file. A handler's name is its operation id.

mod accounts;
mod alerts;
mod audit;
mod bulk;
mod cards;
mod channels;
mod cleanup;
mod commands;
mod concurrency;
mod configs;
mod events;
mod exports;
mod forecast;
mod history;
mod imports;
mod packages;
mod policies;
mod pools;
mod queues;
mod stats;
mod stops;
mod tokens;
mod triggers;

use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;

use crate::Shared;

pub(crate) fn all() -> OpenApiRouter<Shared> {
    let resources = [
        accounts::routes(),
        alerts::routes(),
        audit::routes(),
        bulk::routes(),
        cards::routes(),
        channels::routes(),
        cleanup::routes(),
        commands::routes(),
        concurrency::routes(),
        configs::routes(),
        exports::routes(),
        events::routes(),
        imports::routes(),
        forecast::routes(),
        history::routes(),
        packages::routes(),
        policies::routes(),
        pools::routes(),
        queues::routes(),
        stats::routes(),
        stops::routes(),
        tokens::routes(),
        triggers::routes(),
    ];
    let merged = resources.into_iter().fold(OpenApiRouter::new(), OpenApiRouter::merge);
    OpenApiRouter::new().nest("/api/v1", merged).merge(crate::metrics::routes())
}

/// Why an operator is doing something. It goes on the record.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Reason {
    reason: String,
}

/// What every resource's file needs.
mod prelude {
    pub(super) use axum::{Json, extract::State, http::StatusCode};
    pub(super) use simpoll_engine::{Page, Paging};
    pub(super) use utoipa_axum::{router::OpenApiRouter, routes};

    pub(super) use crate::{
        Shared,
        auth::{Admin, By},
        extract::{Body, Id, Listing, Params},
        problem::Result,
    };
}
