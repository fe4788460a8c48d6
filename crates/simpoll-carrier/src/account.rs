//! A carrier account: its settings checked, its connector's defaults applied.

use std::{fmt, time::Duration};

use secrecy::SecretString;
use simpoll_core::{AccountName, Calendar, Enforcement};

use crate::{
    AccountSettings, Connector, SettingsError,
    carriers::{CARRIERS, Carrier},
    settings::Keys,
    transport::{BaseUrl, Redactor, Transport},
};

pub struct Account {
    pub name: AccountName,
    pub connector_name: &'static str,
    pub connector: Box<dyn Connector>,
    /// The limit for one HTTP exchange. A call may consist of up to four.
    pub timeout: Duration,
    /// How often an accepted change is read back.
    pub confirm_every: Duration,
    pub enforcement: Enforcement,
    /// Requests a second, over all task types and workers.
    pub max_rate: Option<f64>,
    pub max_concurrency: Option<u32>,
    pub calendar: Calendar,
    /// The least time between two changes of one card.
    pub change_cooldown: Duration,
    /// How often the status of a card with usage checks is read. `None` is never.
    pub status_every: Option<Duration>,
}

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
const DEFAULT_CONFIRM_EVERY: Duration = Duration::from_secs(30);
const DEFAULT_STATUS_EVERY: Duration = Duration::from_hours(24);
const AN_INSTANT: Duration = Duration::from_millis(1);

impl Account {
    /// Makes no call and opens no connection.
    pub fn new(name: AccountName, settings: AccountSettings) -> Result<Self, SettingsError> {
        let mut keys = Keys::new(name.clone(), settings);
        let carrier = take_carrier(&mut keys)?;
        let base_url = keys
            .take("base_url", BaseUrl::EXPECTED, BaseUrl::parse)?
            .or_else(|| carrier.base_url.and_then(BaseUrl::parse))
            .ok_or_else(|| keys.missing("base_url"))?;
        let timeout = keys.duration("timeout", AN_INSTANT)?.unwrap_or(DEFAULT_TIMEOUT);
        let calendar = take_calendar(&mut keys, carrier.calendar)?;
        let batch_size =
            keys.number("batch_size", 1..=carrier.max_batch_size)?.unwrap_or(carrier.batch_size);
        let connector = (carrier.connect)(Setup {
            base_url,
            batch_size,
            calendar,
            timeout,
            keys: &mut keys,
            redactor: Redactor::default(),
        })?;
        let status_every =
            keys.duration("status_every", Duration::ZERO)?.unwrap_or(DEFAULT_STATUS_EVERY);
        let account = Self {
            name,
            connector_name: carrier.name,
            connector,
            timeout,
            confirm_every: keys
                .duration("confirm_every", AN_INSTANT)?
                .unwrap_or(DEFAULT_CONFIRM_EVERY),
            enforcement: take_enforcement(&mut keys)?,
            max_rate: keys.number("max_rate", 0.01..=1e6)?.or(carrier.max_rate),
            max_concurrency: keys
                .number("max_concurrency", 1..=1_000_000)?
                .or(carrier.max_concurrency),
            calendar,
            change_cooldown: keys
                .duration("change_cooldown", Duration::ZERO)?
                .unwrap_or(carrier.change_cooldown),
            status_every: Some(status_every).filter(|every| !every.is_zero()),
        };
        keys.refuse_leftovers(carrier.name)?;
        Ok(account)
    }
}

impl fmt::Debug for Account {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Account")
            .field("name", &self.name)
            .field("connector", &self.connector_name)
            .finish_non_exhaustive()
    }
}

/// What a connector is built from. Every credential taken here is masked in all that it reports.
pub(crate) struct Setup<'a> {
    pub base_url: BaseUrl,
    pub batch_size: u32,
    pub calendar: Calendar,
    timeout: Duration,
    keys: &'a mut Keys,
    redactor: Redactor,
}

impl Setup<'_> {
    pub fn credential(&mut self, key: &'static str) -> Result<SecretString, SettingsError> {
        self.optional_credential(key)?.ok_or_else(|| self.keys.missing(key))
    }

    pub fn optional_credential(
        &mut self,
        key: &'static str,
    ) -> Result<Option<SecretString>, SettingsError> {
        self.keys.take(key, "one line of text, and not empty", |text| {
            (!text.is_empty() && !text.contains(char::is_control)).then(|| {
                self.redactor.hide(text);
                text.into()
            })
        })
    }

    /// Hides something that was derived from the credentials and is as good as they are.
    pub fn hide(&mut self, secret: &str) {
        self.redactor.hide(secret);
    }

    pub fn into_transport(self) -> Transport {
        Transport::new(self.base_url, self.timeout, self.redactor)
    }
}

fn take_carrier(keys: &mut Keys) -> Result<&'static Carrier, SettingsError> {
    let names: Vec<_> = CARRIERS.iter().map(|carrier| carrier.name).collect();
    let find = |name: &str| CARRIERS.iter().find(|carrier| carrier.name == name);
    keys.take("connector", &format!("one of {}", names.join(", ")), find)?
        .ok_or_else(|| keys.missing("connector"))
}

fn take_calendar(keys: &mut Keys, default: Calendar) -> Result<Calendar, SettingsError> {
    Ok(Calendar {
        timezone: keys
            .take("timezone", "a time zone such as \"Asia/Shanghai\"", |text| text.parse().ok())?
            .unwrap_or(default.timezone),
        cycle_start_day: keys.number("cycle_start_day", 1..=31)?.unwrap_or(default.cycle_start_day),
        rollover_grace: keys
            .duration("rollover_grace", Duration::ZERO)?
            .unwrap_or(default.rollover_grace),
        usage_refresh: keys
            .duration("usage_refresh", Duration::ZERO)?
            .unwrap_or(default.usage_refresh),
    })
}

fn take_enforcement(keys: &mut Keys) -> Result<Enforcement, SettingsError> {
    let parse = |text: &str| match text {
        "enforce" => Some(Enforcement::Enforce),
        "observe" => Some(Enforcement::Observe),
        _ => None,
    };
    Ok(keys.take("enforcement", "\"enforce\" or \"observe\"", parse)?.unwrap_or_default())
}
