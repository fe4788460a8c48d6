//! Files go in as bytes, and come out as one line of text for each row.

mod fuzz;
mod headers;
mod text_files;
mod values;
mod workbooks;
mod writing;

use std::ops::ControlFlow;

use simpoll_sheet::{CardRow, FileError, Rejection, Summary, read};
use tempfile::NamedTempFile;

const A: &str = "89860123456789012345";
const B: &str = "89860123456789012346";
const C: &str = "89860123456789012347";

#[derive(Debug, Default)]
struct Loaded {
    cards: Vec<CardRow>,
    rejections: Vec<Rejection>,
    /// `2: ICCID msisdn note` for a card, and `2! message` for a rejection.
    lines: Vec<String>,
    summary: Summary,
}

fn saved(bytes: impl AsRef<[u8]>) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    file
}

fn load(bytes: impl AsRef<[u8]>) -> Result<Loaded, FileError> {
    let mut loaded = Loaded::default();
    loaded.summary = read(saved(bytes).path(), &CardRow::COLUMNS, |row| {
        let parse = |row| {
            CardRow::parse(&row).map(|card| (card, row)).map_err(|why| row.keep().reject(why))
        };
        match row.and_then(parse) {
            Ok((card, row)) => {
                let shown = [Some(card.iccid.to_string()), card.msisdn.clone(), card.note.clone()];
                let shown: Vec<_> = shown.into_iter().flatten().collect();
                loaded.lines.push(format!("{}: {}", row.number(), shown.join(" ")));
                loaded.cards.push(card);
            }
            Err(rejection) => {
                loaded.lines.push(format!("{}! {}", rejection.row, rejection.message));
                loaded.rejections.push(rejection);
            }
        }
        ControlFlow::Continue(())
    })?;
    Ok(loaded)
}

/// `{A}`, `{B}` and `{C}` stand for ICCIDs.
fn expand(text: &str) -> String {
    text.replace("{A}", A).replace("{B}", B).replace("{C}", C)
}

#[track_caller]
fn check(text: &str, expected: &[&str]) -> Loaded {
    check_bytes(expand(text), expected)
}

/// An expected rejection gives the row and a part of the message.
#[track_caller]
fn check_bytes(bytes: impl AsRef<[u8]>, expected: &[&str]) -> Loaded {
    let loaded = load(bytes).unwrap();
    let fits = |(line, expected): (&String, &&str)| match expected.split_once("! ") {
        Some((row, cause)) => line.starts_with(&format!("{row}! ")) && line.contains(cause),
        None => *line == expand(expected),
    };
    assert!(
        loaded.lines.len() == expected.len() && loaded.lines.iter().zip(expected).all(fits),
        "expected {expected:#?}, but read {:#?}",
        loaded.lines
    );
    loaded
}
