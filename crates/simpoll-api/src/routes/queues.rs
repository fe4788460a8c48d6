use simpoll_engine::Queues;

use super::prelude::*;

pub(super) fn routes() -> OpenApiRouter<Shared> {
    OpenApiRouter::new().routes(routes!(list_queues))
}

/// Show each queue's backlog, and how far filling or rematching has come
#[utoipa::path(get, path = "/queues", tag = "monitoring", responses((status = OK, body = Queues)))]
async fn list_queues(State(engine): State<Shared>) -> Result<Json<Queues>> {
    Ok(Json(engine.queues().await?))
}
