use simpoll_core::{Policy, PolicyScope};
use simpoll_engine::PolicyView;

use super::prelude::*;

pub(super) fn routes() -> OpenApiRouter<Shared> {
    OpenApiRouter::new().routes(routes!(list_policies)).routes(routes!(set_policy, delete_policy))
}

/// List the policies about stops
#[utoipa::path(get, path = "/policies", tag = "stops",
    responses((status = OK, body = Page<PolicyView>)))]
async fn list_policies(State(engine): State<Shared>) -> Result<Json<Page<PolicyView>>> {
    Ok(Json(Page::whole(engine.policies().await?)))
}

/// Set the policy of an account or a tag
#[utoipa::path(put, path = "/policies/{scope}/{name}", tag = "stops",
    params(("scope" = PolicyScope, Path), ("name" = String, Path)),
    request_body = Policy, responses((status = OK, body = PolicyView)))]
async fn set_policy(
    State(engine): State<Shared>,
    Admin(caller): Admin,
    Id((scope, name)): Id<(PolicyScope, String)>,
    Body(policy): Body<Policy>,
) -> Result<Json<PolicyView>> {
    engine.set_policy(&caller, scope, &name, Some(policy)).await?;
    Ok(Json(PolicyView { scope, name, policy }))
}

/// Remove the policy of an account or a tag
#[utoipa::path(delete, path = "/policies/{scope}/{name}", tag = "stops",
    params(("scope" = PolicyScope, Path), ("name" = String, Path)),
    responses((status = NO_CONTENT)))]
async fn delete_policy(
    State(engine): State<Shared>,
    Admin(caller): Admin,
    Id((scope, name)): Id<(PolicyScope, String)>,
) -> Result<StatusCode> {
    engine.set_policy(&caller, scope, &name, None).await?;
    Ok(StatusCode::NO_CONTENT)
}
