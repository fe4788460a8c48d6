use simpoll_core::ReceiverId;
use simpoll_engine::{AlertChannel, ChannelTerms, Delivery, Purpose, TestOutcome};

use super::prelude::*;

pub(super) fn routes() -> OpenApiRouter<Shared> {
    OpenApiRouter::new()
        .routes(routes!(list_channels, create_channel))
        .routes(routes!(get_channel, replace_channel, delete_channel))
        .routes(routes!(test_channel))
        .routes(routes!(retry_channel))
        .routes(routes!(list_channel_deliveries))
}

/// List channels
#[utoipa::path(get, path = "/alerts/channels", tag = "alerts",
    responses((status = OK, body = Page<AlertChannel>)))]
async fn list_channels(State(engine): State<Shared>) -> Result<Json<Page<AlertChannel>>> {
    Ok(Json(Page::whole(engine.alert_channels().await?)))
}

/// Add a channel (admin)
#[utoipa::path(post, path = "/alerts/channels", tag = "alerts", request_body = ChannelTerms,
    responses((status = CREATED, body = AlertChannel)))]
async fn create_channel(
    State(engine): State<Shared>,
    Admin(caller): Admin,
    Body(terms): Body<ChannelTerms>,
) -> Result<(StatusCode, Json<AlertChannel>)> {
    Ok((StatusCode::CREATED, Json(engine.create_channel(&caller, terms).await?)))
}

/// Show a channel
#[utoipa::path(get, path = "/alerts/channels/{id}", tag = "alerts",
    params(("id" = ReceiverId, Path)), responses((status = OK, body = AlertChannel)))]
async fn get_channel(
    State(engine): State<Shared>,
    Id(id): Id<ReceiverId>,
) -> Result<Json<AlertChannel>> {
    Ok(Json(engine.alert_channel(id).await?))
}

/// Replace a channel (admin)
#[utoipa::path(put, path = "/alerts/channels/{id}", tag = "alerts",
    params(("id" = ReceiverId, Path)), request_body = ChannelTerms,
    responses((status = OK, body = AlertChannel)))]
async fn replace_channel(
    State(engine): State<Shared>,
    Admin(caller): Admin,
    Id(id): Id<ReceiverId>,
    Body(terms): Body<ChannelTerms>,
) -> Result<Json<AlertChannel>> {
    Ok(Json(engine.replace_channel(&caller, id, terms).await?))
}

/// Delete a channel and its undelivered messages (admin)
#[utoipa::path(delete, path = "/alerts/channels/{id}", tag = "alerts",
    params(("id" = ReceiverId, Path)), responses((status = NO_CONTENT)))]
async fn delete_channel(
    State(engine): State<Shared>,
    Admin(caller): Admin,
    Id(id): Id<ReceiverId>,
) -> Result<StatusCode> {
    engine.delete_receiver(&caller, Purpose::Channel, id).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Send a channel a test message, and say how it went (admin)
#[utoipa::path(post, path = "/alerts/channels/{id}/test", tag = "alerts",
    params(("id" = ReceiverId, Path)), responses((status = OK, body = TestOutcome)))]
async fn test_channel(
    State(engine): State<Shared>,
    Admin(caller): Admin,
    Id(id): Id<ReceiverId>,
) -> Result<Json<TestOutcome>> {
    Ok(Json(engine.test_receiver(&caller, Purpose::Channel, id).await?))
}

/// Try a channel's undelivered messages now (admin)
#[utoipa::path(post, path = "/alerts/channels/{id}/retry", tag = "alerts",
    params(("id" = ReceiverId, Path)), responses((status = NO_CONTENT)))]
async fn retry_channel(
    State(engine): State<Shared>,
    Admin(caller): Admin,
    Id(id): Id<ReceiverId>,
) -> Result<StatusCode> {
    engine.retry_receiver(&caller, Purpose::Channel, id).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// List a channel's messages, the newest first
#[utoipa::path(get, path = "/alerts/channels/{id}/deliveries", tag = "alerts",
    params(("id" = ReceiverId, Path), Paging), responses((status = OK, body = Page<Delivery>)))]
async fn list_channel_deliveries(
    State(engine): State<Shared>,
    Id(id): Id<ReceiverId>,
    Params(paging): Params<Paging>,
) -> Result<Json<Page<Delivery>>> {
    Ok(Json(engine.deliveries(Purpose::Channel, id, &paging).await?))
}
