//! Turns a file of any supported format into records, knowing nothing of headers.

mod archive;
mod delimited;
mod encoding;
mod lines;
mod record;
mod workbook;

use std::{
    fs::File,
    io::{self, Read, Seek},
    path::Path,
};

pub use encoding::read_text;
pub use record::{Kind, Record};

use crate::FileError;

/// Takes a file's records in order.
pub trait Sink {
    /// How much sense a record makes, 0 being none. The separator that scores best is used.
    fn score(&self, record: &Record) -> usize;
    fn record(&mut self, record: &Record) -> Result<(), Halt>;
    fn end_sheet(&mut self) -> Result<(), Halt>;
    fn skip_sheet(&mut self, name: &str);
}

/// Why reading ended early.
pub enum Halt {
    Asked,
    Failed(FileError),
}

pub fn read(path: &Path, sink: &mut impl Sink) -> Result<(), Halt> {
    let mut file = File::open(path)?;
    let mut magic = Vec::new();
    (&file).take(4).read_to_end(&mut magic)?;
    file.rewind()?;
    match magic[..] {
        [b'P', b'K', 3, 4] => workbook::read_xlsx(&file, sink),
        [0xd0, 0xcf, 0x11, 0xe0] => workbook::read_xls(&file, sink),
        [0x1f, 0x8b, ..] | [b'R', b'a', b'r', b'!'] | [b'7', b'z', 0xbc, 0xaf] => {
            Err(FileError::Unsupported("a compressed archive").into())
        }
        [b'%', b'P', b'D', b'F'] => Err(FileError::Unsupported("a PDF document").into()),
        _ => delimited::read(&file, sink),
    }
}

impl From<FileError> for Halt {
    fn from(error: FileError) -> Self {
        Self::Failed(error)
    }
}

impl From<io::Error> for Halt {
    fn from(error: io::Error) -> Self {
        Self::Failed(error.into())
    }
}
