use simpoll_core::AccountName;
use simpoll_engine::AccountView;

use super::{Reason, prelude::*};

pub(super) fn routes() -> OpenApiRouter<Shared> {
    OpenApiRouter::new()
        .routes(routes!(list_accounts))
        .routes(routes!(get_account))
        .routes(routes!(pause_account))
        .routes(routes!(resume_account))
}

/// Show each carrier account's state, rate, errors and backlog
#[utoipa::path(get, path = "/accounts", tag = "accounts",
    responses((status = OK, body = Page<AccountView>)))]
async fn list_accounts(State(engine): State<Shared>) -> Result<Json<Page<AccountView>>> {
    Ok(Json(Page::whole(engine.accounts().await?)))
}

/// Show one carrier account
#[utoipa::path(get, path = "/accounts/{name}", tag = "accounts",
    params(("name" = AccountName, Path)), responses((status = OK, body = AccountView)))]
async fn get_account(
    State(engine): State<Shared>,
    Id(name): Id<AccountName>,
) -> Result<Json<AccountView>> {
    Ok(Json(engine.account(&name).await?))
}

/// Make no more calls to an account, not even stops and resumes (admin)
#[utoipa::path(post, path = "/accounts/{name}/pause", tag = "accounts",
    params(("name" = AccountName, Path)), request_body = Reason,
    responses((status = OK, body = AccountView)))]
async fn pause_account(
    State(engine): State<Shared>,
    Admin(caller): Admin,
    Id(name): Id<AccountName>,
    Body(Reason { reason }): Body<Reason>,
) -> Result<Json<AccountView>> {
    Ok(Json(engine.pause_account(&caller, &name, &reason).await?))
}

/// End an account's pause (admin)
#[utoipa::path(post, path = "/accounts/{name}/resume", tag = "accounts",
    params(("name" = AccountName, Path)), request_body = Reason,
    responses((status = OK, body = AccountView)))]
async fn resume_account(
    State(engine): State<Shared>,
    Admin(caller): Admin,
    Id(name): Id<AccountName>,
    Body(Reason { reason }): Body<Reason>,
) -> Result<Json<AccountView>> {
    Ok(Json(engine.resume_account(&caller, &name, &reason).await?))
}
