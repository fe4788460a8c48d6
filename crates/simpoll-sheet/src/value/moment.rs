//! Dates and times, which often come without a time of day or a zone.

use chrono::{DateTime, Datelike, Month, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, TimeZone};
use chrono_tz::Tz;
use simpoll_core::Time;

/// A date or a time, as exact as its cell made it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    Day(NaiveDate),
    Local(NaiveDateTime),
    Instant(Time),
}

impl Moment {
    /// As a start, a bare date means the beginning of that day.
    pub fn start(self, zone: Tz) -> Time {
        match self {
            Self::Day(day) => in_zone(day.into(), zone),
            Self::Local(time) => in_zone(time, zone),
            Self::Instant(time) => time,
        }
    }

    /// As an end, a bare date includes that whole day.
    pub fn end(self, zone: Tz) -> Time {
        match self {
            Self::Day(day) => Self::Day(day + TimeDelta::days(1)).start(zone),
            _ => self.start(zone),
        }
    }

    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        let (date, time) = split_date_and_time(text);
        let moment = parse_date(date).and_then(|day| {
            if time.is_empty() { Ok(Self::Day(day)) } else { at_time(day, time).ok_or(NOT_A_DATE) }
        });
        moment.map_err(|cause| format!("{text:?} {cause}; write it like 2027-03-15"))
    }
}

const NOT_A_DATE: &str = "is not a date";

/// A time that the clocks skipped counts as the first one after it.
fn in_zone(local: NaiveDateTime, zone: Tz) -> Time {
    let later = (0..=24 * 60).map(|minutes| local + TimeDelta::minutes(minutes));
    let time = later.filter_map(|local| zone.from_local_datetime(&local).earliest()).next();
    time.map_or(local.and_utc(), |time| time.to_utc())
}

fn split_date_and_time(text: &str) -> (&str, &str) {
    if text.len() == "20270315120000".len() && text.bytes().all(|byte| byte.is_ascii_digit()) {
        return text.split_at("20270315".len());
    }
    let Some(colon) = text.find([':', '时', '点']) else { return (text, "") };
    let date = text[..colon].trim_end_matches(|character: char| character.is_ascii_digit());
    let time = &text[date.len()..];
    (date.strip_suffix('T').unwrap_or(date), time)
}

fn parse_date(text: &str) -> Result<NaiveDate, &'static str> {
    let is_mark = |character: char| " ,-./年月日号".contains(character);
    let parts: Vec<_> = text.split(is_mark).filter(|part| !part.is_empty()).collect();
    let number = |part: &str| part.parse::<u16>().map(u32::from).map_err(|_| NOT_A_DATE);
    let month_name = |part: &str| part.parse::<Month>().ok().map(|month| month.number_from_month());
    let is_digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    let (year, month, day) = match parts[..] {
        [digits] if digits.len() == 8 && is_digits(digits) => {
            (&digits[..4], number(&digits[4..6])?, number(&digits[6..])?)
        }
        [days] | [days, _] if days.len() == 5 && is_digits(days) => {
            return Err("is a number, perhaps a spreadsheet's count of days");
        }
        [year, month, day] if year.len() == 4 && is_digits(year) => {
            (year, month_name(month).map_or_else(|| number(month), Ok)?, number(day)?)
        }
        [first, second, year] if year.len() == 4 => match (month_name(first), month_name(second)) {
            (Some(month), _) => (year, month, number(second)?),
            (_, Some(month)) => (year, month, number(first)?),
            _ => match (number(first)?, number(second)?) {
                (day, month) if day > 12 || day == month => (year, month, day),
                (month, day) if day > 12 => (year, month, day),
                _ => return Err("could have the day or the month first"),
            },
        },
        [_, _, year] if year.len() == 2 && is_digits(year) => return Err("has no four-digit year"),
        _ => return Err(NOT_A_DATE),
    };
    let date = NaiveDate::from_ymd_opt(number(year)? as i32, month, day).ok_or(NOT_A_DATE)?;
    if date.year() < 1970 { Err("is before 1970") } else { Ok(date) }
}

fn at_time(day: NaiveDate, text: &str) -> Option<Moment> {
    const FORMATS: [&str; 8] = [
        "%H:%M:%S%.f",
        "%H:%M",
        "%I:%M:%S %p",
        "%I:%M %p",
        "%H%M%S",
        "%H时%M分%S秒",
        "%H时%M分",
        "%H点%M分",
    ];
    FORMATS.iter().find_map(|format| {
        let (time, zone) = NaiveTime::parse_and_remainder(text, format).ok()?;
        let local = day.and_time(time);
        match zone.trim() {
            "" => Some(Moment::Local(local)),
            "UTC" | "GMT" => Some(Moment::Instant(local.and_utc())),
            offset => DateTime::parse_from_str(&format!("{local} {offset}"), "%F %T%.f %#z")
                .ok()
                .map(|time| Moment::Instant(time.to_utc())),
        }
    })
}
