use simpoll_core::{DayUsage, Event, Iccid};
use simpoll_engine::Days;

use super::prelude::*;

pub(super) fn routes() -> OpenApiRouter<Shared> {
    OpenApiRouter::new().routes(routes!(list_card_usage)).routes(routes!(list_card_timeline))
}

/// List a card's usage by day, the newest first
#[utoipa::path(get, path = "/cards/{iccid}/usage", tag = "cards", params(("iccid" = Iccid, Path), Days, Paging),
    responses((status = OK, body = Page<DayUsage>)))]
async fn list_card_usage(
    State(engine): State<Shared>,
    Id(iccid): Id<Iccid>,
    Listing(filter, paging): Listing<Days>,
) -> Result<Json<Page<DayUsage>>> {
    Ok(Json(engine.usage(&iccid, &filter, &paging).await?))
}

/// List what happened to a card and its pool, the newest first
#[utoipa::path(get, path = "/cards/{iccid}/timeline", tag = "cards", params(("iccid" = Iccid, Path), Paging),
    responses((status = OK, body = Page<Event>)))]
async fn list_card_timeline(
    State(engine): State<Shared>,
    Id(iccid): Id<Iccid>,
    Params(paging): Params<Paging>,
) -> Result<Json<Page<Event>>> {
    Ok(Json(engine.timeline(&iccid, &paging).await?))
}
