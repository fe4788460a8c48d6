//! The cells of one row, as the file has them.

use std::sync::Arc;

use crate::{
    cell::{resembles_iccid, trim},
    limits,
};

pub const ROW_TOO_LONG: &str = "the row is too long to be a row of this table";

/// The cells of one row, in one buffer that the next row reuses.
#[derive(Clone, Debug, Default)]
pub struct Record {
    pub sheet: Option<Arc<str>>,
    pub number: u64,
    pub progress: f32,
    pub decimal_comma: bool,
    /// Why the cells cannot be trusted.
    pub fault: Option<&'static str>,
    text: String,
    /// Where each cell ends in `text`.
    cells: Vec<(usize, Kind)>,
}

/// How a cell was stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// In a text file, where it may carry a guard.
    Written,
    Text,
    Number,
    Error,
}

impl Record {
    pub fn clear(&mut self) {
        self.text.clear();
        self.cells.clear();
        self.fault = None;
    }

    /// Adds to the cell that [`Record::end_cell`] will end.
    pub fn append(&mut self, text: &str) {
        if self.text.len() + text.len() > limits::ROW_BYTES {
            self.fault = Some(ROW_TOO_LONG);
        } else {
            self.text.push_str(text);
        }
    }

    pub fn end_cell(&mut self, kind: Kind) {
        if self.cells.len() == limits::COLUMNS {
            self.fault = Some(ROW_TOO_LONG);
        } else {
            self.cells.push((self.text.len(), kind));
        }
    }

    pub fn unfinished_cell(&self) -> &str {
        &self.text[self.cells.last().map_or(0, |&(end, _)| end)..]
    }

    pub fn bytes(&self) -> usize {
        self.text.len() + size_of_val(&self.cells[..])
    }

    pub fn len(&self) -> usize {
        self.cells.len()
    }

    /// Cells past the end of the row are empty.
    pub fn text(&self, position: usize) -> &str {
        let Some(&(end, _)) = self.cells.get(position) else { return "" };
        let start = position.checked_sub(1).map_or(0, |before| self.cells[before].0);
        &self.text[start..end]
    }

    pub fn kind(&self, position: usize) -> Kind {
        self.cells[position].1
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        (0..self.len()).map(|position| self.text(position))
    }

    pub fn is_blank(&self) -> bool {
        self.fault.is_none() && trim(&self.text).is_empty()
    }

    pub fn iccid_position(&self) -> Option<usize> {
        self.texts().position(resembles_iccid)
    }
}
