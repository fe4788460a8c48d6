//! A request's body as a file on disk, so that its size costs no memory.

use std::{io, time::Duration};

use axum::{
    body::HttpBody,
    extract::{FromRequest, Request},
    http::StatusCode,
};
use futures_util::StreamExt;
use simpoll_engine::{Error, FILE_BYTES};
use tempfile::{NamedTempFile, TempPath};
use tokio::{
    io::{AsyncWriteExt, BufWriter},
    time::timeout,
};
use utoipa::ToSchema;

use crate::{Problem, problem::Result};

/// The longest pause in an upload.
const PATIENCE: Duration = Duration::from_secs(30);

/// The bytes of a file.
#[derive(ToSchema)]
#[schema(value_type = String, format = Binary)]
pub(crate) struct File(pub TempPath);

impl<S: Sync> FromRequest<S> for File {
    type Rejection = Problem;

    async fn from_request(request: Request, _: &S) -> Result<Self> {
        let is_form = |value: &[u8]| value.starts_with(b"multipart/form-data; boundary=");
        if request.headers().get("content-type").is_some_and(|value| is_form(value.as_bytes())) {
            return Err(Problem::invalid("send the file's bytes as the body, not in a form"));
        }
        check_size(request.body().size_hint().lower())?;
        let (file, path) =
            NamedTempFile::with_prefix("simpoll-upload-").map_err(no_room)?.into_parts();
        let mut file = BufWriter::with_capacity(1 << 20, tokio::fs::File::from_std(file));
        let (mut pieces, mut size) = (request.into_body().into_data_stream(), 0);
        let too_slow =
            |_| Problem::new(StatusCode::REQUEST_TIMEOUT, "too_slow", "the upload stalled");
        while let Some(piece) = timeout(PATIENCE, pieces.next()).await.map_err(too_slow)? {
            let piece = piece
                .map_err(|error| Problem::new(StatusCode::BAD_REQUEST, "malformed_body", error))?;
            size += piece.len() as u64;
            check_size(size)?;
            file.write_all(&piece).await.map_err(no_room)?;
        }
        if size == 0 {
            return Err(Problem::invalid("the file is empty; send its bytes as the body"));
        }
        file.flush().await.map_err(no_room)?;
        Ok(Self(path))
    }
}

fn check_size(bytes: u64) -> Result<()> {
    if bytes > FILE_BYTES {
        let detail = format!("a file is at most {} GiB", FILE_BYTES >> 30);
        return Err(Problem::new(StatusCode::PAYLOAD_TOO_LARGE, "too_large", detail));
    }
    Ok(())
}

fn no_room(error: io::Error) -> Error {
    Error::Unavailable(format!("an upload cannot be written to TMPDIR: {error}"))
}
