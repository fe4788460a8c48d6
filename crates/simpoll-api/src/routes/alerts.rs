use simpoll_core::{
    Alert, AlertRule, AlertRuleId, AlertTerms, Measure, MeasureInfo, Silence, SilenceId,
    SilenceTerms,
};
use simpoll_engine::AlertFilter;

use super::prelude::*;
use crate::extract::BodyWithoutId;

pub(super) fn routes() -> OpenApiRouter<Shared> {
    OpenApiRouter::new()
        .routes(routes!(list_alerts))
        .routes(routes!(list_alert_measures))
        .routes(routes!(list_alert_rules, create_alert_rule))
        .routes(routes!(get_alert_rule, replace_alert_rule, delete_alert_rule))
        .routes(routes!(list_silences, create_silence))
        .routes(routes!(end_silence))
}

/// List open and past alerts, the newest first
#[utoipa::path(get, path = "/alerts", tag = "alerts", params(AlertFilter, Paging),
    responses((status = OK, body = Page<Alert>)))]
async fn list_alerts(
    State(engine): State<Shared>,
    Listing(filter, paging): Listing<AlertFilter>,
) -> Result<Json<Page<Alert>>> {
    Ok(Json(engine.alerts(&filter, &paging).await?))
}

/// List what a rule can watch
#[utoipa::path(get, path = "/alerts/measures", tag = "alerts",
    responses((status = OK, body = Page<MeasureInfo>)))]
async fn list_alert_measures() -> Json<Page<MeasureInfo>> {
    Json(Page::whole(Measure::all().map(Measure::info).collect()))
}

/// List alert rules
#[utoipa::path(get, path = "/alerts/rules", tag = "alerts",
    responses((status = OK, body = Page<AlertRule>)))]
async fn list_alert_rules(State(engine): State<Shared>) -> Result<Json<Page<AlertRule>>> {
    Ok(Json(Page::whole(engine.alert_rules().await?)))
}

/// Add an alert rule (admin)
#[utoipa::path(post, path = "/alerts/rules", tag = "alerts", request_body = AlertTerms,
    responses((status = CREATED, body = AlertRule)))]
async fn create_alert_rule(
    State(engine): State<Shared>,
    Admin(caller): Admin,
    Body(terms): Body<AlertTerms>,
) -> Result<(StatusCode, Json<AlertRule>)> {
    Ok((StatusCode::CREATED, Json(engine.create_alert_rule(&caller, terms).await?)))
}

/// Show an alert rule
#[utoipa::path(get, path = "/alerts/rules/{id}", tag = "alerts",
    params(("id" = AlertRuleId, Path)), responses((status = OK, body = AlertRule)))]
async fn get_alert_rule(
    State(engine): State<Shared>,
    Id(id): Id<AlertRuleId>,
) -> Result<Json<AlertRule>> {
    Ok(Json(engine.alert_rule(id).await?))
}

/// Replace an alert rule (admin)
#[utoipa::path(put, path = "/alerts/rules/{id}", tag = "alerts",
    params(("id" = AlertRuleId, Path)), request_body = AlertTerms,
    responses((status = OK, body = AlertRule)))]
async fn replace_alert_rule(
    State(engine): State<Shared>,
    Admin(caller): Admin,
    Id(id): Id<AlertRuleId>,
    BodyWithoutId(terms): BodyWithoutId<AlertTerms>,
) -> Result<Json<AlertRule>> {
    Ok(Json(engine.replace_alert_rule(&caller, AlertRule { id, terms }).await?))
}

/// Delete an alert rule (admin)
#[utoipa::path(delete, path = "/alerts/rules/{id}", tag = "alerts",
    params(("id" = AlertRuleId, Path)), responses((status = NO_CONTENT)))]
async fn delete_alert_rule(
    State(engine): State<Shared>,
    Admin(caller): Admin,
    Id(id): Id<AlertRuleId>,
) -> Result<StatusCode> {
    engine.delete_alert_rule(&caller, id).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// List silences, the newest first
#[utoipa::path(get, path = "/alerts/silences", tag = "alerts", params(Paging),
    responses((status = OK, body = Page<Silence>)))]
async fn list_silences(
    State(engine): State<Shared>,
    Params(paging): Params<Paging>,
) -> Result<Json<Page<Silence>>> {
    Ok(Json(engine.silences(&paging).await?))
}

/// Keep some alerts from being sent for a while
#[utoipa::path(post, path = "/alerts/silences", tag = "alerts", request_body = SilenceTerms,
    responses((status = CREATED, body = Silence)))]
async fn create_silence(
    State(engine): State<Shared>,
    By(caller): By,
    Body(terms): Body<SilenceTerms>,
) -> Result<(StatusCode, Json<Silence>)> {
    Ok((StatusCode::CREATED, Json(engine.create_silence(&caller, terms).await?)))
}

/// End a silence now
#[utoipa::path(delete, path = "/alerts/silences/{id}", tag = "alerts",
    params(("id" = SilenceId, Path)), responses((status = NO_CONTENT)))]
async fn end_silence(
    State(engine): State<Shared>,
    By(caller): By,
    Id(id): Id<SilenceId>,
) -> Result<StatusCode> {
    engine.end_silence(&caller, id).await?;
    Ok(StatusCode::NO_CONTENT)
}
