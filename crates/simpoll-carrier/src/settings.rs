//! One `[accounts.NAME]` table, and the reading of its keys.
//!
//! Which keys exist depends on the connector, and any value may be a secret. So the table is kept
//! as text, each key is taken out by whoever understands it, and whatever is left over is an error.

use std::{collections::BTreeMap, fmt, ops::RangeInclusive, str::FromStr, time::Duration};

use humantime_serde::re::humantime::parse_duration;
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Deserializer, de::Visitor};
use simpoll_core::AccountName;

/// An account's settings as written. [`Account::new`](crate::Account::new) checks them.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(transparent)]
pub struct AccountSettings(BTreeMap<String, Scalar>);

/// Names the key at fault, and never shows its value.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`accounts.{account}.{key}` {problem}")]
pub struct SettingsError {
    pub account: AccountName,
    pub key: String,
    pub problem: String,
}

impl<K: Into<String>, V: Into<String>> FromIterator<(K, V)> for AccountSettings {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        Self(pairs.into_iter().map(|(key, text)| (key.into(), Scalar::new(text.into()))).collect())
    }
}

/// Hands out the keys of one table.
pub(crate) struct Keys {
    account: AccountName,
    unread: BTreeMap<String, Scalar>,
    known: Vec<&'static str>,
}

const LONGEST_DURATION: Duration = Duration::from_hours(366 * 24);

impl Keys {
    pub fn new(account: AccountName, settings: AccountSettings) -> Self {
        Self { account, unread: settings.0, known: Vec::new() }
    }

    /// `expected` completes the sentence "it must be".
    pub fn take<T>(
        &mut self,
        key: &'static str,
        expected: &str,
        parse: impl FnOnce(&str) -> Option<T>,
    ) -> Result<Option<T>, SettingsError> {
        self.known.push(key);
        let Some(Scalar(text)) = self.unread.remove(key) else { return Ok(None) };
        // A pasted key, or one read from a file, tends to bring a space or a line break along.
        let value = parse(text.expose_secret().trim());
        value.map(Some).ok_or_else(|| self.error(key, format!("must be {expected}")))
    }

    pub fn number<T: FromStr + PartialOrd + fmt::Display>(
        &mut self,
        key: &'static str,
        range: RangeInclusive<T>,
    ) -> Result<Option<T>, SettingsError> {
        let expected = match (range.start(), range.end()) {
            (least, most) if least == most => format!("{least} for this connector"),
            (least, most) => format!("a number from {least} to {most}"),
        };
        self.take(key, &expected, |text| text.parse().ok().filter(|number| range.contains(number)))
    }

    pub fn duration(
        &mut self,
        key: &'static str,
        least: Duration,
    ) -> Result<Option<Duration>, SettingsError> {
        let expected = format!("a time such as \"30s\" or \"2h\", from {least:?} to a year");
        self.take(key, &expected, |text| {
            parse_duration(text).ok().filter(|time| (least..=LONGEST_DURATION).contains(time))
        })
    }

    pub fn missing(&self, key: &str) -> SettingsError {
        let problem = match closest(key, self.unread.keys().map(String::as_str)) {
            Some(typo) => format!("is missing; is `{typo}` meant to be it?"),
            None => "is missing".to_owned(),
        };
        self.error(key, problem)
    }

    pub fn refuse_leftovers(self, connector: &str) -> Result<(), SettingsError> {
        let Some(key) = self.unread.keys().next() else { return Ok(()) };
        let advice = match closest(key, self.known.iter().copied()) {
            Some(known) => format!("did you mean `{known}`?"),
            None => format!("it takes {}", self.known.join(", ")),
        };
        Err(self.error(key, format!("is not a setting of the {connector} connector; {advice}")))
    }

    fn error(&self, key: &str, problem: String) -> SettingsError {
        SettingsError { account: self.account.clone(), key: key.to_owned(), problem }
    }
}

fn closest<'a>(key: &str, candidates: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    candidates
        .map(|candidate| (strsim::damerau_levenshtein(key, candidate), candidate))
        .filter(|(distance, _)| *distance <= 2)
        .min()
        .map(|(_, candidate)| candidate)
}

/// A value as text, whichever type the config's parser took it for.
#[derive(Clone, Debug)]
struct Scalar(SecretString);

impl Scalar {
    fn new(value: impl ToString) -> Self {
        Self(value.to_string().into())
    }
}

impl<'de> Deserialize<'de> for Scalar {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ScalarVisitor)
    }
}

struct ScalarVisitor;

macro_rules! visit_as_text {
    ($($method:ident: $type:ty),*) => {$(
        fn $method<E>(self, value: $type) -> Result<Scalar, E> {
            Ok(Scalar::new(value))
        }
    )*};
}

impl Visitor<'_> for ScalarVisitor {
    type Value = Scalar;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("text or a number")
    }

    visit_as_text!(
        visit_str: &str, visit_bool: bool, visit_f64: f64,
        visit_i64: i64, visit_u64: u64, visit_i128: i128, visit_u128: u128
    );
}
