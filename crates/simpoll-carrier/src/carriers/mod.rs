//! The carriers, one module each.

mod aliyun;
mod china_mobile;
mod china_telecom;
mod china_unicom;
mod cisco;
mod gateway;

use std::time::Duration;

use chrono_tz::Asia::Shanghai;
use simpoll_core::Calendar;

use crate::{Connector, SettingsError, account::Setup};

/// The registry. A connector exists for users once it is listed here.
pub(crate) const CARRIERS: &[Carrier] = &[
    gateway::CARRIER,
    china_mobile::CARRIER,
    china_unicom::CARRIER,
    china_telecom::CARRIER,
    aliyun::CARRIER,
    cisco::CARRIER,
];

/// A connector's name, the defaults of its accounts, and the way to build it.
pub(crate) struct Carrier {
    pub name: &'static str,
    pub connect: fn(Setup<'_>) -> Result<Box<dyn Connector>, SettingsError>,
    pub base_url: Option<&'static str>,
    pub batch_size: u32,
    pub max_batch_size: u32,
    pub max_rate: Option<f64>,
    pub max_concurrency: Option<u32>,
    pub calendar: Calendar,
    pub change_cooldown: Duration,
}

/// Calendar months in Beijing time, with a live usage figure.
const BEIJING_MONTHS: Calendar = Calendar {
    timezone: Shanghai,
    cycle_start_day: 1,
    rollover_grace: Duration::from_hours(24),
    usage_refresh: Duration::ZERO,
};
