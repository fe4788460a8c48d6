//! One cell, and the ways to read it. Errors are messages for whoever made the file.

use std::{borrow::Cow, str::FromStr};

use simpoll_core::Iccid;
use unicode_normalization::UnicodeNormalization;

use crate::{Moment, Size, column::fold, source::Kind, value::Unit, write::needs_apostrophe};

/// A spreadsheet keeps this many digits of a number, and turns the rest into zeros.
const DIGITS_KEPT: usize = 15;

/// A cell that is not empty.
#[derive(Clone, Copy, Debug)]
pub struct Cell<'a> {
    pub(crate) text: &'a str,
    pub(crate) kind: Kind,
    /// The unit in the column's heading.
    pub(crate) unit: Option<Unit>,
    /// The file may come from a locale that writes one and a half as `1,5`.
    pub(crate) decimal_comma: bool,
}

impl<'a> Cell<'a> {
    /// Free text, as its author wrote it.
    pub fn text(self) -> &'a str {
        match self.kind {
            Kind::Written => unguard_text(self.text),
            _ => self.text,
        }
    }

    /// An identifier, in characters of ordinary width and without guards.
    pub fn code(self) -> Result<Cow<'a, str>, String> {
        let code = clean_code(self.text);
        if self.kind == Kind::Number && code.len() > DIGITS_KEPT {
            return Err(format!(
                "the cell is stored as a number, so its digits after the first {DIGITS_KEPT} were \
                 lost; format the column as text and enter it again"
            ));
        }
        Ok(code)
    }

    pub fn iccid(self) -> Result<Iccid, String> {
        self.code()?.parse::<Iccid>().map_err(|error| error.to_string())
    }

    /// A name, in which a line break could only come from a stray quote.
    pub fn line(self) -> Result<String, String> {
        let text = self.text();
        if text.contains('\n') { Err("the cell has a line break".into()) } else { Ok(text.into()) }
    }

    /// Like [`Cell::line`], for text that somebody may have stored as a number.
    pub fn identifier(self) -> Result<String, String> {
        let text = self.line()?;
        if is_scientific_notation(&text) {
            return Err(rounded(&text));
        }
        self.code().map(|_| text)
    }

    /// A whole number, which may end in one of the units.
    pub fn count<T: FromStr>(self, units: &[&str]) -> Result<T, String> {
        let code = clean_code(self.text);
        let number = units.iter().find_map(|unit| code.strip_suffix(unit)).unwrap_or(&code);
        let number = without_zero_fraction(number.trim_end()).parse();
        number.map_err(|_| format!("{:?} is not a whole number in the range allowed", self.text))
    }

    pub fn size(self) -> Result<Size, String> {
        let decimal_comma = self.decimal_comma && self.kind == Kind::Written;
        Size::parse(&clean_code(self.text), self.unit, decimal_comma)
    }

    pub fn moment(self) -> Result<Moment, String> {
        Moment::parse(&clean_code(self.text))
    }

    /// The value that the cell names. Words are in lower case, with no spaces or punctuation.
    pub fn choice<T: Clone>(self, choices: &[(T, &[&str])]) -> Result<T, String> {
        let code = clean_code(self.text);
        let code = without_zero_fraction(&code);
        let named = |word: &str| choices.iter().find(|(_, words)| words.contains(&word));
        // Folding would drop the sign of a number.
        let folded = || named(&fold(code)).filter(|_| code.parse::<f64>().is_err());
        named(code).or_else(folded).map(|(value, _)| value.clone()).ok_or_else(|| {
            let words: Vec<_> = choices.iter().map(|(_, words)| words[0]).collect();
            format!("{:?} is not one of {}", self.text, words.join(", "))
        })
    }

    /// The items of a list such as `a, b` or `甲、乙`.
    pub fn items(self) -> impl Iterator<Item = Self> {
        let texts = self.text().split([',', ';', '，', '；', '、', '\n']).map(trim);
        texts.filter(|text| !text.is_empty()).map(move |text| Self {
            text,
            kind: Kind::Text,
            ..self
        })
    }

    /// Whether the cell holds only a mark that stands for no value.
    pub(crate) fn is_placeholder(self) -> bool {
        const MARKS: [&str; 10] = ["-", "--", "—", "/", "无", "n/a", "null", "none", "nan", "\\n"];
        MARKS.iter().any(|mark| self.text().eq_ignore_ascii_case(mark))
    }
}

/// Drops white space and invisible characters from both ends.
pub(crate) fn trim(text: &str) -> &str {
    text.trim_matches(|character: char| {
        character.is_whitespace() || character == '\0' || is_invisible(character)
    })
}

/// Whether someone meant this as an ICCID, even if a spreadsheet has ruined it since.
pub(crate) fn resembles_iccid(text: &str) -> bool {
    if !(5..200).contains(&text.len()) || !text.contains(['8', '9', '８', '0']) {
        return false;
    }
    let code = clean_code(text);
    match code.parse::<Iccid>() {
        Ok(_) => code.bytes().filter(u8::is_ascii_digit).count() >= 12,
        Err(simpoll_core::InvalidIccid::RuinedBySpreadsheet) => code.ends_with(['8', '9']),
        Err(_) => false,
    }
}

/// Programs that hold every number as a float write 12 as `12.0`.
pub(crate) fn without_zero_fraction(code: &str) -> &str {
    code.strip_suffix(".0").or_else(|| code.strip_suffix(".00")).unwrap_or(code)
}

/// A spreadsheet always writes the exponent's sign, which no identifier has.
pub(crate) fn is_scientific_notation(text: &str) -> bool {
    (text.contains("E+") || text.contains("e+")) && text.replace(',', ".").parse::<f64>().is_ok()
}

pub(crate) fn rounded(text: &str) -> String {
    format!(
        "a spreadsheet turned {text:?} into scientific notation, which can lose digits; format \
         the column as text and enter it again"
    )
}

fn clean_code(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        return unguard_code(text).into();
    }
    let narrow: String = text.nfkc().filter(|&character| !is_invisible(character)).collect();
    unguard_code(&narrow).to_owned().into()
}

/// Takes off what people put around a long number to keep a spreadsheet from rounding it.
fn unguard_code(text: &str) -> &str {
    let text = trim(text);
    let text = formula_text(text).unwrap_or(text);
    trim(text.trim_matches(['\'', '`', '"', '‘', '’', '“', '”']))
}

/// In free text an apostrophe is a guard only where one would be needed.
fn unguard_text(text: &str) -> &str {
    let is_number = |rest: &str| !rest.is_empty() && rest.bytes().all(|byte| byte.is_ascii_digit());
    let guarded = text.strip_prefix('\'').filter(|rest| needs_apostrophe(rest) || is_number(rest));
    guarded.or_else(|| formula_text(text)).unwrap_or(text)
}

/// What the formula `="..."` shows.
pub(crate) fn formula_text(text: &str) -> Option<&str> {
    text.strip_prefix("=\"")?.strip_suffix('"').filter(|inner| !inner.contains('"'))
}

/// Byte order marks, zero-width spaces and direction marks come along when text is pasted.
fn is_invisible(character: char) -> bool {
    matches!(
        character,
        '\u{feff}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'
    )
}
