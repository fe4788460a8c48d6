//! What can be wrong with a file, or with one of its rows.

use std::{io, sync::Arc};

/// The file as a whole cannot be read. Only `Io` is not the fault of the file.
#[derive(Debug, thiserror::Error)]
pub enum FileError {
    #[error("the file is empty")]
    Empty,
    #[error("no header was found: one of the first rows must name the column {expected}")]
    NoHeader { expected: String },
    #[error("two columns are named {0:?}; remove or rename one")]
    DuplicateColumn(String),
    #[error("this is {0}, not a table that can be read; save it as XLSX or CSV")]
    Unsupported(&'static str),
    #[error(
        "the workbook cannot be read ({0}); remove any password, and save it again as XLSX or CSV"
    )]
    Damaged(String),
    #[error("the file has more than {limit} {of}; split it, or save it as CSV if it is a workbook")]
    TooLarge { limit: u64, of: &'static str },
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// A row that was left out. The rows around it are unaffected.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rejection {
    /// Text files have no sheets.
    pub sheet: Option<Arc<str>>,
    /// The number that a spreadsheet shows beside the row.
    pub row: u64,
    pub message: String,
    /// The headings that the cells stood under.
    pub header: Arc<[String]>,
    /// The row as it was found, so that it can be handed back for correction.
    pub cells: Vec<String>,
}

impl Rejection {
    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        let texts = self.header.iter().chain(&self.cells).chain([&self.message]);
        texts.map(|text| size_of::<String>() + text.len()).sum()
    }
}

impl FileError {
    pub(crate) fn damaged(cause: impl ToString) -> Self {
        Self::Damaged(cause.to_string())
    }
}
