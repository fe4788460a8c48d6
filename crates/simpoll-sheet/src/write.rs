//! Writes tables that open correctly in Excel, and that read back unchanged.

use std::{
    borrow::Cow,
    io::{self, Write},
};

use rust_xlsxwriter::{Workbook, XlsxError};
use serde::Deserialize;
use utoipa::ToSchema;

/// Rows in one sheet of Excel, the header included.
pub(crate) const SHEET_ROWS: u32 = 1_048_576;

/// Characters in one cell of Excel.
const CELL_CHARACTERS: usize = 32_767;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    #[default]
    Csv,
    Xlsx,
}

/// What goes in a cell.
#[derive(Clone, Debug, PartialEq)]
pub enum Value<'a> {
    Empty,
    /// Stays text, however much it looks like a number, a date or a formula.
    Text(Cow<'a, str>),
    Integer(i64),
}

/// Streams a table. The output is complete only after [`Writer::finish`].
pub struct Writer(Target);

enum Target {
    Csv(Box<csv::Writer<Box<dyn Write + Send>>>),
    Xlsx(Box<Sheets>),
}

/// A workbook that starts another sheet, with the header again, when one is full.
struct Sheets {
    workbook: Workbook,
    header: Vec<String>,
    next_row: u32,
    sheet_rows: u32,
    /// Without a format, Excel shows large numbers in scientific notation.
    integer: rust_xlsxwriter::Format,
}

impl Format {
    pub fn extension(self) -> &'static str {
        match self {
            Self::Csv => "csv",
            Self::Xlsx => "xlsx",
        }
    }

    pub fn content_type(self) -> &'static str {
        match self {
            Self::Csv => "text/csv; charset=utf-8",
            Self::Xlsx => "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
        }
    }
}

impl Writer {
    pub fn new(
        format: Format,
        header: &[impl AsRef<str>],
        mut output: impl Write + Send + 'static,
    ) -> io::Result<Self> {
        let header = header.iter().map(|heading| heading.as_ref().to_owned());
        if format == Format::Xlsx {
            let sheets = Sheets::new(header.collect(), output, SHEET_ROWS);
            return Ok(Self(Target::Xlsx(sheets.map_err(io::Error::other)?.into())));
        }
        // Without a byte order mark, Excel reads the file in the system's legacy encoding.
        output.write_all("\u{feff}".as_bytes())?;
        let csv = csv::WriterBuilder::new()
            .terminator(csv::Terminator::CRLF)
            .flexible(true)
            .buffer_capacity(64 << 10)
            .from_writer(Box::new(output) as Box<dyn Write + Send>);
        let mut writer = Self(Target::Csv(csv.into()));
        writer.row(header.map(Value::from))?;
        Ok(writer)
    }

    pub fn row<'a>(&mut self, values: impl IntoIterator<Item = Value<'a>>) -> io::Result<()> {
        match &mut self.0 {
            Target::Xlsx(sheets) => sheets.row(values).map_err(io::Error::other),
            Target::Csv(csv) => {
                for value in values {
                    csv.write_field(csv_field(value).as_bytes())?;
                }
                Ok(csv.write_record(None::<&[u8]>)?)
            }
        }
    }

    pub fn finish(self) -> io::Result<()> {
        match self.0 {
            Target::Csv(mut csv) => csv.flush(),
            Target::Xlsx(mut sheets) => {
                sheets.workbook.save_to_writer_finish().map_err(io::Error::other)
            }
        }
    }
}

impl Sheets {
    fn new(
        header: Vec<String>,
        output: impl Write + Send + 'static,
        sheet_rows: u32,
    ) -> Result<Self, XlsxError> {
        let mut workbook = Workbook::new();
        workbook.save_to_writer_start(output)?;
        let integer = rust_xlsxwriter::Format::new().set_num_format("0");
        let mut sheets = Self { workbook, header, next_row: 0, sheet_rows, integer };
        sheets.start_sheet()?;
        Ok(sheets)
    }

    fn start_sheet(&mut self) -> Result<(), XlsxError> {
        const ICCID_WIDTH: u8 = 23;
        let sheet = self.workbook.add_worksheet_with_streaming()?;
        // What is typed into these columns later must stay text too.
        let text = rust_xlsxwriter::Format::new().set_num_format("@");
        for column in 0..self.header.len() as u16 {
            sheet.set_column_width(column, ICCID_WIDTH)?.set_column_format(column, &text)?;
        }
        sheet.set_freeze_panes(1, 0)?;
        sheet.write_row_with_format(0, 0, &self.header, &text.set_bold())?;
        self.next_row = 1;
        Ok(())
    }

    fn row<'a>(&mut self, values: impl IntoIterator<Item = Value<'a>>) -> Result<(), XlsxError> {
        if self.next_row == self.sheet_rows {
            self.start_sheet()?;
        }
        let last = self.workbook.worksheets().len() - 1;
        let sheet = self.workbook.worksheet_from_index(last)?;
        for (column, value) in (0..).zip(values) {
            match value {
                Value::Empty => continue,
                Value::Text(text) => {
                    let fitting = &text[..text.floor_char_boundary(CELL_CHARACTERS)];
                    sheet.write_string(self.next_row, column, fitting)?
                }
                // A spreadsheet keeps 15 digits of a number.
                Value::Integer(number) if number.unsigned_abs() >= 10_u64.pow(15) => {
                    sheet.write_string(self.next_row, column, number.to_string())?
                }
                Value::Integer(number) => {
                    sheet.write_with_format(self.next_row, column, number, &self.integer)?
                }
            };
        }
        self.next_row += 1;
        Ok(())
    }
}

impl<'a> From<&'a str> for Value<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text.into())
    }
}

impl From<String> for Value<'_> {
    fn from(text: String) -> Self {
        Self::Text(text.into())
    }
}

impl From<i64> for Value<'_> {
    fn from(number: i64) -> Self {
        Self::Integer(number)
    }
}

impl<'a, T: Into<Value<'a>>> From<Option<T>> for Value<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Empty, Into::into)
    }
}

/// Whether a spreadsheet could take this text for a formula, or a reader for guarded text.
pub(crate) fn needs_apostrophe(text: &str) -> bool {
    text.starts_with(char::is_whitespace)
        || text.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠', '\''])
}

fn csv_field(value: Value<'_>) -> Cow<'_, str> {
    match value {
        Value::Empty => "".into(),
        Value::Integer(number) => number.to_string().into(),
        Value::Text(text) if needs_apostrophe(&text) => format!("'{text}").into(),
        // A tab at the end is invisible, and keeps Excel from making a number or a date of it.
        Value::Text(text) if text.starts_with(|first: char| first.is_ascii_digit()) => {
            format!("{text}\t").into()
        }
        Value::Text(text) => text,
    }
}

#[cfg(test)]
mod tests {
    use std::ops::ControlFlow;

    use super::*;

    #[test]
    fn a_full_sheet_continues_on_the_next_under_the_same_header() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let sheets = Sheets::new(vec!["iccid".into()], file.reopen().unwrap(), 3).unwrap();
        let mut writer = Writer(Target::Xlsx(sheets.into()));
        for card in 0..5 {
            writer.row([format!("8986012345678901234{card}").into()]).unwrap();
        }
        writer.finish().unwrap();

        let mut places = Vec::new();
        crate::read(file.path(), &[crate::Column::ICCID], |row| {
            let row = row.unwrap();
            places.push(format!("{}:{}", row.sheet().unwrap(), row.number()));
            ControlFlow::Continue(())
        })
        .unwrap();
        assert_eq!(places, ["Sheet1:2", "Sheet1:3", "Sheet2:2", "Sheet2:3", "Sheet3:2"]);
    }
}
