//! Imports of files, and the rows that they rejected.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use simpoll_core::{Card, Iccid, Time};
use strum::{EnumString, IntoStaticStr};
use utoipa::ToSchema;

use crate::{Db, Result, sql::Table};

simpoll_core::id_type!(ImportId);

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Import {
    pub id: ImportId,
    pub kind: ImportKind,
    /// If so, the counts say what would have happened, and nothing was changed.
    pub dry_run: bool,
    /// The name of the token that was used.
    pub operator: String,
    pub state: ImportState,
    /// In percent.
    pub progress: u8,
    pub started_at: DateTime<Utc>,
    pub updated_at: DateTime<Utc>,
    #[serde(flatten)]
    pub counts: ImportCounts,
    /// Columns of the file that were not read.
    pub unknown_columns: Names,
    /// Sheets that are hidden, or hold something else.
    pub skipped_sheets: Names,
    /// Why the import failed. The rows that are counted stay imported.
    #[schema(required)]
    pub failure: Option<String>,
}

/// Each row of the file counts in one of these.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct ImportCounts {
    pub created: u32,
    pub updated: u32,
    pub unchanged: u32,
    /// Packages that are kept until their card is imported.
    pub waiting_for_card: u32,
    pub rejected: u32,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr, Serialize, Deserialize, ToSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ImportKind {
    Cards,
    Packages,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr, Serialize, Deserialize, ToSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ImportState {
    Running,
    Done,
    Failed,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Names(pub Vec<String>);

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct RowError {
    /// Null unless the file is a workbook.
    #[schema(required)]
    pub sheet: Option<String>,
    /// As a spreadsheet numbers it.
    pub row: i64,
    pub message: String,
}

/// A rejected row, as the file had it.
pub struct RejectedRow {
    pub id: i64,
    pub import_id: ImportId,
    pub at: Time,
    pub error: RowError,
    pub header: Names,
    pub cells: Names,
}

id_fields!(ImportId);
name_fields!(ImportKind, ImportState);
json_fields!(Names);
record!(ImportCounts { created, updated, unchanged, waiting_for_card, rejected });
record!(Import in "imports" {
    id, kind, dry_run, operator, state, progress, started_at, updated_at, counts, unknown_columns,
    skipped_sheets, failure,
});
record!(RowError { sheet, row, message });
record!(RejectedRow in "import_rejections" { id, import_id, at, error, header, cells });

impl Db {
    pub async fn insert_import(&mut self, import: &Import) -> Result<ImportId> {
        self.insert(import).await
    }

    pub async fn save_import(&mut self, import: &Import, rejected: &[RejectedRow]) -> Result<()> {
        self.update_rows(std::slice::from_ref(import)).await?;
        self.insert_rows(rejected, "").await
    }

    pub async fn import(&mut self, id: ImportId) -> Result<Option<Import>> {
        self.optional(&Import::select("WHERE id = $1"), &[&id]).await
    }

    /// The newest first.
    pub async fn imports(&mut self, before: i64, most: u32) -> Result<Vec<Import>> {
        self.all(&Import::select("WHERE id < $1 ORDER BY id DESC LIMIT $2"), &[&before, &most])
            .await
    }

    /// In the order of the file.
    pub async fn rejected_rows(
        &mut self,
        import: ImportId,
        after: i64,
        most: u32,
    ) -> Result<Vec<RejectedRow>> {
        let clauses = "WHERE import_id = $1 AND id > $2 ORDER BY import_id, id LIMIT $3";
        self.all(&RejectedRow::select(clauses), &[&import, &after, &most]).await
    }

    /// Those of the cards that exist, in no order.
    pub async fn existing_cards(&mut self, iccids: &[Iccid]) -> Result<Vec<Card>> {
        self.all(&Card::select("WHERE iccid = ANY($1)"), &[&iccids]).await
    }
}
