//! The OpenAPI document, generated from the handlers, and the page that shows it.

use std::collections::BTreeMap;

use axum::Router;
use utoipa::{
    PartialSchema, ToSchema,
    openapi::{
        Content, Info, OpenApi, Ref, RefOr, Required, ResponseBuilder, Schema,
        path::{Operation, ParameterIn},
        security::{Http, HttpAuthScheme, SecurityRequirement, SecurityScheme},
    },
};
use utoipa_swagger_ui::{Config, SwaggerUi};

use crate::{Problem, Shared, health, problem, routes};

const TOKEN: &str = "token";

type Schemas = BTreeMap<String, RefOr<Schema>>;

pub fn document() -> OpenApi {
    let mut document = routes::all().into_openapi();
    document.info = Info::new("simpoll", env!("CARGO_PKG_VERSION"));
    let components = document.components.get_or_insert_default();
    components.add_security_scheme(TOKEN, SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer)));
    components.schemas.insert(Problem::name().into(), Problem::schema());
    open_flattened_objects(&mut components.schemas);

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
            allow_empty_input(operation, &components.schemas);
        }
    }
    document.merge_from(health::routes().into_openapi())
}

/// The validator is off because it would send the document to a third party.
pub(crate) fn pages() -> Router<Shared> {
    let config = Config::default().validator_url("none");
    SwaggerUi::new("/docs").url("/openapi.json", document()).config(config).into()
}

/// A flattened struct becomes part of an `allOf`. If it denied unknown fields there, it would deny
/// those of the other parts, and no value could match.
fn open_flattened_objects(schemas: &mut Schemas) {
    let parts: Vec<String> = schemas.values().flat_map(flattened_names).collect();
    for name in parts {
        if let Some(RefOr::T(Schema::Object(object))) = schemas.get_mut(&name) {
            object.additional_properties = None;
        }
    }
}

/// The extractors take an empty parameter for a missing one, and a missing body for `{}`.
fn allow_empty_input(operation: &mut Operation, schemas: &Schemas) {
    for parameter in operation.parameters.iter_mut().flatten() {
        if let RefOr::T(parameter) = parameter
            && parameter.parameter_in == ParameterIn::Query
            && parameter.required == Required::False
        {
            let more = parameter.extensions.get_or_insert_default();
            more.insert("allowEmptyValue".into(), true.into());
        }
    }
    if let Some(RefOr::T(body)) = &mut operation.request_body
        && let Some(RefOr::T(Content { schema: Some(schema), .. })) =
            body.content.get("application/json")
        && let Some(RefOr::T(Schema::Object(object))) =
            referenced_name(schema).and_then(|name| schemas.get(name))
        && object.required.is_empty()
    {
        body.required = Some(Required::False);
    }
}

fn flattened_names(schema: &RefOr<Schema>) -> Vec<String> {
    match schema {
        RefOr::T(Schema::AllOf(all)) => {
            all.items.iter().filter_map(referenced_name).map(String::from).collect()
        }
        RefOr::T(Schema::OneOf(variants)) => {
            variants.items.iter().flat_map(flattened_names).collect()
        }
        _ => Vec::new(),
    }
}

fn referenced_name(schema: &RefOr<Schema>) -> Option<&str> {
    match schema {
        RefOr::Ref(reference) => reference.ref_location.rsplit('/').next(),
        RefOr::T(_) => None,
    }
}
