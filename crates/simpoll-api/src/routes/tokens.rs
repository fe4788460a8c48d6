use serde::Deserialize;
use simpoll_core::{Caller, Role};
use simpoll_engine::{ApiToken, IssuedToken};
use utoipa::ToSchema;

use super::prelude::*;

pub(super) fn routes() -> OpenApiRouter<Shared> {
    OpenApiRouter::new()
        .routes(routes!(get_caller))
        .routes(routes!(list_tokens, create_token))
        .routes(routes!(revoke_token))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewToken {
    /// Shown as the operator in the audit log.
    name: String,
    role: Role,
}

/// Show the name and role of the request's token
#[utoipa::path(get, path = "/me", tag = "tokens", responses((status = OK, body = Caller)))]
async fn get_caller(By(caller): By) -> Json<Caller> {
    Json(caller)
}

/// List tokens (admin)
#[utoipa::path(get, path = "/tokens", tag = "tokens", responses((status = OK, body = Page<ApiToken>)))]
async fn list_tokens(
    State(engine): State<Shared>,
    Admin(caller): Admin,
) -> Result<Json<Page<ApiToken>>> {
    Ok(Json(Page::whole(engine.tokens(&caller.name).list().await?)))
}

/// Make a token (admin)
#[utoipa::path(post, path = "/tokens", tag = "tokens", request_body = NewToken,
    responses((status = CREATED, body = IssuedToken)))]
async fn create_token(
    State(engine): State<Shared>,
    Admin(caller): Admin,
    Body(NewToken { name, role }): Body<NewToken>,
) -> Result<(StatusCode, Json<IssuedToken>)> {
    Ok((StatusCode::CREATED, Json(engine.tokens(&caller.name).create(&name, role).await?)))
}

/// Revoke a token, at once and everywhere (admin)
#[utoipa::path(delete, path = "/tokens/{name}", tag = "tokens", params(("name" = String, Path)),
    responses((status = NO_CONTENT)))]
async fn revoke_token(
    State(engine): State<Shared>,
    Admin(caller): Admin,
    Id(name): Id<String>,
) -> Result<StatusCode> {
    engine.tokens(&caller.name).revoke(&name).await?;
    Ok(StatusCode::NO_CONTENT)
}
