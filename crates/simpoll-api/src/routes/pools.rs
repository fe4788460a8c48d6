use simpoll_core::PoolId;
use simpoll_engine::{Members, PoolFilter, PoolSettings, PoolView};

use super::prelude::*;

pub(super) fn routes() -> OpenApiRouter<Shared> {
    OpenApiRouter::new()
        .routes(routes!(list_pools, create_pool))
        .routes(routes!(get_pool, edit_pool, delete_pool))
        .routes(routes!(add_pool_members))
        .routes(routes!(remove_pool_members))
}

/// List pools, the oldest first
#[utoipa::path(get, path = "/pools", tag = "pools", params(PoolFilter, Paging),
    responses((status = OK, body = Page<PoolView>)))]
async fn list_pools(
    State(engine): State<Shared>,
    Listing(filter, paging): Listing<PoolFilter>,
) -> Result<Json<Page<PoolView>>> {
    Ok(Json(engine.pools(&filter, &paging).await?))
}

/// Add a pool
#[utoipa::path(post, path = "/pools", tag = "pools",
    request_body = PoolSettings, responses((status = CREATED, body = PoolView)))]
async fn create_pool(
    State(engine): State<Shared>,
    By(caller): By,
    Body(settings): Body<PoolSettings>,
) -> Result<(StatusCode, Json<PoolView>)> {
    Ok((StatusCode::CREATED, Json(engine.create_pool(&caller, settings).await?)))
}

/// Show a pool
///
/// Its members are listed by `GET /cards?pool_id=`, and its packages by `GET /packages?pool=`.
#[utoipa::path(get, path = "/pools/{id}", tag = "pools", params(("id" = PoolId, Path)),
    responses((status = OK, body = PoolView)))]
async fn get_pool(State(engine): State<Shared>, Id(id): Id<PoolId>) -> Result<Json<PoolView>> {
    Ok(Json(engine.pool(id).await?))
}

/// Rename a pool, or have it follow another account's cycle
#[utoipa::path(patch, path = "/pools/{id}", tag = "pools", params(("id" = PoolId, Path)),
    request_body = PoolSettings, responses((status = OK, body = PoolView)))]
async fn edit_pool(
    State(engine): State<Shared>,
    By(caller): By,
    Id(id): Id<PoolId>,
    Body(settings): Body<PoolSettings>,
) -> Result<Json<PoolView>> {
    Ok(Json(engine.edit_pool(&caller, id, settings).await?))
}

/// Remove an empty pool and its packages
#[utoipa::path(delete, path = "/pools/{id}", tag = "pools", params(("id" = PoolId, Path)),
    responses((status = NO_CONTENT)))]
async fn delete_pool(
    State(engine): State<Shared>,
    By(caller): By,
    Id(id): Id<PoolId>,
) -> Result<StatusCode> {
    engine.delete_pool(&caller, id).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Put cards into a pool
#[utoipa::path(post, path = "/pools/{id}/members", tag = "pools", params(("id" = PoolId, Path)),
    request_body = Members, responses((status = OK, body = PoolView)))]
async fn add_pool_members(
    State(engine): State<Shared>,
    By(caller): By,
    Id(id): Id<PoolId>,
    Body(members): Body<Members>,
) -> Result<Json<PoolView>> {
    Ok(Json(engine.change_members(&caller, id, members, true).await?))
}

/// Take cards out of a pool
#[utoipa::path(post, path = "/pools/{id}/members/remove", tag = "pools", params(("id" = PoolId, Path)),
    request_body = Members, responses((status = OK, body = PoolView)))]
async fn remove_pool_members(
    State(engine): State<Shared>,
    By(caller): By,
    Id(id): Id<PoolId>,
    Body(members): Body<Members>,
) -> Result<Json<PoolView>> {
    Ok(Json(engine.change_members(&caller, id, members, false).await?))
}
