use std::sync::Arc;

use simpoll_engine::{History, HistoryQuery, Stats};

use super::prelude::*;

pub(super) fn routes() -> OpenApiRouter<Shared> {
    OpenApiRouter::new().routes(routes!(get_stats)).routes(routes!(get_stats_history))
}

/// Show throughput, failures, latency, backlog and freshness, with the fleet and its workers
#[utoipa::path(get, path = "/stats", tag = "monitoring", responses((status = OK, body = Stats)))]
async fn get_stats(State(engine): State<Shared>) -> Result<Json<Arc<Stats>>> {
    Ok(Json(engine.stats().await?))
}

/// Show the same measures over the last hour, day or 30 days
#[utoipa::path(get, path = "/stats/history", tag = "monitoring", params(HistoryQuery),
    responses((status = OK, body = History)))]
async fn get_stats_history(
    State(engine): State<Shared>,
    Params(query): Params<HistoryQuery>,
) -> Result<Json<History>> {
    Ok(Json(engine.stats_history(&query).await?))
}
