//! Carriers' amounts of data, turned into bytes without floating point.

use rust_decimal::{Decimal, prelude::ToPrimitive};

use crate::CardFailure;

/// Carriers count in steps of 1024.
#[derive(Clone, Copy)]
pub(crate) enum Unit {
    Byte = 0,
    Kilo = 10,
    Mega = 20,
    Giga = 30,
    Tera = 40,
}

impl Unit {
    /// Rounds a fraction of a byte down. `amount` is digits with at most one point.
    pub fn bytes(self, amount: &str) -> Result<i64, CardFailure> {
        let plain = amount.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
        let amount = amount.parse::<Decimal>().ok().filter(|_| plain);
        amount
            .and_then(|amount| amount.checked_mul(Decimal::from(1_u64 << self as u32)))
            .and_then(|bytes| bytes.floor().to_i64())
            .ok_or_else(|| CardFailure::unreadable("the usage is not a plain decimal number"))
    }
}

/// Reads text such as `12.50MB`, in one of the `units` that the carrier is known to use.
pub(crate) fn size_with_unit(size: &str, units: &[(&str, Unit)]) -> Result<i64, CardFailure> {
    let amount = size.trim_end_matches(char::is_alphabetic);
    let suffix = &size[amount.len()..];
    let (_, unit) = units
        .iter()
        .find(|(name, _)| *name == suffix)
        .ok_or_else(|| CardFailure::unreadable("the usage has no known unit"))?;
    unit.bytes(amount.trim_end())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn size(text: &str) -> Option<i64> {
        size_with_unit(text, &[("KB", Unit::Kilo), ("MB", Unit::Mega), ("TB", Unit::Tera)]).ok()
    }

    #[test]
    fn sizes_are_exact_and_round_down() {
        assert_eq!(size("12.50MB"), Some(13_107_200));
        assert_eq!(size("20480.50 KB"), Some(20_972_032));
        assert_eq!(size("0KB"), Some(0));
        assert_eq!(size("0.01KB"), Some(10));
        assert_eq!(size("9007199254740993.999KB"), None);
        assert_eq!(Unit::Byte.bytes("9007199254740993"), Ok(9_007_199_254_740_993));
    }

    #[test]
    fn anything_else_is_an_error_and_never_zero() {
        let huge = format!("{}TB", "9".repeat(28));
        for text in [
            "", "MB", ".MB", "12", "-1MB", "1_0MB", "1,5MB", "1.2.3MB", "1e3MB", "1Mb", "1兆",
            &huge,
        ] {
            assert_eq!(size(text), None, "{text}");
        }
    }
}
