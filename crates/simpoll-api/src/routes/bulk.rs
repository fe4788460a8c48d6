use simpoll_core::CardFilter;
use simpoll_engine::{BulkDelete, BulkEdit, BulkOutcome, CardCount};

use super::prelude::*;

pub(super) fn routes() -> OpenApiRouter<Shared> {
    OpenApiRouter::new()
        .routes(routes!(count_cards))
        .routes(routes!(edit_cards))
        .routes(routes!(delete_cards))
}

/// Count the cards that a filter admits
#[utoipa::path(get, path = "/cards/count", tag = "cards", params(CardFilter),
    responses((status = OK, body = CardCount)))]
async fn count_cards(
    State(engine): State<Shared>,
    Params(filter): Params<CardFilter>,
) -> Result<Json<CardCount>> {
    Ok(Json(engine.count_cards(&filter).await?))
}

/// Change many cards
///
/// It answers when done, and goes on if the caller hangs up.
#[utoipa::path(post, path = "/cards/bulk-edit", tag = "cards", request_body = BulkEdit,
    responses((status = OK, body = BulkOutcome)))]
async fn edit_cards(
    State(engine): State<Shared>,
    By(caller): By,
    Body(request): Body<BulkEdit>,
) -> Result<Json<BulkOutcome>> {
    Ok(Json(engine.edit_cards(&caller, request).await?))
}

/// Delete many cards, with their packages and usage
///
/// It answers when done, and goes on if the caller hangs up.
#[utoipa::path(post, path = "/cards/bulk-delete", tag = "cards", request_body = BulkDelete,
    responses((status = OK, body = BulkOutcome)))]
async fn delete_cards(
    State(engine): State<Shared>,
    By(caller): By,
    Body(request): Body<BulkDelete>,
) -> Result<Json<BulkOutcome>> {
    Ok(Json(engine.delete_cards(&caller, request).await?))
}
