use simpoll_core::{Iccid, Trigger, TriggerId};
use simpoll_engine::{CardDetail, CheckRequest, TriggerFailure, TriggerFilter, TriggerRequest};

use super::prelude::*;

pub(super) fn routes() -> OpenApiRouter<Shared> {
    OpenApiRouter::new()
        .routes(routes!(list_triggers, start_trigger))
        .routes(routes!(get_trigger))
        .routes(routes!(cancel_trigger))
        .routes(routes!(list_trigger_failures))
        .routes(routes!(check_card))
}

/// List triggers, the newest first
#[utoipa::path(get, path = "/triggers", tag = "triggers", params(TriggerFilter, Paging),
    responses((status = OK, body = Page<Trigger>)))]
async fn list_triggers(
    State(engine): State<Shared>,
    Listing(filter, paging): Listing<TriggerFilter>,
) -> Result<Json<Page<Trigger>>> {
    Ok(Json(engine.triggers(&filter, &paging).await?))
}

/// Check cards now, ahead of routine work
#[utoipa::path(post, path = "/triggers", tag = "triggers", request_body = TriggerRequest,
    responses((status = CREATED, body = Trigger)))]
async fn start_trigger(
    State(engine): State<Shared>,
    By(caller): By,
    Body(request): Body<TriggerRequest>,
) -> Result<(StatusCode, Json<Trigger>)> {
    Ok((StatusCode::CREATED, Json(engine.start_trigger(&caller, request).await?)))
}

/// Show a trigger's progress
#[utoipa::path(get, path = "/triggers/{id}", tag = "triggers", params(("id" = TriggerId, Path)),
    responses((status = OK, body = Trigger)))]
async fn get_trigger(State(engine): State<Shared>, Id(id): Id<TriggerId>) -> Result<Json<Trigger>> {
    Ok(Json(engine.trigger(id).await?))
}

/// Cancel a trigger
///
/// One that has ended already stays as it is.
#[utoipa::path(post, path = "/triggers/{id}/cancel", tag = "triggers",
    params(("id" = TriggerId, Path)), responses((status = OK, body = Trigger)))]
async fn cancel_trigger(
    State(engine): State<Shared>,
    By(caller): By,
    Id(id): Id<TriggerId>,
) -> Result<Json<Trigger>> {
    Ok(Json(engine.cancel_trigger(&caller, id).await?))
}

/// List a trigger's cards that failed, and why
#[utoipa::path(get, path = "/triggers/{id}/failures", tag = "triggers",
    params(("id" = TriggerId, Path), Paging), responses((status = OK, body = Page<TriggerFailure>)))]
async fn list_trigger_failures(
    State(engine): State<Shared>,
    Id(id): Id<TriggerId>,
    Params(paging): Params<Paging>,
) -> Result<Json<Page<TriggerFailure>>> {
    Ok(Json(engine.trigger_failures(id, &paging).await?))
}

/// Check one card, and wait for the answer
///
/// A 200 always holds a fresh answer. Otherwise it is a 409, with the code `check_failed`, or
/// `check_pending` if the time ran out.
#[utoipa::path(post, path = "/cards/{iccid}/check", tag = "triggers",
    params(("iccid" = Iccid, Path)), request_body = CheckRequest,
    responses((status = OK, body = CardDetail)))]
async fn check_card(
    State(engine): State<Shared>,
    By(caller): By,
    Id(iccid): Id<Iccid>,
    Body(request): Body<CheckRequest>,
) -> Result<Json<CardDetail>> {
    Ok(Json(engine.check_card(&caller, &iccid, request).await?))
}
