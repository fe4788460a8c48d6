//! CSV and its relatives.
//!
//! A usual CSV parser lets a stray quote run on to the next one, taking the rows between into one
//! cell. This one looks ahead instead, and if the quote does not end well, only its own line is bad.

use std::{
    fs::File,
    io::{self, Seek},
};

use super::{
    Halt, Kind, Record, Sink,
    lines::{Lines, count_filled},
    record::ROW_TOO_LONG,
};
use crate::{
    FileError,
    cell::{resembles_iccid, trim},
    limits,
};

/// Of separators that fit equally well, the earlier one is used.
const SEPARATORS: [char; 6] = [',', '\t', ';', '|', '，', '；'];

const ROWS_BETWEEN_PROGRESS: u64 = 1024;

const BAD_QUOTE: &str = "a double quote opens a cell and is not closed at the cell's end";

pub fn read(mut file: &File, sink: &mut impl Sink) -> Result<(), Halt> {
    let length = file.metadata()?.len();
    // Counted first, so that a file with too many rows is refused before any of it is used.
    if length > 2 * limits::ROWS && count_filled(file)? > limits::ROWS {
        return Err(FileError::TooLarge { limit: limits::ROWS, of: "lines" }.into());
    }
    let mut lines = Lines::new(file)?;
    let mut record = Record::default();

    let first_line = trim(lines.peek(0)?.unwrap_or_default()).to_ascii_lowercase();
    if ["<!doctype", "<html", "<table", "<?xml", "<meta"]
        .iter()
        .any(|tag| first_line.starts_with(tag))
    {
        return Err(FileError::Unsupported("a web page or an XML document").into());
    }
    // This line is an instruction to Excel, which does not show it as a row.
    if first_line.trim_start_matches('"').starts_with("sep=") {
        lines.consume(1);
    }
    let separator = best_separator(&mut lines, sink)?;
    record.decimal_comma = separator == ';';

    while lines.peek(0)?.is_some() {
        let spanned = split(&mut lines, 0, separator, &mut record)?;
        lines.consume(spanned);
        if record.number % ROWS_BETWEEN_PROGRESS == 0 {
            record.progress = file.stream_position()? as f32 / length as f32;
        }
        record.number += 1;
        sink.record(&record)?;
    }
    sink.end_sheet()
}

/// The separator that gives the best header, or else the most rows with an ICCID.
fn best_separator(lines: &mut Lines, sink: &impl Sink) -> io::Result<char> {
    let mut record = Record::default();
    let mut scores = [(0, 0); SEPARATORS.len()];
    let mut rows = 0;
    for line in 0..10 * limits::HEADER_SEARCH_ROWS {
        match lines.peek(line)? {
            Some(text) if trim(text).is_empty() => continue,
            Some(_) if rows < limits::HEADER_SEARCH_ROWS => rows += 1,
            _ => break,
        }
        for (separator, (best, sensible_rows)) in SEPARATORS.into_iter().zip(&mut scores) {
            split(lines, line, separator, &mut record)?;
            let score = sink.score(&record);
            *best = score.max(*best);
            *sensible_rows += usize::from(score > 0);
        }
    }
    let best = (0..SEPARATORS.len()).rev().max_by_key(|&candidate| scores[candidate]);
    Ok(SEPARATORS[best.unwrap_or_default()])
}

/// Fills `record` with the row that starts on line `first`, and tells how many lines it spans.
fn split(
    lines: &mut Lines,
    first: usize,
    separator: char,
    record: &mut Record,
) -> io::Result<usize> {
    record.clear();
    let mut in_quotes = false;
    for spanned in 1..=limits::LINES_IN_A_ROW {
        let Some(line) = lines.peek(first + spanned - 1)? else { break };
        if line.len() > limits::ROW_BYTES {
            record.fault = Some(ROW_TOO_LONG);
            return Ok(1);
        }
        if in_quotes && is_row_of_its_own(line, separator, record) {
            break;
        }
        match split_line(line, separator, in_quotes, record) {
            LineEnd::RowEnds => return Ok(spanned),
            LineEnd::InQuotes => in_quotes = true,
            LineEnd::BadQuote => break,
        }
    }
    record.clear();
    for cell in lines.peek(first)?.unwrap_or_default().split(separator) {
        record.append(cell);
        record.end_cell(Kind::Written);
    }
    record.fault = Some(BAD_QUOTE);
    Ok(1)
}

enum LineEnd {
    RowEnds,
    InQuotes,
    BadQuote,
}

fn split_line(
    mut rest: &str,
    separator: char,
    mut in_quotes: bool,
    record: &mut Record,
) -> LineEnd {
    let is_padding = |character| character != separator && matches!(character, ' ' | '\t');
    loop {
        if !in_quotes {
            let (cell, after) = split_once(rest, separator);
            match cell.trim_start_matches(is_padding).strip_prefix('"') {
                // Quotes that end before the cell does, as in `"Blue" van`, are part of its text.
                Some(quoted) if !is_quoted_phrase(quoted.trim_end_matches(is_padding)) => {
                    rest = &rest[cell.len() - quoted.len()..];
                }
                _ => {
                    record.append(cell);
                    record.end_cell(Kind::Written);
                    let Some(after) = after else { return LineEnd::RowEnds };
                    rest = after;
                    continue;
                }
            }
        }
        let Some((text, after)) = rest.split_once('"') else {
            record.append(rest);
            record.append("\n");
            return LineEnd::InQuotes;
        };
        record.append(text);
        if let Some(after) = after.strip_prefix('"') {
            record.append("\"");
            (rest, in_quotes) = (after, true);
            continue;
        }
        record.end_cell(Kind::Written);
        let after = after.trim_start_matches(is_padding);
        match after.strip_prefix(separator) {
            Some(next) => (rest, in_quotes) = (next, false),
            None if after.is_empty() => return LineEnd::RowEnds,
            None => return LineEnd::BadQuote,
        }
    }
}

fn split_once(text: &str, separator: char) -> (&str, Option<&str>) {
    text.split_once(separator).map_or((text, None), |(cell, after)| (cell, Some(after)))
}

/// Whether text that follows an opening quote closes it and then goes on.
fn is_quoted_phrase(after_quote: &str) -> bool {
    after_quote.split_once('"').is_some_and(|(_, more)| !more.is_empty() && !more.starts_with('"'))
}

/// Two stray quotes make valid CSV of the rows between them. Such a row gives itself away by
/// having several cells, with an ICCID where the open row has its own.
fn is_row_of_its_own(line: &str, separator: char, open: &Record) -> bool {
    let in_quotes = split_once(line, '"').0;
    if let Some(position) = open.iccid_position() {
        let in_same_column = in_quotes.split(separator).nth(position);
        return in_quotes.contains(separator) && in_same_column.is_some_and(resembles_iccid);
    }
    // The row has no ICCID so far, so one inside the quotes is likely its own.
    let previous_line = open.unfinished_cell().lines().next_back().unwrap_or_default();
    previous_line.split(separator).chain(in_quotes.split(separator)).any(resembles_iccid)
}
