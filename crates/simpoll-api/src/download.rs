//! Answers that are files.

use axum::{
    body::Body,
    extract::FromRequestParts,
    http::{header, request::Parts},
    response::{IntoResponse, Response},
};
use futures_util::TryStreamExt;
use serde::{Deserialize, de::DeserializeOwned};
use simpoll_engine::{Download, Format};
use tracing::error;
use utoipa::{
    IntoParams, IntoResponses, ToSchema,
    openapi::{self, Content, Ref, RefOr, ResponseBuilder},
};

use crate::{Problem, extract::query, problem::Result};

/// A list's filter, and the format that is wanted.
pub(crate) struct Exporting<F>(pub F, pub Format);

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(crate) struct FormatOption {
    #[serde(default)]
    #[param(inline)]
    pub format: Format,
}

pub(crate) struct Attachment(pub Download);

impl<S: Sync, F: DeserializeOwned> FromRequestParts<S> for Exporting<F> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        let FormatOption { format } = query(parts, |name| name == "format")?;
        Ok(Self(query(parts, |name| name != "format")?, format))
    }
}

/// A failure on the way breaks the connection, so that no client takes a part for the whole.
impl IntoResponse for Attachment {
    fn into_response(self) -> Response {
        let Download { name, format, pieces } = self.0;
        let disposition = format!("attachment; filename=\"{name}.{}\"", format.extension());
        let headers = [
            (header::CONTENT_TYPE, format.content_type().into()),
            (header::CONTENT_DISPOSITION, disposition),
        ];
        let pieces = pieces.inspect_err(|error| error!(%error, "an export was cut off"));
        (headers, Body::from_stream(pieces)).into_response()
    }
}

impl IntoResponses for Attachment {
    fn responses() -> std::collections::BTreeMap<String, RefOr<openapi::Response>> {
        let bytes = || Content::new(Some(Ref::from_schema_name(crate::upload::File::name())));
        let response = ResponseBuilder::new()
            .description("The file, in the format that was asked for.")
            .content(Format::Csv.content_type(), bytes())
            .content(Format::Xlsx.content_type(), bytes());
        [("200".into(), response.build().into())].into()
    }
}
