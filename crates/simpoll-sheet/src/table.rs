//! Finds the table in each sheet: its header, its rows and the columns that nobody wants.

use std::{mem, ops::ControlFlow, path::Path};

use crate::{
    Column, FileError, Rejection, Row,
    cell::{resembles_iccid, trim},
    column::Header,
    limits,
    source::{self, Halt, Record, Sink},
};

/// A summary names no more unknown columns than this.
const UNKNOWN_COLUMNS_NAMED: usize = 100;

/// What a file held beside its rows.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    /// Columns that were not read, by heading, or by letter if they have none.
    pub unknown_columns: Vec<String>,
    /// Sheets that are hidden, or hold something other than the table.
    pub skipped_sheets: Vec<String>,
}

/// Hands each row of a CSV, TSV, XLS or XLSX file to `visit`, until that breaks off.
///
/// The format, encoding and separator are found from the content. A row that cannot be split into
/// cells comes as a rejection. An error may come after some rows have been visited.
pub fn read(
    path: &Path,
    columns: &[Column],
    visit: impl FnMut(Result<Row<'_>, Rejection>) -> ControlFlow<()>,
) -> Result<Summary, FileError> {
    let mut reader = TableReader {
        columns,
        visit,
        state: State::Searching(Vec::new()),
        unread: Vec::new(),
        rows: 0,
        found_table: false,
        summary: Summary::default(),
    };
    match source::read(path, &mut reader) {
        Err(Halt::Failed(error)) => Err(error),
        Ok(()) if reader.rows == 0 => Err(FileError::Empty),
        Ok(()) if !reader.found_table => {
            let keys = columns.iter().filter(|column| column.is_key());
            let names: Vec<_> = keys.map(|column| format!("`{}`", column.name)).collect();
            Err(FileError::NoHeader { expected: names.join(" or ") })
        }
        Ok(()) | Err(Halt::Asked) => Ok(reader.summary),
    }
}

struct TableReader<'a, Visit> {
    columns: &'a [Column],
    visit: Visit,
    state: State,
    /// For each position, whether it is neither wanted nor yet reported as unknown.
    unread: Vec<bool>,
    rows: u64,
    found_table: bool,
    summary: Summary,
}

enum State {
    /// Holds a sheet's first rows, until there are enough to tell which is the header.
    Searching(Vec<Record>),
    Reading(Header),
    Skipping,
}

impl<Visit> Sink for TableReader<'_, Visit>
where
    Visit: FnMut(Result<Row<'_>, Rejection>) -> ControlFlow<()>,
{
    fn score(&self, record: &Record) -> usize {
        match Header::of(record, self.columns) {
            Ok(Some(header)) => 1 + header.known(),
            Ok(None) => usize::from(record.iccid_position().is_some()),
            Err(_) => 2,
        }
    }

    fn record(&mut self, record: &Record) -> Result<(), Halt> {
        if record.is_blank() {
            return Ok(());
        }
        self.rows += 1;
        if self.rows > limits::ROWS {
            return Err(FileError::TooLarge { limit: limits::ROWS, of: "rows" }.into());
        }
        match &mut self.state {
            State::Searching(first_rows) => {
                first_rows.push(record.clone());
                if first_rows.len() == limits::HEADER_SEARCH_ROWS {
                    self.settle()?;
                }
                Ok(())
            }
            State::Reading(_) => self.row(record),
            State::Skipping => Ok(()),
        }
    }

    fn end_sheet(&mut self) -> Result<(), Halt> {
        self.settle()?;
        self.state = State::Searching(Vec::new());
        Ok(())
    }

    fn skip_sheet(&mut self, name: &str) {
        self.summary.skipped_sheets.push(name.into());
    }
}

impl<Visit> TableReader<'_, Visit>
where
    Visit: FnMut(Result<Row<'_>, Rejection>) -> ControlFlow<()>,
{
    /// Decides what the rows held back are, and passes them on.
    fn settle(&mut self) -> Result<(), Halt> {
        let State::Searching(first_rows) = &mut self.state else { return Ok(()) };
        let first_rows = mem::take(first_rows);
        let (above, below) = if let Some((at, header)) = find_header(&first_rows, self.columns)? {
            self.adopt(header);
            (&first_rows[..at], &first_rows[at + 1..])
        } else if let Some(bare) = first_rows.iter().find_map(|row| Header::bare(row, self.columns))
        {
            self.adopt(bare);
            (&[][..], &first_rows[..])
        } else {
            self.state = State::Skipping;
            if let Some(sheet) = first_rows.first().and_then(|row| row.sheet.as_ref()) {
                self.skip_sheet(sheet);
            }
            return Ok(());
        };
        for record in above.iter().filter(|record| record.iccid_position().is_some()) {
            self.emit(record, Some("the row is above the header"))?;
        }
        below.iter().try_for_each(|record| self.row(record))
    }

    fn adopt(&mut self, header: Header) {
        self.found_table = true;
        self.unread = vec![true; limits::COLUMNS];
        for place in header.places.iter().flatten() {
            self.unread[place.position] = false;
        }
        for (position, heading) in header.headings.iter().enumerate() {
            if !heading.is_empty() && mem::take(&mut self.unread[position]) {
                self.report_unknown(heading.clone());
            }
        }
        self.state = State::Reading(header);
    }

    fn row(&mut self, record: &Record) -> Result<(), Halt> {
        let State::Reading(header) = &self.state else { return Ok(()) };
        if let Some(fault) = record.fault {
            return self.emit(record, Some(fault));
        }
        // Files that were joined end to end repeat their header, not always in the same order.
        if may_be_header(record, header, self.columns)
            && let Some(next) = Header::of(record, self.columns)?
            && next.known() >= header.known().min(2)
        {
            self.adopt(next);
            return Ok(());
        }
        let filled = |position: &usize| !trim(record.text(*position)).is_empty();
        if header.is_bare {
            if record.len() > 1 && record.texts().filter(|text| resembles_iccid(text)).count() > 1 {
                let fault = "the row has several ICCIDs; put each on a row, or add a header";
                return self.emit(record, Some(fault));
            }
        } else if record.sheet.is_none()
            && (header.headings.len()..record.len()).any(|at| filled(&at))
        {
            let fault = "the row has more cells than the header; a cell that holds the separator \
                         must be in double quotes";
            return self.emit(record, Some(fault));
        }
        for position in 0..record.len() {
            if self.unread[position] && filled(&position) {
                self.unread[position] = false;
                let letters = rust_xlsxwriter::column_number_to_name(position as u16);
                self.report_unknown(format!("column {letters}"));
            }
        }
        self.emit(record, None)
    }

    fn emit(&mut self, record: &Record, fault: Option<&str>) -> Result<(), Halt> {
        let State::Reading(header) = &self.state else { return Ok(()) };
        let row = Row { record, header, columns: self.columns };
        match (self.visit)(fault.map_or(Ok(row), |fault| Err(row.keep().reject(fault)))) {
            ControlFlow::Continue(()) => Ok(()),
            ControlFlow::Break(()) => Err(Halt::Asked),
        }
    }

    fn report_unknown(&mut self, name: String) {
        let unknown = &mut self.summary.unknown_columns;
        if unknown.len() < UNKNOWN_COLUMNS_NAMED && !unknown.contains(&name) {
            unknown.push(name);
        }
    }
}

/// A title or a filter may name a column too, so the header is the row before the data that names
/// the most.
fn find_header(rows: &[Record], columns: &[Column]) -> Result<Option<(usize, Header)>, FileError> {
    let mut best: Option<(usize, Header)> = None;
    for (at, record) in rows.iter().enumerate() {
        let known = best.as_ref().map_or(0, |(_, header)| header.known());
        match Header::of(record, columns)? {
            Some(header) if header.known() >= known => best = Some((at, header)),
            _ if known > 1 || known == 1 && record.iccid_position().is_some() => break,
            _ => {}
        }
    }
    Ok(best)
}

/// Rules out nearly every row cheaply, since no heading holds many digits in a key's place.
fn may_be_header(record: &Record, header: &Header, columns: &[Column]) -> bool {
    let keys = columns.iter().zip(&header.places).filter(|(column, _)| column.is_key());
    keys.filter_map(|(_, place)| *place).all(|place| {
        record.text(place.position).bytes().filter(u8::is_ascii_digit).nth(8).is_none()
    })
}
