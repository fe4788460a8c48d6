//! Tokens, roles, and what is open without either.

use crate::support::*;

/// Every method and path of the OpenAPI document, with a value for each parameter.
async fn operations(api: &Api) -> Vec<(String, String)> {
    let response = api.http.get(format!("{}/openapi.json", api.url)).send().await.unwrap();
    let document: Value = response.json().await.unwrap();
    let mut operations = Vec::new();
    for (path, methods) in document["paths"].as_object().unwrap() {
        let parts = path.split('/').map(|part| if part.starts_with('{') { "1" } else { part });
        let path = parts.collect::<Vec<_>>().join("/");
        operations.extend(
            methods.as_object().unwrap().keys().map(|method| (method.to_uppercase(), path.clone())),
        );
    }
    operations
}

async fn status(api: &Api, method: &str, path: &str, token: Option<&str>) -> u16 {
    let mut request = api.http.request(method.parse().unwrap(), format!("{}{path}", api.url));
    if let Some(token) = token {
        request = request.bearer_auth(token);
    }
    request.send().await.unwrap().status().as_u16()
}

on_both!(every_route_but_the_open_ones_needs_a_token_and_a_viewer_changes_nothing);
async fn every_route_but_the_open_ones_needs_a_token_and_a_viewer_changes_nothing(on: Deployment) {
    let app = App::start(on).await;
    let api = &app.api;
    let viewer = api.as_role("viewer").await.token;
    let open = ["/healthz", "/readyz", "/openapi.json", "/docs/", "/docs/swagger-ui-bundle.js"];
    for path in open {
        assert_eq!(status(api, "GET", path, None).await, 200, "{path}");
    }
    let guarded: Vec<_> = operations(api)
        .await
        .into_iter()
        .filter(|(_, path)| !open.contains(&path.as_str()))
        .collect();
    assert!(guarded.contains(&("PUT".into(), "/api/v1/concurrency/1".into())));
    for (method, path) in guarded {
        assert_eq!(status(api, &method, &path, None).await, 401, "{method} {path}");
        assert_eq!(status(api, &method, &path, Some("wrong")).await, 401, "{method} {path}");
        if method != "GET" {
            assert_eq!(status(api, &method, &path, Some(&viewer)).await, 403, "{method} {path}");
        }
    }
}

on_both!(an_operator_changes_cards_but_not_the_service);
async fn an_operator_changes_cards_but_not_the_service(on: Deployment) {
    let app = App::start(on).await;
    let operator = app.api.as_role("operator").await;
    operator.add_card(0).await;
    for (method, path) in [
        ("PUT", "/concurrency/realname"),
        ("POST", "/configs"),
        ("POST", "/tokens"),
        ("GET", "/tokens"),
    ] {
        assert_eq!(operator.call(method, path, json!({})).await.0, 403, "{method} {path}");
    }
}

on_both!(a_token_is_stored_hashed_is_never_logged_and_ends_when_revoked);
async fn a_token_is_stored_hashed_is_never_logged_and_ends_when_revoked(on: Deployment) {
    let app = App::start(on).await;
    let viewer = app.api.as_role("viewer").await;
    assert_eq!(viewer.get("/me").await, json!({ "name": "viewer", "role": "viewer" }));
    let stored =
        app.sql("SELECT secret_hash FROM api_tokens UNION ALL SELECT detail FROM audit_log").await;
    assert!(!(stored.concat() + &app.logs.text()).contains(&viewer.token));

    app.api.delete("/tokens/viewer").await;
    assert_eq!(viewer.call("GET", "/me", Value::Null).await.0, 401);
}

on_both!(every_refusal_is_a_problem_document);
async fn every_refusal_is_a_problem_document(on: Deployment) {
    let app = App::start(on).await;
    let api = &app.api;
    for (method, path, body, code) in [
        ("GET", "/nothing", String::new(), "not_found"),
        ("GET", "/concurrency/other", String::new(), "not_found"),
        ("PUT", "/cards", String::new(), "method_not_allowed"),
        ("POST", "/cards", "{".into(), "malformed_body"),
        ("POST", "/cards", "{}".into(), "invalid_request"),
        ("POST", "/brakes/release", " []".into(), "invalid_request"),
        ("POST", "/cards/import?background=true", String::new(), "invalid_request"),
        ("PUT", "/configs/1", format!("{{\"name\":{}", "[".repeat(1000)), "malformed_body"),
        ("POST", "/cards", " ".repeat((2 << 20) + 1), "too_large"),
    ] {
        let response = api.request(method, path).body(body).send().await.unwrap();
        assert_eq!(response.headers()["content-type"], "application/problem+json");
        let status = response.status().as_u16();
        let problem: Value = response.json().await.unwrap();
        assert_eq!(json!([problem["code"], problem["status"]]), json!([code, status]), "{path}");
    }
}
