//! Sizes and times as carriers write them.

use chrono::{NaiveDateTime, TimeDelta, Utc};
use chrono_tz::Asia::Shanghai;
use simpoll_core::Time;

pub const KB: i64 = 1 << 10;
pub const MB: i64 = 1 << 20;
pub const GB: i64 = 1 << 30;

pub const CLOCK_SKEW: TimeDelta = TimeDelta::minutes(15);

/// Two decimals, rounded down so that a reading never exceeds the truth.
pub fn in_units(bytes: i64, unit: i64) -> String {
    let hundredths = i128::from(bytes) * 100 / i128::from(unit);
    let sign = if hundredths < 0 { "-" } else { "" };
    format!("{sign}{}.{:02}", hundredths.abs() / 100, hundredths.abs() % 100)
}

pub fn beijing(time: Time) -> String {
    time.with_timezone(&Shanghai).format("%Y-%m-%d %H:%M:%S").to_string()
}

pub fn is_digits(text: &str, count: usize) -> bool {
    text.len() == count && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// When the carrier's clock is advanced, a client's may follow or stay with the real one.
pub fn is_recent(utc: NaiveDateTime, carrier_now: Time) -> bool {
    (Utc::now() - CLOCK_SKEW..=carrier_now + CLOCK_SKEW).contains(&utc.and_utc())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_exact_or_rounded_down() {
        assert_eq!(in_units(20_972_032, KB), "20480.50");
        assert_eq!(in_units(13_107_200, MB), "12.50");
        assert_eq!(in_units(GB - 1, GB), "0.99");
        assert_eq!(in_units(-KB / 2, KB), "-0.50");
        assert_eq!(in_units(i64::MAX, GB), "8589934591.99");
    }
}
