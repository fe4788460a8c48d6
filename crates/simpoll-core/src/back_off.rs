//! Asking less and less often about an unverified card to which nothing happens.

use chrono::TimeDelta;

use crate::{CardCategory, Checks, Configs, PollingRule, Profile, RealName, Time};

/// The base interval holds for this many intervals after a card is added or shows life.
const PATIENT_INTERVALS: i32 = 10;
/// From then on, each interval is longer than the one before by one part in this many.
const GROWTH: i32 = 4;
/// How long a card that has shown life goes ahead of a backlog.
const LIVELY_FOR: TimeDelta = TimeDelta::minutes(30);

impl Configs {
    /// Whether the card's real-name checks go ahead of the backlog.
    pub fn is_lively(&self, profile: &Profile, checks: &Checks, now: Time) -> bool {
        self.matching(profile).is_some_and(|config| config.rule.backs_off_to(profile).is_some())
            && checks.last_sign_of_life_at.is_some_and(|sign| now < sign + LIVELY_FOR)
    }
}

impl PollingRule {
    /// The longest real-name interval, if such a card backs off at all.
    pub(crate) fn backs_off_to(&self, profile: &Profile) -> Option<u32> {
        self.real_name_check_max_interval
            .filter(|_| self.real_name_check_enabled && profile.awaits_verification())
    }
}

impl Profile {
    pub fn awaits_verification(&self) -> bool {
        self.real_name_status == RealName::Unverified && self.card_category == CardCategory::Normal
    }
}

/// The interval that follows a check at `checked_at`. It depends on time alone, so no check has to
/// store anything for it.
pub(crate) fn backed_off(
    base: TimeDelta,
    longest: TimeDelta,
    checks: &Checks,
    checked_at: Time,
) -> TimeDelta {
    let idle = checked_at - checks.last_sign_of_life_at.unwrap_or(checks.created_at);
    (base + (idle - base * PATIENT_INTERVALS) / GROWTH).min(longest).max(base)
}
