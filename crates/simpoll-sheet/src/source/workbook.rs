//! XLSX and XLS workbooks.

use std::{collections::BTreeMap, fs::File, io::BufReader};

use calamine::{
    Data, Dimensions, Reader, SheetType, SheetVisible, Xls, XlsError, XlsOptions, Xlsx,
};
use chrono::NaiveTime;

use super::{Halt, Kind, Record, Sink, archive, record::ROW_TOO_LONG};
use crate::{FileError, limits};

pub fn read_xlsx(file: &File, sink: &mut impl Sink) -> Result<(), Halt> {
    let mut workbook = Xlsx::new(archive::repacked(file)?).map_err(FileError::damaged)?;
    let names = visible_sheets(workbook.sheets_metadata(), sink);
    for (index, name) in names.iter().enumerate() {
        let merged = workbook.merge_cells_by_sheet_name(name).map_err(FileError::damaged)?;
        let mut cells = workbook.worksheet_cells_reader(name).map_err(FileError::damaged)?;
        let mut rows = Rows::new(name, index, names.len(), cells.dimensions().end.0, merged);
        while let Some(cell) = cells.next_cell().map_err(FileError::damaged)? {
            rows.add(cell.get_position(), &cell.get_value().clone().into(), sink)?;
        }
        rows.finish(sink)?;
    }
    Ok(())
}

pub fn read_xls(file: &File, sink: &mut impl Sink) -> Result<(), Halt> {
    if file.metadata()?.len() > limits::XLS_BYTES {
        return Err(FileError::TooLarge { limit: limits::XLS_BYTES, of: "bytes" }.into());
    }
    let mut options = XlsOptions::default();
    options.max_cells = limits::XLS_CELLS;
    let mut workbook =
        Xls::new_with_options(BufReader::new(file), options).map_err(|error| match error {
            XlsError::CellLimitExceeded { max, .. } => {
                FileError::TooLarge { limit: max as u64, of: "cells" }
            }
            other => FileError::damaged(other),
        })?;
    let names = visible_sheets(workbook.sheets_metadata(), sink);
    for (index, name) in names.iter().enumerate() {
        let merged = workbook.merge_cells_by_sheet_name(name).map_err(FileError::damaged)?;
        let range = workbook.worksheet_range(name).map_err(FileError::damaged)?;
        let (Some((top, left)), Some((bottom, _))) = (range.start(), range.end()) else { continue };
        let mut rows = Rows::new(name, index, names.len(), bottom, merged);
        for (row, column, value) in range.used_cells() {
            rows.add((top + row as u32, left + column as u32), value, sink)?;
        }
        rows.finish(sink)?;
    }
    Ok(())
}

/// Gathers one sheet's cells into rows. Only cells that exist cost anything.
struct Rows {
    record: Record,
    /// The progress at the sheet's first row, and what each row adds.
    progress: (f32, f32),
    /// The last row of each cell that is merged with those below it, by its position.
    merged_down: BTreeMap<(u32, u32), u32>,
    /// Such cells by column, with their last row. They count in every row that they cover.
    covering: BTreeMap<usize, (u32, Data)>,
}

impl Rows {
    fn new(
        name: &str,
        index: usize,
        sheets: usize,
        last_row: u32,
        merged: Vec<Dimensions>,
    ) -> Self {
        let mut record = Record::default();
        record.sheet = Some(name.into());
        let share = 1.0 / sheets as f32;
        // A workbook that was written as a stream does not say how long its sheets are.
        let last_row = if last_row == 0 { crate::write::SHEET_ROWS } else { last_row };
        let tall = merged.into_iter().filter(|area| area.end.0 > area.start.0);
        Self {
            record,
            progress: (index as f32 * share, share / last_row as f32),
            merged_down: tall.map(|area| (area.start, area.end.0)).collect(),
            covering: BTreeMap::new(),
        }
    }

    fn add(
        &mut self,
        (row, column): (u32, u32),
        value: &Data,
        sink: &mut impl Sink,
    ) -> Result<(), Halt> {
        if *value == Data::Empty {
            return Ok(());
        }
        if u64::from(row) + 1 != self.record.number {
            self.end_row(sink)?;
            self.covering.retain(|_, (last_row, _)| *last_row >= row);
            self.record.number = u64::from(row) + 1;
            self.record.progress = (self.progress.0 + self.progress.1 * row as f32).min(1.0);
        }
        let position = column as usize;
        if position >= limits::COLUMNS {
            self.record.fault = Some(ROW_TOO_LONG);
        } else if position < self.record.len() {
            self.record.fault = Some("the row's cells are stored out of order");
        } else {
            self.fill_to(position);
            push(&mut self.record, value);
            if let Some(&last_row) = self.merged_down.get(&(row, column)) {
                self.covering.insert(position, (last_row, value.clone()));
            }
        }
        Ok(())
    }

    fn finish(mut self, sink: &mut impl Sink) -> Result<(), Halt> {
        self.end_row(sink)?;
        sink.end_sheet()
    }

    fn end_row(&mut self, sink: &mut impl Sink) -> Result<(), Halt> {
        if let Some((&last, _)) = self.covering.last_key_value() {
            self.fill_to(last + 1);
        }
        sink.record(&self.record)?;
        self.record.clear();
        Ok(())
    }

    fn fill_to(&mut self, length: usize) {
        for position in self.record.len()..length {
            let covering = self.covering.get(&position);
            push(&mut self.record, covering.map_or(&Data::Empty, |(_, value)| value));
        }
    }
}

fn push(record: &mut Record, value: &Data) {
    match value {
        Data::Empty => {}
        Data::String(text) => record.append(text),
        Data::DateTime(serial) => record.append(&match serial.as_datetime() {
            Some(time) if time.time() == NaiveTime::MIN => time.date().to_string(),
            Some(time) => time.to_string(),
            None => serial.to_string(),
        }),
        other => record.append(&other.to_string()),
    }
    record.end_cell(match value {
        Data::Int(_) | Data::Float(_) => Kind::Number,
        Data::Error(_) => Kind::Error,
        _ => Kind::Text,
    });
}

fn visible_sheets(sheets: &[calamine::Sheet], sink: &mut impl Sink) -> Vec<String> {
    let (visible, others): (Vec<_>, Vec<_>) = sheets.iter().partition(|sheet| {
        sheet.visible == SheetVisible::Visible && sheet.typ == SheetType::WorkSheet
    });
    others.iter().for_each(|sheet| sink.skip_sheet(&sheet.name));
    visible.into_iter().map(|sheet| sheet.name.clone()).collect()
}
