use serde::Deserialize;
use simpoll_core::{Caller, Language};
use simpoll_engine::{Import, ImportId, ImportKind, ImportReport, template};
use utoipa::IntoParams;

use super::prelude::*;
use crate::{
    download::{Attachment, Exporting, FormatOption},
    upload::File,
};

pub(super) fn routes() -> OpenApiRouter<Shared> {
    OpenApiRouter::new()
        .routes(routes!(import_cards))
        .routes(routes!(import_packages))
        .routes(routes!(cards_template))
        .routes(routes!(packages_template))
        .routes(routes!(export_rejected))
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

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct Headings {
    #[serde(default)]
    #[param(inline)]
    language: Language,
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
    file: File,
) -> Result<(StatusCode, Json<ImportReport>)> {
    options.run(engine, caller, ImportKind::Cards, file).await
}

/// Import packages from a CSV, TSV, XLS or XLSX file
///
/// Importing a file again creates nothing. A package whose card is unknown waits for it.
#[utoipa::path(post, path = "/packages/import", tag = "files", params(ImportOptions),
    request_body(content = File, content_type = "application/octet-stream"),
    responses((status = OK, body = ImportReport), (status = ACCEPTED, body = ImportReport)))]
async fn import_packages(
    State(engine): State<Shared>,
    By(caller): By,
    Params(options): Params<ImportOptions>,
    file: File,
) -> Result<(StatusCode, Json<ImportReport>)> {
    options.run(engine, caller, ImportKind::Packages, file).await
}

/// Download a file to fill in with cards
#[utoipa::path(
    get,
    path = "/cards/template",
    tag = "files",
    params(Headings, FormatOption),
    responses(Attachment)
)]
async fn cards_template(Exporting(headings, format): Exporting<Headings>) -> Result<Attachment> {
    Ok(Attachment(template(ImportKind::Cards, headings.language, format).await?))
}

/// Download a file to fill in with packages
#[utoipa::path(
    get,
    path = "/packages/template",
    tag = "files",
    params(Headings, FormatOption),
    responses(Attachment)
)]
async fn packages_template(Exporting(headings, format): Exporting<Headings>) -> Result<Attachment> {
    Ok(Attachment(template(ImportKind::Packages, headings.language, format).await?))
}

/// Download an import's rejected rows, to correct them and import them again
#[utoipa::path(get, path = "/imports/{id}/rejected", tag = "files",
    params(("id" = ImportId, Path), FormatOption), responses(Attachment))]
async fn export_rejected(
    State(engine): State<Shared>,
    Id(id): Id<ImportId>,
    Params(option): Params<FormatOption>,
) -> Result<Attachment> {
    Ok(Attachment(engine.export_rejected(id, option.format).await?))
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
    async fn run(
        self,
        engine: Shared,
        caller: Caller,
        kind: ImportKind,
        File(file): File,
    ) -> Result<(StatusCode, Json<ImportReport>)> {
        let started = engine.clone().start_import(caller, kind, file, self.dry_run).await?;
        let id = started.id;
        if self.background {
            return Ok((StatusCode::ACCEPTED, Json(engine.import(id).await?)));
        }
        started.finish().await?;
        Ok((StatusCode::OK, Json(engine.import(id).await?)))
    }
}
