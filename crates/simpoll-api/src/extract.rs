//! Reading paths, queries and bodies, with problem documents for whatever is wrong with them.

use std::time::Duration;

use axum::{
    body::Bytes,
    extract::{FromRequest, FromRequestParts, Request},
    http::{StatusCode, request::Parts},
};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use simpoll_engine::Paging;

use crate::{Problem, problem::Result};

const BODY_PATIENCE: Duration = Duration::from_secs(30);

/// A path that names nothing that could exist is not found.
pub(crate) struct Id<T>(pub T);

/// A parameter with an empty value counts as left out.
pub(crate) struct Params<T>(pub T);

/// A list's filter, and the page that is wanted.
pub(crate) struct Listing<F>(pub F, pub Paging);

/// JSON, whatever the content type says, of up to 2 MiB and 128 levels.
pub(crate) struct Body<T>(pub T);

/// A [`Body`] whose `id` is ignored, so that what GET answered can be sent back as it is.
pub(crate) struct BodyWithoutId<T>(pub T);

impl<S: Send + Sync, T: DeserializeOwned + Send> FromRequestParts<S> for Id<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self> {
        let path = axum::extract::Path::from_request_parts(parts, state).await;
        path.map(|path| Self(path.0)).map_err(|rejection| Problem::not_found(rejection.body_text()))
    }
}

impl<S: Sync, T: DeserializeOwned> FromRequestParts<S> for Params<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        query(parts, |_| true).map(Self)
    }
}

impl<S: Sync, F: DeserializeOwned> FromRequestParts<S> for Listing<F> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        let pages = |name: &str| matches!(name, "cursor" | "limit");
        Ok(Self(query(parts, |name| !pages(name))?, query(parts, pages)?))
    }
}

impl<S: Send + Sync, T: DeserializeOwned> FromRequest<S> for Body<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, state: &S) -> Result<Self> {
        let bytes = tokio::time::timeout(BODY_PATIENCE, Bytes::from_request(request, state))
            .await
            .map_err(|_| {
                Problem::new(StatusCode::REQUEST_TIMEOUT, "too_slow", "the body took too long")
            })?
            .map_err(|rejection| match rejection.status() {
                status @ StatusCode::PAYLOAD_TOO_LARGE => {
                    Problem::new(status, "too_large", "a JSON body is at most 2 MiB")
                }
                status => Problem::new(status, "malformed_body", rejection.body_text()),
            })?;
        // Serde would fill a struct's fields from a list, by position.
        if bytes.trim_ascii_start().starts_with(b"[") {
            return Err(Problem::invalid("the body must be a JSON object, not a list"));
        }
        json(if bytes.is_empty() { b"{}" } else { &bytes }).map(Self)
    }
}

impl<S: Send + Sync, T: DeserializeOwned> FromRequest<S> for BodyWithoutId<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, state: &S) -> Result<Self> {
        let Body(mut fields) = Body::<Map<String, Value>>::from_request(request, state).await?;
        fields.remove("id");
        json(Value::from(fields).to_string().as_bytes()).map(Self)
    }
}

/// Its errors name the field at fault.
fn json<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    axum::Json::from_bytes(bytes).map(|json| json.0).map_err(|rejection| match rejection.status() {
        StatusCode::UNPROCESSABLE_ENTITY => Problem::invalid(rejection.body_text()),
        status => Problem::new(status, "malformed_body", rejection.body_text()),
    })
}

pub(crate) fn query<T: DeserializeOwned>(
    parts: &Parts,
    wanted: impl Fn(&str) -> bool,
) -> Result<T> {
    let mut pairs: Vec<(String, String)> =
        serde_urlencoded::from_str(parts.uri.query().unwrap_or_default())
            .map_err(Problem::invalid)?;
    pairs.retain(|(name, value)| wanted(name) && !value.is_empty());
    // Axum's extractor names the parameter at fault, which the plain decoder does not.
    let kept = serde_urlencoded::to_string(pairs).map_err(Problem::invalid)?;
    let uri = format!("/?{kept}").parse().map_err(Problem::invalid)?;
    let query = axum::extract::Query::try_from_uri(&uri);
    query.map(|query| query.0).map_err(|rejection| Problem::invalid(rejection.body_text()))
}
