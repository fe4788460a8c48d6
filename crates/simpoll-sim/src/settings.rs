//! How the simulated carrier behaves. The same fields are flags, JSON keys and Rust fields.

use std::{net::SocketAddr, time::Duration};

use chrono_tz::Tz;
use clap::{ArgAction, Args, Command, FromArgMatches, ValueEnum};
use humantime_serde::re::humantime::parse_duration;
use serde::{Deserialize, Serialize};

pub const DEFAULT_KEY: &str = "sim-key";
pub const DEFAULT_SECRET: &str = "sim-secret";
pub const DEFAULT_CUSTOMER: &str = "sim-customer";

/// No duration may be longer, which keeps all arithmetic on times in range.
pub(crate) const LONGEST_DURATION: Duration = Duration::from_secs(10 * 366 * 24 * 3600);

#[derive(Clone, Debug, PartialEq, Args, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The address to listen on
    #[arg(long, default_value = "127.0.0.1:9000")]
    pub listen: SocketAddr,
    /// The carrier's protocol to speak
    #[arg(long, default_value = "gateway")]
    pub protocol: Protocol,
    /// Variants of the protocol to turn on
    #[arg(long = "quirk", value_name = "QUIRK")]
    pub quirks: Vec<Quirk>,
    /// Decides each card's usage rate and time of verification, and which calls fail
    #[arg(long, default_value = "1")]
    pub seed: u64,
    /// Count calls card by card; turn it off for millions of cards
    #[arg(long, default_value = "true", action = ArgAction::Set)]
    pub record_cards: bool,

    /// The bearer token that the gateway demands, if any
    #[arg(long, help_heading = "Credentials")]
    pub token: Option<String>,
    /// The app id, app key, access key id or user name
    #[arg(long, default_value = DEFAULT_KEY, help_heading = "Credentials")]
    pub key: String,
    /// The password, secret or API key that goes with it
    #[arg(long, default_value = DEFAULT_SECRET, help_heading = "Credentials")]
    pub secret: String,
    /// China Unicom's openId and China Telecom's custNumber
    #[arg(long, default_value = DEFAULT_CUSTOMER, help_heading = "Credentials")]
    pub customer: String,
    /// How long a China Mobile token lasts
    #[arg(long, default_value = "1h", value_parser = parse_duration, help_heading = "Credentials")]
    #[serde(with = "humantime_serde")]
    pub token_lifetime: Duration,

    /// How long each call takes
    #[arg(long, default_value = "0s", value_parser = parse_duration, help_heading = "Calls")]
    #[serde(with = "humantime_serde")]
    pub latency: Duration,
    /// The most that is added to the latency, at random
    #[arg(long, default_value = "0s", value_parser = parse_duration, help_heading = "Calls")]
    #[serde(with = "humantime_serde")]
    pub jitter: Duration,
    /// The share of calls, from 0 to 1, that get the carrier's internal error
    #[arg(long, default_value = "0", help_heading = "Calls")]
    pub error_share: f64,
    /// The share of calls that are never answered
    #[arg(long, default_value = "0", help_heading = "Calls")]
    pub hang_share: f64,
    /// The share of calls that are answered with rubbish
    #[arg(long, default_value = "0", help_heading = "Calls")]
    pub rubbish_share: f64,
    /// The most calls admitted in any one second
    #[arg(long, help_heading = "Calls")]
    pub rate_limit: Option<usize>,
    /// The most calls admitted at once
    #[arg(long, help_heading = "Calls")]
    pub concurrency_limit: Option<usize>,
    /// The most cards in one call [default: the carrier's own, or 1000 for the gateway]
    #[arg(long, help_heading = "Calls")]
    pub batch_limit: Option<usize>,

    /// The share of cards that are verified from the start
    #[arg(long, default_value = "0", help_heading = "Cards")]
    pub verified_share: f64,
    /// Each other card gets verified at some moment within this time of the start
    #[arg(long, value_parser = parse_duration, help_heading = "Cards")]
    #[serde(with = "humantime_serde")]
    pub verify_within: Option<Duration>,
    /// Bytes a second that the median card uses; others use from a tenth to ten times that
    #[arg(long, default_value = "0", help_heading = "Cards")]
    pub usage_rate: u64,
    /// Make every usage reading of an active card larger than the one before
    #[arg(long, help_heading = "Cards")]
    pub rising_usage: bool,
    /// The day on which a billing cycle starts [default: 27 for China Unicom, else 1]
    #[arg(long, help_heading = "Cards")]
    pub cycle_start_day: Option<u32>,
    /// The time zone in which it starts
    #[arg(long, default_value = "Asia/Shanghai", help_heading = "Cards")]
    pub timezone: Tz,
    /// How old usage readings are
    #[arg(long, default_value = "0s", value_parser = parse_duration, help_heading = "Cards")]
    #[serde(with = "humantime_serde")]
    pub usage_lag: Duration,
    /// For how long into a new cycle the last one's total is still reported
    #[arg(long, default_value = "0s", value_parser = parse_duration, help_heading = "Cards")]
    #[serde(with = "humantime_serde")]
    pub rollover_delay: Duration,
    /// The share of usage readings that drop, are zero or repeat the one before
    #[arg(long, default_value = "0", help_heading = "Cards")]
    pub glitch_share: f64,
    /// Have the gateway send cycle_start and as_of with each usage reading
    #[arg(long, help_heading = "Cards")]
    pub dated_usage: bool,

    /// How long an accepted stop, resume or activation takes
    #[arg(long, default_value = "0s", value_parser = parse_duration, help_heading = "Changes")]
    #[serde(with = "humantime_serde")]
    pub change_delay: Duration,
    /// The share of changes that are accepted and never carried out
    #[arg(long, default_value = "0", help_heading = "Changes")]
    pub lost_change_share: f64,
    /// The least time between two changes of a card [default: 3m for China Mobile, else 0s]
    #[arg(long, value_parser = parse_duration, help_heading = "Changes")]
    #[serde(with = "humantime_serde")]
    pub cooldown: Option<Duration>,
    /// Refuse every change
    #[arg(long, help_heading = "Changes")]
    pub refuse_changes: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Protocol {
    Gateway,
    ChinaMobile,
    ChinaUnicom,
    ChinaTelecom,
    Aliyun,
    Cisco,
}

/// Behaviour that differs between a carrier's installations, or that nobody has documented.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Quirk {
    /// China Mobile: two-digit status codes, and usage that ends at last midnight
    PbPlatform,
    /// China Mobile: every token call kills the token before, even with refresh=0
    EveryLoginRenews,
    /// China Unicom: an unknown card fails its whole batch instead of being left out
    UnknownCardFailsBatch,
    /// Alibaba Cloud and Cisco: the rate limit comes with HTTP 400 instead of 429
    #[value(name = "throttle-with-400")]
    #[serde(rename = "throttle-with-400")]
    ThrottleWith400,
    /// Alibaba Cloud and Cisco: a refusal of a card comes with a 2xx status
    #[value(name = "refuse-with-2xx")]
    #[serde(rename = "refuse-with-2xx")]
    RefuseWith2xx,
    /// Alibaba Cloud: GetRealNameStatus does not support the cards
    NoPersonalRealName,
}

impl Settings {
    /// Names the first setting that is out of range.
    pub fn check(&self) -> Result<(), String> {
        let shares = [
            ("error_share", self.error_share),
            ("hang_share", self.hang_share),
            ("rubbish_share", self.rubbish_share),
            ("verified_share", self.verified_share),
            ("glitch_share", self.glitch_share),
            ("lost_change_share", self.lost_change_share),
        ];
        if let Some((name, _)) = shares.iter().find(|(_, share)| !(0.0..=1.0).contains(share)) {
            return Err(format!("{name} must be from 0 to 1"));
        }
        let durations = [
            ("token_lifetime", self.token_lifetime),
            ("latency", self.latency),
            ("jitter", self.jitter),
            ("verify_within", self.verify_within.unwrap_or_default()),
            ("usage_lag", self.usage_lag),
            ("rollover_delay", self.rollover_delay),
            ("change_delay", self.change_delay),
            ("cooldown", self.cooldown()),
        ];
        if let Some((name, _)) = durations.iter().find(|(_, span)| *span > LONGEST_DURATION) {
            return Err(format!("{name} must be at most ten years"));
        }
        if !(1..=31).contains(&self.cycle_start_day()) {
            return Err("cycle_start_day must be from 1 to 31".into());
        }
        Ok(())
    }

    pub(crate) fn cycle_start_day(&self) -> u32 {
        self.cycle_start_day.unwrap_or(if self.protocol == Protocol::ChinaUnicom { 27 } else { 1 })
    }

    pub(crate) fn cooldown(&self) -> Duration {
        let minutes = if self.protocol == Protocol::ChinaMobile { 3 } else { 0 };
        self.cooldown.unwrap_or(Duration::from_mins(minutes))
    }

    pub(crate) fn has(&self, quirk: Quirk) -> bool {
        self.quirks.contains(&quirk)
    }
}

/// The command line's defaults, but on a free port, so that tests can run side by side.
impl Default for Settings {
    fn default() -> Self {
        let flags = Self::augment_args(Command::new("sim"))
            .get_matches_from(["sim", "--listen=127.0.0.1:0"]);
        Self::from_arg_matches(&flags).expect("every flag has a default")
    }
}
