use serde::Deserialize;
use simpoll_engine::{Import, ImportId, ImportReport, StartedImport};
use utoipa::IntoParams;

use super::prelude::*;
use crate::{extract::Params, upload::File};

pub(super) fn routes() -> OpenApiRouter<Shared> {
    OpenApiRouter::new()
        .routes(routes!(import_cards))
        .routes(routes!(list_imports))
        .routes(routes!(get_import))
}

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct ImportOptions {
    /// Only tell what would happen.
    dry_run: bool,
    /// Answer with 202 once the file is uploaded. `/imports/{id}` then tells the progress.
    background: bool,
}

/// Import cards from a CSV, TSV, XLS or XLSX file
///
/// Columns are named like a card's fields, in English or Chinese. A list of ICCIDs needs no header.
#[utoipa::path(post, path = "/cards/import", tag = "files", params(ImportOptions),
    request_body(content = File, content_type = "application/octet-stream"),
    responses((status = OK, body = ImportReport), (status = ACCEPTED, body = ImportReport)))]
async fn import_cards(
    State(engine): State<Shared>,
    By(caller): By,
    Params(options): Params<ImportOptions>,
    File(file): File,
) -> Result<(StatusCode, Json<ImportReport>)> {
    options.answer(&engine, engine.import_cards(caller, file, options.dry_run).await?).await
}

/// List imports, the newest first
#[utoipa::path(get, path = "/imports", tag = "files", params(Paging),
    responses((status = OK, body = Page<Import>)))]
async fn list_imports(
    State(engine): State<Shared>,
    Params(paging): Params<Paging>,
) -> Result<Json<Page<Import>>> {
    Ok(Json(engine.imports(&paging).await?))
}

/// Show an import's progress or result
#[utoipa::path(get, path = "/imports/{id}", tag = "files", params(("id" = ImportId, Path)),
    responses((status = OK, body = ImportReport)))]
async fn get_import(
    State(engine): State<Shared>,
    Id(id): Id<ImportId>,
) -> Result<Json<ImportReport>> {
    Ok(Json(engine.import(id).await?))
}

impl ImportOptions {
    async fn answer(
        &self,
        engine: &Shared,
        started: StartedImport,
    ) -> Result<(StatusCode, Json<ImportReport>)> {
        let id = started.id;
        if self.background {
            return Ok((StatusCode::ACCEPTED, Json(engine.import(id).await?)));
        }
        started.finish().await?;
        Ok((StatusCode::OK, Json(engine.import(id).await?)))
    }
}
