//! What the carrier remembers about a card that has been touched.

use std::time::Duration;

use simpoll_core::{RealName, Time};

use super::{history::History, usage::Reading};
use crate::Script;

pub(crate) struct Card {
    /// `None` leaves it to the seed.
    pub real_name: Option<RealName>,
    pub history: History,
    pub msisdn: Option<String>,
    pub status_code: Option<String>,
    pub data_blocked: bool,
    pub unknown: bool,
    pub latency: Option<Duration>,
    pub script: Option<Script>,
    pub refuse_changes: bool,
    pub changes_to_lose: u64,
    pub(super) last_change_at: Option<Time>,
    pub(super) idempotency_keys: Vec<String>,
    /// Kept only while readings glitch, so that one can be repeated.
    pub(super) last_reading: Option<Reading>,
    /// What `rising_usage` adds to this card's readings. It stands still while the card does.
    pub(super) rise: i64,
}

impl Card {
    pub(super) const NEW: Self = Self {
        real_name: None,
        history: History::EMPTY,
        msisdn: None,
        status_code: None,
        data_blocked: false,
        unknown: false,
        latency: None,
        script: None,
        refuse_changes: false,
        changes_to_lose: 0,
        last_change_at: None,
        idempotency_keys: Vec::new(),
        last_reading: None,
        rise: 0,
    };
}
