//! The columns that a reader wants, and how they are found in a header.

use std::{iter, sync::Arc};

use unicode_normalization::UnicodeNormalization;

use crate::{FileError, source::Record, value::Unit};

/// A column that a reader wants.
///
/// Headings match whatever their case, width, spaces and punctuation, and may carry a remark in
/// brackets or a second language after a slash.
#[derive(Clone, Copy, Debug)]
pub struct Column {
    pub name: &'static str,
    /// Best first. Where several headings match, the best one is read and the others are unknown.
    aliases: &'static [&'static str],
    role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Role {
    Plain,
    Key,
    Size,
}

/// Where the wanted columns stand in one table.
#[derive(Debug)]
pub(crate) struct Header {
    pub headings: Arc<[String]>,
    /// One entry for each wanted column.
    pub places: Vec<Option<Place>>,
    /// The table has no header row, and is read as a list of ICCIDs.
    pub is_bare: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Place {
    pub position: usize,
    pub unit: Option<Unit>,
}

/// How well a heading names a column. Less is better.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Fit {
    only_in_part: bool,
    alias: usize,
}

impl Column {
    /// If this is among the wanted columns, a list of ICCIDs needs no header.
    pub const ICCID: Self = Self::key(
        "iccid",
        &[
            "iccid号",
            "iccid号码",
            "iccid卡号",
            "iccid码",
            "iccids",
            "iccid number",
            "sim iccid",
            "卡iccid",
            "sim卡iccid",
            "集成电路卡识别码",
            "sim卡号",
            "sim number",
            "sim card number",
            "card number",
            "卡号",
            "物联网卡号",
            "物联卡号",
        ],
    );

    pub const fn new(name: &'static str, aliases: &'static [&'static str]) -> Self {
        Self { name, aliases, role: Role::Plain }
    }

    /// A column that says what a row is about. A header is a row that names at least one such.
    pub const fn key(name: &'static str, aliases: &'static [&'static str]) -> Self {
        Self { name, aliases, role: Role::Key }
    }

    /// A column of sizes, whose heading may end in their unit. Names are given without one.
    pub const fn size(name: &'static str, aliases: &'static [&'static str]) -> Self {
        Self { name, aliases, role: Role::Size }
    }

    pub(crate) fn is_key(&self) -> bool {
        self.role == Role::Key
    }

    /// Which of the column's names a folded heading is.
    fn alias_number(&self, heading: &str) -> Option<usize> {
        let may_follow = |ending: &str| {
            ending.is_empty() || self.role == Role::Size && unit_in_heading(ending).is_some()
        };
        self.endings(heading).position(|ending| ending.is_some_and(may_follow))
    }

    /// For each of the column's names, what follows it if the folded heading starts with it.
    fn endings<'a>(&self, heading: &'a str) -> impl Iterator<Item = Option<&'a str>> {
        iter::once(&self.name).chain(self.aliases).map(move |alias| {
            // Aliases are written in lower case, so they need no full folding.
            let mut rest = heading.chars();
            let mut letters = alias.chars().filter(|letter| letter.is_alphanumeric());
            letters.all(|letter| rest.next() == Some(letter)).then_some(rest.as_str())
        })
    }
}

impl Header {
    /// The header that a row is, if it names a key column and holds no data.
    pub fn of(record: &Record, columns: &[Column]) -> Result<Option<Self>, FileError> {
        if record.iccid_position().is_some() {
            return Ok(None);
        }
        let mut best: Vec<Option<(Fit, usize)>> = vec![None; columns.len()];
        let mut tied = vec![false; columns.len()];
        for (position, heading) in record.texts().enumerate() {
            let Some((fit, column)) = best_column(heading, columns) else { continue };
            match best[column] {
                Some((earlier, _)) if earlier < fit => {}
                Some((earlier, _)) if earlier == fit => tied[column] = true,
                _ => (best[column], tied[column]) = (Some((fit, position)), false),
            }
        }
        if !columns.iter().zip(&best).any(|(column, found)| column.is_key() && found.is_some()) {
            return Ok(None);
        }
        if let Some(column) = tied.iter().position(|&tied| tied) {
            return Err(FileError::DuplicateColumn(columns[column].name.into()));
        }
        let place = |position| {
            let heading = fold(record.text(position));
            // The unit is all that follows the name, or `MBytes` would be read as bytes.
            let endings = columns.iter().flat_map(|column| column.endings(&heading));
            let unit = endings.flatten().find_map(unit_in_heading);
            Place { position, unit }
        };
        Ok(Some(Self {
            headings: record.texts().map(|heading| heading.trim().to_owned()).collect(),
            places: best.iter().map(|found| found.map(|(_, position)| place(position))).collect(),
            is_bare: false,
        }))
    }

    /// Stands in for the header of a list that has none, given a row with an ICCID.
    pub fn bare(record: &Record, columns: &[Column]) -> Option<Self> {
        let position = record.iccid_position()?;
        let is_iccid = |column: &Column| column.name == Column::ICCID.name;
        let mut headings = vec![String::new(); position];
        headings.push(columns.iter().find(|column| is_iccid(column))?.name.into());
        let place = Place { position, unit: None };
        Some(Self {
            headings: headings.into(),
            places: columns.iter().map(|column| is_iccid(column).then_some(place)).collect(),
            is_bare: true,
        })
    }

    /// How many of the wanted columns the table has.
    pub fn known(&self) -> usize {
        self.places.iter().flatten().count()
    }
}

/// Lower-case letters and digits of ordinary width, and nothing else.
pub(crate) fn fold(text: &str) -> String {
    text.nfkc().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

fn best_column(heading: &str, columns: &[Column]) -> Option<(Fit, usize)> {
    const LONGEST_HEADING: usize = 200;
    if heading.is_empty() || heading.len() > LONGEST_HEADING {
        return None;
    }
    let parts = heading.split(['(', '（', '[', '【', '/', '／', '\n']).map(|part| (true, part));
    let spellings = [(false, heading)].into_iter().chain(parts);
    spellings
        .filter_map(|(only_in_part, spelling)| {
            let spelling = fold(spelling);
            let fits = columns.iter().enumerate().filter_map(|(number, column)| {
                Some((Fit { only_in_part, alias: column.alias_number(&spelling)? }, number))
            });
            fits.min()
        })
        .min()
}

fn unit_in_heading(folded: &str) -> Option<Unit> {
    let lead_in = ["单位", "unit", "in"].iter().find_map(|word| folded.strip_prefix(word));
    Unit::named(lead_in.unwrap_or(folded))
}
