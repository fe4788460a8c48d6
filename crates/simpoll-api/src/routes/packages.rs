use simpoll_core::{PackageEdit, PackageId};
use simpoll_engine::{Adjustment, BulkOrder, BulkSale, Order, PackageFilter, PackageView, Remark};

use super::prelude::*;

pub(super) fn routes() -> OpenApiRouter<Shared> {
    OpenApiRouter::new()
        .routes(routes!(list_packages, create_package))
        .routes(routes!(create_packages))
        .routes(routes!(get_package, edit_package, delete_package))
        .routes(routes!(list_parked_orders, drop_parked_orders))
        .routes(routes!(void_package))
        .routes(routes!(adjust_package))
}

/// List packages, the oldest first
#[utoipa::path(get, path = "/packages", tag = "packages", params(PackageFilter, Paging),
    responses((status = OK, body = Page<PackageView>)))]
async fn list_packages(
    State(engine): State<Shared>,
    Listing(filter, paging): Listing<PackageFilter>,
) -> Result<Json<Page<PackageView>>> {
    Ok(Json(engine.packages(&filter, &paging).await?))
}

/// Give a card or a pool a package
#[utoipa::path(post, path = "/packages", tag = "packages", request_body = Order,
    responses((status = CREATED, body = PackageView),
        (status = OK, description = "The reference was known", body = PackageView)))]
async fn create_package(
    State(engine): State<Shared>,
    By(caller): By,
    Body(order): Body<Order>,
) -> Result<(StatusCode, Json<PackageView>)> {
    let (package, created) = engine.create_package(&caller, order).await?;
    Ok((if created { StatusCode::CREATED } else { StatusCode::OK }, Json(package)))
}

/// Give a package to each card that a filter admits
#[utoipa::path(post, path = "/packages/bulk", tag = "packages",
    request_body = BulkOrder, responses((status = OK, body = BulkSale)))]
async fn create_packages(
    State(engine): State<Shared>,
    By(caller): By,
    Body(order): Body<BulkOrder>,
) -> Result<Json<BulkSale>> {
    Ok(Json(engine.create_packages(&caller, order).await?))
}

/// List imported packages that wait for their cards to be imported
#[utoipa::path(get, path = "/packages/parked", tag = "packages", params(Paging),
    responses((status = OK, body = Page<Order>)))]
async fn list_parked_orders(
    State(engine): State<Shared>,
    Params(paging): Params<Paging>,
) -> Result<Json<Page<Order>>> {
    Ok(Json(engine.parked_orders(&paging).await?))
}

/// Drop all packages that wait for their cards
#[utoipa::path(delete, path = "/packages/parked", tag = "packages",
    responses((status = NO_CONTENT)))]
async fn drop_parked_orders(State(engine): State<Shared>, By(caller): By) -> Result<StatusCode> {
    engine.drop_parked_orders(&caller).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Show a package
#[utoipa::path(get, path = "/packages/{id}", tag = "packages", params(("id" = PackageId, Path)),
    responses((status = OK, body = PackageView)))]
async fn get_package(
    State(engine): State<Shared>,
    Id(id): Id<PackageId>,
) -> Result<Json<PackageView>> {
    Ok(Json(engine.package(id).await?))
}

/// Change a package, keeping its balance
#[utoipa::path(patch, path = "/packages/{id}", tag = "packages", params(("id" = PackageId, Path)),
    request_body = PackageEdit, responses((status = OK, body = PackageView)))]
async fn edit_package(
    State(engine): State<Shared>,
    By(caller): By,
    Id(id): Id<PackageId>,
    Body(edit): Body<PackageEdit>,
) -> Result<Json<PackageView>> {
    Ok(Json(engine.edit_package(&caller, id, edit).await?))
}

/// Remove a mistake, as if the package had never been
#[utoipa::path(delete, path = "/packages/{id}", tag = "packages", params(("id" = PackageId, Path)),
    responses((status = NO_CONTENT)))]
async fn delete_package(
    State(engine): State<Shared>,
    By(caller): By,
    Id(id): Id<PackageId>,
) -> Result<StatusCode> {
    engine.delete_package(&caller, id).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Refund a package: it ends now, as if it had expired
#[utoipa::path(post, path = "/packages/{id}/void", tag = "packages", params(("id" = PackageId, Path)),
    request_body = Remark, responses((status = OK, body = PackageView)))]
async fn void_package(
    State(engine): State<Shared>,
    By(caller): By,
    Id(id): Id<PackageId>,
    Body(remark): Body<Remark>,
) -> Result<Json<PackageView>> {
    Ok(Json(engine.void_package(&caller, id, remark.reason.as_deref()).await?))
}

/// Correct a package's balance
#[utoipa::path(post, path = "/packages/{id}/adjust", tag = "packages", params(("id" = PackageId, Path)),
    request_body = Adjustment, responses((status = OK, body = PackageView)))]
async fn adjust_package(
    State(engine): State<Shared>,
    Admin(caller): Admin,
    Id(id): Id<PackageId>,
    Body(adjustment): Body<Adjustment>,
) -> Result<Json<PackageView>> {
    Ok(Json(engine.adjust_package(&caller, id, adjustment).await?))
}
