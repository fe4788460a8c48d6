//! The carrier itself: its cards, their usage, and its rules. It knows no wire format.
//!
//! Nothing here runs in the background. A card's state is a function of the seed, its history and
//! the time, so a card that nobody has changed takes no memory.

mod admission;
mod calendar;
mod card;
mod change;
mod history;
mod report;
mod token;
mod usage;

use std::{
    collections::HashMap,
    hash::{DefaultHasher, Hash, Hasher},
    time::{Duration, Instant},
};

use chrono::Utc;
use simpoll_core::{Iccid, NetworkStatus, RealName, Time};

pub use self::change::{ChangeRecord, Outcome};
pub(crate) use self::{
    admission::Plan,
    card::Card,
    history::Event,
    report::{Lookup, Report},
};
use self::{history::Growth, token::Tokens};
use crate::{Script, Settings, settings::LONGEST_DURATION, window::SlidingSecond};

const FIRST_MSISDN: u64 = 1_410_000_000_001;

pub(crate) struct Carrier {
    /// The fault of the whole account.
    pub script: Option<Script>,
    pub tokens: Tokens,
    settings: Settings,
    started_at: Time,
    /// The clock runs on from `started_at` in real time, and never backwards.
    running_since: Instant,
    advanced_by: Duration,
    cards: HashMap<Iccid, Card>,
    by_msisdn: HashMap<String, Iccid>,
    growth: Growth,
    /// How many readings `rising_usage` has raised, over all cards.
    rise: i64,
    admitted: SlidingSecond,
    dice: fastrand::Rng,
}

impl Carrier {
    pub fn new(settings: Settings) -> Self {
        let started_at = Utc::now();
        Self {
            script: None,
            tokens: Tokens::default(),
            started_at,
            running_since: Instant::now(),
            advanced_by: Duration::ZERO,
            cards: HashMap::new(),
            by_msisdn: HashMap::new(),
            growth: Growth::new(started_at, settings.usage_rate),
            rise: 0,
            admitted: SlidingSecond::default(),
            dice: fastrand::Rng::with_seed(settings.seed),
            settings,
        }
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn configure(&mut self, settings: Settings) -> Result<(), String> {
        settings.check()?;
        let fixed = |settings: &Settings| (settings.listen, settings.protocol, settings.seed);
        if fixed(&settings) != fixed(&self.settings) {
            return Err("listen, protocol and seed cannot change while the simulator runs".into());
        }
        self.growth.set_rate(self.now(), settings.usage_rate);
        self.settings = settings;
        Ok(())
    }

    pub fn now(&self) -> Time {
        self.started_at + (self.running_since.elapsed() + self.advanced_by)
    }

    pub fn advance(&mut self, by: Duration) -> Result<(), String> {
        if self.advanced_by.saturating_add(by) > LONGEST_DURATION {
            return Err("the clock can be at most ten years ahead".into());
        }
        self.advanced_by += by;
        Ok(())
    }

    /// The cards that have been given a state of their own.
    pub fn touched(&self) -> impl ExactSizeIterator<Item = &Iccid> {
        self.cards.keys()
    }

    pub fn touch(&mut self, iccid: &Iccid) -> &mut Card {
        self.cards.entry(iccid.clone()).or_insert_with(|| Card { rise: self.rise, ..Card::NEW })
    }

    pub fn knows(&self, iccid: &Iccid) -> bool {
        let text = iccid.as_str();
        matches!(text.len(), 19 | 20)
            && text.bytes().all(|byte| byte.is_ascii_alphanumeric())
            && !self.card(iccid).unknown
    }

    pub fn status(&self, iccid: &Iccid) -> NetworkStatus {
        self.card(iccid).history.status_at(self.now())
    }

    /// The status code that a test has forced on the card.
    pub fn status_code(&self, iccid: &Iccid) -> Option<&str> {
        self.card(iccid).status_code.as_deref()
    }

    pub fn real_name(&self, iccid: &Iccid) -> RealName {
        self.card(iccid).real_name.unwrap_or_else(|| {
            let mut luck = self.luck(iccid, "real name");
            let from_the_start = luck.f64() < self.settings.verified_share;
            let by_now =
                |within: Duration| self.started_at + within.mul_f64(luck.f64()) <= self.now();
            if from_the_start || self.settings.verify_within.is_some_and(by_now) {
                RealName::Verified
            } else {
                RealName::Unverified
            }
        })
    }

    pub fn msisdn(&mut self, iccid: &Iccid) -> String {
        self.card(iccid).msisdn.clone().unwrap_or_else(|| {
            let mut number = FIRST_MSISDN + self.by_msisdn.len() as u64;
            while self.by_msisdn.contains_key(&number.to_string()) {
                number += 1;
            }
            self.set_msisdn(iccid, number.to_string());
            number.to_string()
        })
    }

    pub fn card_with_msisdn(&self, msisdn: &str) -> Option<Iccid> {
        self.by_msisdn.get(msisdn).cloned()
    }

    pub fn set_msisdn(&mut self, iccid: &Iccid, msisdn: String) {
        if let Some(old) = self.touch(iccid).msisdn.replace(msisdn.clone()) {
            self.by_msisdn.remove(&old);
        }
        self.by_msisdn.insert(msisdn, iccid.clone());
    }

    fn card(&self, iccid: &Iccid) -> &Card {
        static UNTOUCHED: Card = Card::NEW;
        self.cards.get(iccid).unwrap_or(&UNTOUCHED)
    }

    /// Random numbers that are always the same for one seed, card and purpose.
    fn luck(&self, iccid: &Iccid, purpose: &str) -> fastrand::Rng {
        let mut hasher = DefaultHasher::new();
        (self.settings.seed, iccid, purpose).hash(&mut hasher);
        fastrand::Rng::with_seed(hasher.finish())
    }
}
