use simpoll_engine::{BrakeView, CommandFilter, CommandView, Release, Released};

use super::prelude::*;

pub(super) fn routes() -> OpenApiRouter<Shared> {
    OpenApiRouter::new()
        .routes(routes!(list_commands))
        .routes(routes!(list_brakes))
        .routes(routes!(release_stops))
}

/// List the stops and resumes that the carrier has not confirmed
///
/// `state=observed` lists what would be stopped or resumed under enforcement.
#[utoipa::path(get, path = "/commands", tag = "stops", params(CommandFilter, Paging),
    responses((status = OK, body = Page<CommandView>)))]
async fn list_commands(
    State(engine): State<Shared>,
    Listing(filter, paging): Listing<CommandFilter>,
) -> Result<Json<Page<CommandView>>> {
    Ok(Json(engine.commands(&filter, &paging).await?))
}

/// Show the brakes on automatic stops
#[utoipa::path(get, path = "/brakes", tag = "stops",
    responses((status = OK, body = Page<BrakeView>)))]
async fn list_brakes(State(engine): State<Shared>) -> Result<Json<Page<BrakeView>>> {
    Ok(Json(Page::whole(engine.brakes().await?)))
}

/// Release held stops; each card is judged again first
#[utoipa::path(post, path = "/brakes/release", tag = "stops",
    request_body = Release, responses((status = OK, body = Released)))]
async fn release_stops(
    State(engine): State<Shared>,
    Admin(caller): Admin,
    Body(release): Body<Release>,
) -> Result<Json<Released>> {
    Ok(Json(engine.release_stops(&caller, release).await?))
}
