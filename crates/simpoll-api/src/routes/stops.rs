use simpoll_core::Iccid;
use simpoll_engine::{CardView, Exemption, Remark, Replacement, ResumeRequest, StopRequest};

use super::prelude::*;

pub(super) fn routes() -> OpenApiRouter<Shared> {
    OpenApiRouter::new()
        .routes(routes!(stop_card))
        .routes(routes!(resume_card))
        .routes(routes!(activate_card))
        .routes(routes!(replace_card))
        .routes(routes!(exempt_card, end_exemption))
        .routes(routes!(retry_command))
        .routes(routes!(cancel_command))
}

/// Place a hold on a card
///
/// `network_status` changes later, when the carrier confirms the stop.
#[utoipa::path(post, path = "/cards/{iccid}/stop", tag = "stops", params(("iccid" = Iccid, Path)),
    request_body = StopRequest, responses((status = OK, body = CardView)))]
async fn stop_card(
    State(engine): State<Shared>,
    By(caller): By,
    Id(iccid): Id<Iccid>,
    Body(request): Body<StopRequest>,
) -> Result<Json<CardView>> {
    Ok(Json(engine.stop_card(&caller, &iccid, request).await?))
}

/// Lift a hold
///
/// The card is resumed unless it has other `stop_reasons`.
#[utoipa::path(post, path = "/cards/{iccid}/resume", tag = "stops", params(("iccid" = Iccid, Path)),
    request_body = ResumeRequest, responses((status = OK, body = CardView)))]
async fn resume_card(
    State(engine): State<Shared>,
    By(caller): By,
    Id(iccid): Id<Iccid>,
    Body(request): Body<ResumeRequest>,
) -> Result<Json<CardView>> {
    Ok(Json(engine.resume_card(&caller, &iccid, request).await?))
}

/// Activate a card that was never active, which starts its billing
#[utoipa::path(post, path = "/cards/{iccid}/activate", tag = "stops", params(("iccid" = Iccid, Path)),
    request_body = Remark, responses((status = OK, body = CardView)))]
async fn activate_card(
    State(engine): State<Shared>,
    By(caller): By,
    Id(iccid): Id<Iccid>,
    Body(remark): Body<Remark>,
) -> Result<Json<CardView>> {
    Ok(Json(engine.activate_card(&caller, &iccid, remark).await?))
}

/// Move a card's packages and pool to another card, and stop it
///
/// Answers with the new card.
#[utoipa::path(post, path = "/cards/{iccid}/replace", tag = "stops", params(("iccid" = Iccid, Path)),
    request_body = Replacement, responses((status = OK, body = CardView)))]
async fn replace_card(
    State(engine): State<Shared>,
    By(caller): By,
    Id(iccid): Id<Iccid>,
    Body(request): Body<Replacement>,
) -> Result<Json<CardView>> {
    Ok(Json(engine.replace_card(&caller, &iccid, request).await?))
}

/// Exempt a card from automatic stops for a time
#[utoipa::path(put, path = "/cards/{iccid}/exemption", tag = "stops", params(("iccid" = Iccid, Path)),
    request_body = Exemption, responses((status = OK, body = CardView)))]
async fn exempt_card(
    State(engine): State<Shared>,
    Admin(caller): Admin,
    Id(iccid): Id<Iccid>,
    Body(exemption): Body<Exemption>,
) -> Result<Json<CardView>> {
    Ok(Json(engine.exempt_card(&caller, &iccid, Some(exemption)).await?))
}

/// End a card's exemption
#[utoipa::path(delete, path = "/cards/{iccid}/exemption", tag = "stops", params(("iccid" = Iccid, Path)),
    responses((status = NO_CONTENT)))]
async fn end_exemption(
    State(engine): State<Shared>,
    Admin(caller): Admin,
    Id(iccid): Id<Iccid>,
) -> Result<StatusCode> {
    engine.exempt_card(&caller, &iccid, None).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Start a card's command over, with a new idempotency key
#[utoipa::path(post, path = "/cards/{iccid}/command/retry", tag = "stops", params(("iccid" = Iccid, Path)),
    request_body = Remark, responses((status = OK, body = CardView)))]
async fn retry_command(
    State(engine): State<Shared>,
    By(caller): By,
    Id(iccid): Id<Iccid>,
    Body(remark): Body<Remark>,
) -> Result<Json<CardView>> {
    Ok(Json(engine.retry_command(&caller, &iccid, remark).await?))
}

/// Give up a card's command
#[utoipa::path(post, path = "/cards/{iccid}/command/cancel", tag = "stops", params(("iccid" = Iccid, Path)),
    request_body = Remark, responses((status = OK, body = CardView)))]
async fn cancel_command(
    State(engine): State<Shared>,
    Admin(caller): Admin,
    Id(iccid): Id<Iccid>,
    Body(remark): Body<Remark>,
) -> Result<Json<CardView>> {
    Ok(Json(engine.cancel_command(&caller, &iccid, remark).await?))
}
