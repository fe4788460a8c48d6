//! Amounts of data, such as `1.5GB` or `1,024 MB`.

use rust_decimal::{Decimal, prelude::ToPrimitive};

/// An amount of data. It is never negative.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    pub bytes: i64,
}

/// A power of 1024, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unit(i64);

impl Size {
    /// The cell's own unit wins over that of its heading.
    pub(crate) fn parse(
        text: &str,
        heading: Option<Unit>,
        decimal_comma: bool,
    ) -> Result<Self, String> {
        let not_a_size = || format!("{text:?} is not a size such as 500MB or 1.5GB");
        let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
        let number = number.trim();
        if unit.starts_with(['e', 'E']) && unit.contains('+') {
            return Err(format!(
                "{text:?} is in scientific notation and may have been rounded; write it in full"
            ));
        }
        if decimal_comma && number.split('.').count() == 2 && is_grouped(number, '.') {
            return Err(format!(
                "the point in {text:?} could mark thousands or decimals; write it without \
                 thousands marks, or with more or fewer than three decimals"
            ));
        }
        let number = parse_number(number).ok_or_else(not_a_size)?;
        let unit = match unit {
            "" => heading.ok_or_else(|| {
                format!("{text:?} has no unit; write one such as MB in the cell or the heading")
            })?,
            name => Unit::named(&name.to_lowercase()).ok_or_else(not_a_size)?,
        };
        if unit == Unit(1) && !number.is_integer() {
            return Err(format!("{text:?} is not a whole number of bytes"));
        }
        let bytes = number.checked_mul(unit.0.into()).and_then(|bytes| bytes.round().to_i64());
        bytes.map(|bytes| Self { bytes }).ok_or_else(|| format!("{text:?} is too large"))
    }
}

impl Unit {
    pub(crate) fn named(lower_case: &str) -> Option<Self> {
        let power = match lower_case {
            "b" | "byte" | "bytes" | "字节" => 0,
            "k" | "kb" | "kib" | "kbyte" | "kbytes" | "kilobytes" | "千字节" => 1,
            "m" | "mb" | "mib" | "mbyte" | "mbytes" | "megabytes" | "兆" | "兆字节" => 2,
            "g" | "gb" | "gib" | "gbyte" | "gbytes" | "gigabytes" | "吉字节" => 3,
            "t" | "tb" | "tib" | "tbyte" | "tbytes" | "terabytes" => 4,
            _ => return None,
        };
        Some(Self(1024_i64.pow(power)))
    }
}

/// A comma before groups of three digits marks thousands, and any other marks decimals.
fn parse_number(text: &str) -> Option<Decimal> {
    let is_digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    let without_marks =
        |whole: &str, marks: &[char]| match marks.iter().find(|&&mark| is_grouped(whole, mark)) {
            Some(&mark) => Some(whole.replace(mark, "")),
            None => is_digits(whole).then(|| whole.to_owned()),
        };
    let with_decimal_mark = |decimal: char, thousands: char| {
        let (whole, fraction) = text.split_once(decimal).unwrap_or((text, ""));
        let whole = without_marks(whole, &[thousands, ' ', '\''])?;
        let has_digits = !(whole.is_empty() && fraction.is_empty());
        (has_digits && is_digits(fraction)).then(|| format!("0{whole}.{fraction}0"))
    };
    with_decimal_mark('.', ',').or_else(|| with_decimal_mark(',', '.'))?.parse().ok()
}

/// Whether the text is digits with the mark between their thousands.
fn is_grouped(text: &str, mark: char) -> bool {
    let Some((first, rest)) = text.split_once(mark) else { return false };
    (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && rest.split(mark).all(|group| group.len() == 3)
        && text.chars().all(|character| character == mark || character.is_ascii_digit())
}
