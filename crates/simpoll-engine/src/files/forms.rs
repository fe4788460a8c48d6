//! Files to fill in or correct, and then to import.

use std::sync::Arc;

use futures_util::{TryStreamExt, stream};
use simpoll_core::Language;
use simpoll_sheet::{Format, Value};
use simpoll_store::{ImportId, ImportKind, Names, RejectedRow};

use super::{
    Download,
    download::{Cells, pages},
};
use crate::{Engine, Error, Page, Paging, Result};

/// A rejected row's cells that fit beside our two.
const WIDEST: usize = simpoll_sheet::limits::COLUMNS - 2;

/// Each column's heading in English and in Chinese. Remarks in brackets are not part of the name.
const CARDS: &[[&str; 2]] = &[
    ["iccid", "ICCID"],
    ["msisdn", "电话号码"],
    ["imsi", "IMSI"],
    ["note", "备注"],
    ["tags", "标签"],
    ["account", "账户"],
    ["card_category (normal, industry)", "卡类别（普通、行业）"],
    ["pool", "流量池"],
];
const PACKAGES: &[[&str; 2]] = &[
    ["iccid", "ICCID"],
    ["pool", "流量池"],
    ["reference", "订单号"],
    ["name", "套餐名称"],
    ["allowance (e.g. 1.5GB)", "套餐流量（如 1.5GB）"],
    ["period (cycle, once)", "周期（每月、一次性）"],
    ["starts_at", "生效时间"],
    ["expires_at", "到期时间"],
    ["on_exhausted (stop, alert)", "用尽后（停机、告警）"],
    ["opening_used", "期初已用流量"],
];

/// A header with no rows, since a sample row would get imported.
pub async fn template(kind: ImportKind, language: Language, format: Format) -> Result<Download> {
    let (name, columns) = match kind {
        ImportKind::Cards => ("cards-template", CARDS),
        ImportKind::Packages => ("packages-template", PACKAGES),
    };
    let header: Vec<&str> = columns.iter().map(|headings| headings[language as usize]).collect();
    Download::new(name, format, &header, stream::iter([Ok(Vec::new())])).await
}

impl Engine {
    /// The rows as the file had them, each after its place and its fault.
    pub async fn export_rejected(
        self: Arc<Self>,
        id: ImportId,
        format: Format,
    ) -> Result<Download> {
        let mut db = self.store.read().await?;
        db.import(id).await?.ok_or(Error::NotFound("import"))?;
        let mut current =
            db.rejected_rows(id, 0, 1).await?.pop().map(|row| row.header).unwrap_or_default();
        drop(db);
        let header = headings(&current);
        let rejected = pages(move |paging| self.clone().rejected_rows(id, paging));
        let batches = rejected.map_ok(move |rejected| {
            let mut rows: Vec<Cells> = Vec::new();
            for RejectedRow { error, header, cells, .. } in rejected {
                // Each sheet of the file may have had its own columns.
                if header != current {
                    rows.push(headings(&header).into_iter().map(Value::from).collect());
                    current = header;
                }
                let place = error
                    .sheet
                    .map_or(error.row.into(), |sheet| format!("{sheet}!{}", error.row).into());
                rows.push(
                    [place, error.message.into()]
                        .into_iter()
                        .chain(cells.0.into_iter().take(WIDEST).map(Value::from))
                        .collect(),
                );
            }
            rows
        });
        Download::new("rejected", format, &header, batches).await
    }

    async fn rejected_rows(
        self: Arc<Self>,
        id: ImportId,
        paging: Paging,
    ) -> Result<Page<RejectedRow>> {
        let (after, limit) = (paging.key()?.unwrap_or(0), paging.limit()?);
        let rows = self.store.read().await?.rejected_rows(id, after, limit + 1).await?;
        Ok(Page::cut(rows, limit, |row| row.id))
    }
}

fn headings(original: &Names) -> Vec<String> {
    let ours = ["rejected_row".into(), "rejected_because".into()];
    ours.into_iter().chain(original.0.iter().take(WIDEST).cloned()).collect()
}
