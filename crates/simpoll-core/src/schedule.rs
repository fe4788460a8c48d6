//! When a card's recurring checks are due.

use chrono::TimeDelta;

use crate::{CardCategory, Checks, Configs, Job, Profile, Time};

/// Where a card belongs in a queue. A failed check leaves no trace in `Checks`, so any place up
/// to one interval from now may be right too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    pub due: Time,
    pub latest: Time,
}

impl Configs {
    /// The time from the end of one check to the next. `None` if the card gets no such check.
    pub fn interval(&self, job: Job, profile: &Profile, _checks: &Checks) -> Option<TimeDelta> {
        let rule = &self.matching(profile)?.rule;
        let (enabled, seconds) = match job {
            Job::RealName if profile.card_category == CardCategory::Industry => return None,
            Job::RealName => (rule.real_name_check_enabled, rule.real_name_check_interval),
            Job::CardData => (rule.card_data_check_enabled, rule.card_data_check_interval),
            Job::Package => (rule.package_check_enabled, rule.package_check_interval),
            Job::Command | Job::Status | Job::Statement => return None,
        };
        seconds.filter(|_| enabled).map(|seconds| TimeDelta::seconds(seconds.into()))
    }

    pub fn window(
        &self,
        job: Job,
        profile: &Profile,
        checks: &Checks,
        now: Time,
    ) -> Option<Window> {
        let interval = self.interval(job, profile, checks)?;
        let due = match checks.last(job) {
            Some(last) => last.min(now) + interval,
            None => checks.created_at.min(now),
        };
        // The slack covers a check that ends between this decision and its effect.
        Some(Window { due, latest: now + interval + TimeDelta::seconds(1) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{ConfigId, PollingConfig, PollingRule, RealName};

    fn config(id: i64, priority: i32, status: Option<RealName>, seconds: u32) -> PollingConfig {
        let rule = PollingRule {
            priority,
            real_name_status: status,
            real_name_check_enabled: true,
            real_name_check_interval: Some(seconds),
            ..PollingRule::default()
        };
        PollingConfig { id: ConfigId(id), rule }
    }

    fn at(seconds: i64) -> Time {
        Time::from_timestamp(seconds, 0).unwrap()
    }

    #[test]
    fn the_lowest_priority_wins_and_then_the_oldest() {
        let configs = Configs::new(vec![
            config(4, 20, None, 40),
            config(3, 20, None, 30),
            config(2, 10, Some(RealName::Verified), 20),
            config(1, 30, None, 10),
        ]);
        assert_eq!(configs.matching_id(&Profile::default()), Some(ConfigId(3)));
    }

    #[test]
    fn a_card_is_due_at_once_and_then_an_interval_after_its_last_check() {
        let configs = Configs::new(vec![config(1, 1, None, 60)]);
        let due = |last_realname_check_at| {
            let checks = Checks { created_at: at(5), last_realname_check_at, ..Checks::default() };
            configs.window(Job::RealName, &Profile::default(), &checks, at(100)).unwrap().due
        };
        assert_eq!(due(None), at(5));
        assert_eq!(due(Some(at(70))), at(130));
        assert_eq!(due(Some(at(9999))), at(160), "a time in the future postpones nothing");
    }
}
