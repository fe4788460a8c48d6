//! A row of data under its header.

use std::sync::Arc;

use crate::{
    Cell, Column, Rejection,
    cell::{formula_text, trim},
    column::Header,
    limits,
    source::{Kind, Record},
};

/// A row of data. It is lent for one call, since the next row reuses its memory.
#[derive(Clone, Copy, Debug)]
pub struct Row<'a> {
    pub(crate) record: &'a Record,
    pub(crate) header: &'a Header,
    pub(crate) columns: &'a [Column],
}

/// A copy of a row, which can still be rejected once the reader has moved on.
#[derive(Debug)]
pub struct KeptRow {
    record: Record,
    header: Arc<[String]>,
}

impl<'a> Row<'a> {
    /// The number that a spreadsheet shows beside the row.
    pub fn number(&self) -> u64 {
        self.record.number
    }

    /// Text files have no sheets.
    pub fn sheet(&self) -> Option<&'a Arc<str>> {
        self.record.sheet.as_ref()
    }

    /// About how much of the file has been read, from 0 to 1.
    pub fn progress(&self) -> f32 {
        self.record.progress
    }

    /// Reads the cell of a wanted column, unless it is empty or the table has no such column.
    /// An error gains the column's name.
    pub fn get<T>(
        &self,
        column: &Column,
        read: impl FnOnce(Cell<'a>) -> Result<T, String>,
    ) -> Result<Option<T>, String> {
        let wanted = self.columns.iter().position(|wanted| wanted.name == column.name);
        let Some(place) = wanted.and_then(|wanted| self.header.places[wanted]) else {
            return Ok(None);
        };
        let text = trim(self.record.text(place.position));
        if text.is_empty() || formula_text(text) == Some("") {
            return Ok(None);
        }
        let kind = self.record.kind(place.position);
        let value = if text.len() > limits::CELL_BYTES {
            Err(format!("the cell is longer than {} bytes", limits::CELL_BYTES))
        } else if kind == Kind::Error {
            Err(format!("the cell holds the spreadsheet error {text}"))
        } else if text.contains(['\u{fffd}', '\0']) {
            Err("the cell holds bytes that are not text; save the file as UTF-8".into())
        } else {
            read(Cell { text, kind, unit: place.unit, decimal_comma: self.record.decimal_comma })
        };
        value.map(Some).map_err(|message| format!("{}: {message}", column.name))
    }

    /// Like [`Row::get`], where marks such as `-` and `N/A` count as empty.
    pub fn value<T>(
        &self,
        column: &Column,
        read: impl FnOnce(Cell<'a>) -> Result<T, String>,
    ) -> Result<Option<T>, String> {
        let unless_mark = |cell: Cell<'a>| (!cell.is_placeholder()).then(|| read(cell)).transpose();
        self.get(column, unless_mark).map(Option::flatten)
    }

    /// Like [`Row::get`], where an empty cell is an error.
    pub fn require<T>(
        &self,
        column: &Column,
        read: impl FnOnce(Cell<'a>) -> Result<T, String>,
    ) -> Result<T, String> {
        self.get(column, read)?.ok_or_else(|| format!("{}: the value is missing", column.name))
    }

    pub fn keep(&self) -> KeptRow {
        KeptRow { record: self.record.clone(), header: self.header.headings.clone() }
    }
}

impl KeptRow {
    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        self.record.bytes()
    }

    pub fn reject(self, message: impl Into<String>) -> Rejection {
        Rejection {
            cells: self.record.texts().map(str::to_owned).collect(),
            sheet: self.record.sheet,
            row: self.record.number,
            message: message.into(),
            header: self.header,
        }
    }
}
