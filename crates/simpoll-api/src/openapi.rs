//! The OpenAPI document, generated from the handlers, and the page that shows it.

use axum::Router;
use utoipa::{
    PartialSchema, ToSchema,
    openapi::{
        Content, Info, OpenApi, Ref, ResponseBuilder,
        security::{Http, HttpAuthScheme, SecurityRequirement, SecurityScheme},
    },
};
use utoipa_swagger_ui::{Config, SwaggerUi};

use crate::{Problem, Shared, health, problem, routes};

const TOKEN: &str = "token";

pub fn document() -> OpenApi {
    let mut document = routes::all().into_openapi();
    document.info = Info::new("simpoll", env!("CARGO_PKG_VERSION"));
    let components = document.components.get_or_insert_default();
    components.add_security_scheme(TOKEN, SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer)));
    components.schemas.insert(Problem::name().into(), Problem::schema());

    let refusal = ResponseBuilder::new()
        .description("The request was refused or failed; `code` says why.")
        .content(problem::MEDIA_TYPE, Content::new(Some(Ref::from_schema_name(Problem::name()))))
        .build();
    for path in document.paths.paths.values_mut() {
        let methods =
            [&mut path.get, &mut path.post, &mut path.put, &mut path.patch, &mut path.delete];
        for operation in methods.into_iter().flatten() {
            operation.security = Some(vec![SecurityRequirement::new(TOKEN, [""; 0])]);
            operation.responses.responses.insert("default".into(), refusal.clone().into());
        }
    }
    document.merge_from(health::routes().into_openapi())
}

/// The validator is off because it would send the document to a third party.
pub(crate) fn pages() -> Router<Shared> {
    let config = Config::default().validator_url("none");
    SwaggerUi::new("/docs").url("/openapi.json", document()).config(config).into()
}
