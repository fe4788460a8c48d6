use simpoll_core::ReceiverId;
use simpoll_engine::{
    Delivery, FeedFilter, FeedPage, Purpose, Subscription, SubscriptionTerms, TestOutcome,
};

use super::prelude::*;

pub(super) fn routes() -> OpenApiRouter<Shared> {
    OpenApiRouter::new()
        .routes(routes!(list_events))
        .routes(routes!(list_subscriptions, create_subscription))
        .routes(routes!(get_subscription, replace_subscription, delete_subscription))
        .routes(routes!(test_subscription))
        .routes(routes!(retry_subscription))
        .routes(routes!(list_subscription_deliveries))
}

/// Read the event feed, the oldest first
///
/// Following `next_cursor` yields every event once. No cursor starts at the oldest event that is
/// kept, and `cursor=now` after the newest.
#[utoipa::path(get, path = "/events", tag = "events", params(FeedFilter, Paging),
    responses((status = OK, body = FeedPage)))]
async fn list_events(
    State(engine): State<Shared>,
    Listing(filter, paging): Listing<FeedFilter>,
) -> Result<Json<FeedPage>> {
    Ok(Json(engine.feed(&filter, &paging).await?))
}

/// List subscriptions
#[utoipa::path(get, path = "/events/subscriptions", tag = "events",
    responses((status = OK, body = Page<Subscription>)))]
async fn list_subscriptions(State(engine): State<Shared>) -> Result<Json<Page<Subscription>>> {
    Ok(Json(Page::whole(engine.subscriptions().await?)))
}

/// Add a subscription (admin)
///
/// Events from now on are pushed to it as Standard Webhooks, at least once.
#[utoipa::path(post, path = "/events/subscriptions", tag = "events",
    request_body = SubscriptionTerms, responses((status = CREATED, body = Subscription)))]
async fn create_subscription(
    State(engine): State<Shared>,
    Admin(caller): Admin,
    Body(terms): Body<SubscriptionTerms>,
) -> Result<(StatusCode, Json<Subscription>)> {
    Ok((StatusCode::CREATED, Json(engine.create_subscription(&caller, terms).await?)))
}

/// Show a subscription
#[utoipa::path(get, path = "/events/subscriptions/{id}", tag = "events",
    params(("id" = ReceiverId, Path)), responses((status = OK, body = Subscription)))]
async fn get_subscription(
    State(engine): State<Shared>,
    Id(id): Id<ReceiverId>,
) -> Result<Json<Subscription>> {
    Ok(Json(engine.subscription(id).await?))
}

/// Replace a subscription (admin)
#[utoipa::path(put, path = "/events/subscriptions/{id}", tag = "events",
    params(("id" = ReceiverId, Path)), request_body = SubscriptionTerms,
    responses((status = OK, body = Subscription)))]
async fn replace_subscription(
    State(engine): State<Shared>,
    Admin(caller): Admin,
    Id(id): Id<ReceiverId>,
    Body(terms): Body<SubscriptionTerms>,
) -> Result<Json<Subscription>> {
    Ok(Json(engine.replace_subscription(&caller, id, terms).await?))
}

/// Delete a subscription and its undelivered messages (admin)
#[utoipa::path(delete, path = "/events/subscriptions/{id}", tag = "events",
    params(("id" = ReceiverId, Path)), responses((status = NO_CONTENT)))]
async fn delete_subscription(
    State(engine): State<Shared>,
    Admin(caller): Admin,
    Id(id): Id<ReceiverId>,
) -> Result<StatusCode> {
    engine.delete_receiver(&caller, Purpose::Subscription, id).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Send a subscription a test message, and say how it went (admin)
#[utoipa::path(post, path = "/events/subscriptions/{id}/test", tag = "events",
    params(("id" = ReceiverId, Path)), responses((status = OK, body = TestOutcome)))]
async fn test_subscription(
    State(engine): State<Shared>,
    Admin(caller): Admin,
    Id(id): Id<ReceiverId>,
) -> Result<Json<TestOutcome>> {
    Ok(Json(engine.test_receiver(&caller, Purpose::Subscription, id).await?))
}

/// Try a subscription's undelivered messages now (admin)
#[utoipa::path(post, path = "/events/subscriptions/{id}/retry", tag = "events",
    params(("id" = ReceiverId, Path)), responses((status = NO_CONTENT)))]
async fn retry_subscription(
    State(engine): State<Shared>,
    Admin(caller): Admin,
    Id(id): Id<ReceiverId>,
) -> Result<StatusCode> {
    engine.retry_receiver(&caller, Purpose::Subscription, id).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// List a subscription's undelivered events, the newest first
#[utoipa::path(get, path = "/events/subscriptions/{id}/deliveries", tag = "events",
    params(("id" = ReceiverId, Path), Paging), responses((status = OK, body = Page<Delivery>)))]
async fn list_subscription_deliveries(
    State(engine): State<Shared>,
    Id(id): Id<ReceiverId>,
    Params(paging): Params<Paging>,
) -> Result<Json<Page<Delivery>>> {
    Ok(Json(engine.deliveries(Purpose::Subscription, id, &paging).await?))
}
