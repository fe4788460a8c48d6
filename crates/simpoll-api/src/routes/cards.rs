use simpoll_core::{CardFilter, Iccid};
use simpoll_engine::{CardDetail, CardEdit, CardView, NewCard};

use super::prelude::*;

pub(super) fn routes() -> OpenApiRouter<Shared> {
    OpenApiRouter::new().routes(routes!(list_cards, create_card)).routes(routes!(
        get_card,
        edit_card,
        delete_card
    ))
}

/// List cards, the oldest first
#[utoipa::path(get, path = "/cards", tag = "cards", params(CardFilter, Paging),
    responses((status = OK, body = Page<CardView>)))]
async fn list_cards(
    State(engine): State<Shared>,
    Listing(filter, paging): Listing<CardFilter>,
) -> Result<Json<Page<CardView>>> {
    Ok(Json(engine.cards(&filter, &paging).await?))
}

/// Add a card
#[utoipa::path(post, path = "/cards", tag = "cards", request_body = NewCard,
    responses((status = CREATED, body = CardView)))]
async fn create_card(
    State(engine): State<Shared>,
    By(caller): By,
    Body(card): Body<NewCard>,
) -> Result<(StatusCode, Json<CardView>)> {
    Ok((StatusCode::CREATED, Json(engine.create_card(&caller, card).await?)))
}

/// Show a card, with its next checks
#[utoipa::path(get, path = "/cards/{iccid}", tag = "cards", params(("iccid" = Iccid, Path)),
    responses((status = OK, body = CardDetail)))]
async fn get_card(State(engine): State<Shared>, Id(iccid): Id<Iccid>) -> Result<Json<CardDetail>> {
    Ok(Json(engine.card(&iccid).await?))
}

/// Change a card
#[utoipa::path(patch, path = "/cards/{iccid}", tag = "cards", params(("iccid" = Iccid, Path)),
    request_body = CardEdit, responses((status = OK, body = CardView)))]
async fn edit_card(
    State(engine): State<Shared>,
    By(caller): By,
    Id(iccid): Id<Iccid>,
    Body(edit): Body<CardEdit>,
) -> Result<Json<CardView>> {
    Ok(Json(engine.edit_card(&caller, &iccid, edit).await?))
}

/// Stop watching a card, and forget it
#[utoipa::path(delete, path = "/cards/{iccid}", tag = "cards", params(("iccid" = Iccid, Path)),
    responses((status = NO_CONTENT)))]
async fn delete_card(
    State(engine): State<Shared>,
    By(caller): By,
    Id(iccid): Id<Iccid>,
) -> Result<StatusCode> {
    engine.delete_card(&caller, &iccid).await?;
    Ok(StatusCode::NO_CONTENT)
}
