//! When a card's recurring checks are due.

use chrono::TimeDelta;

use crate::{CardCategory, Checks, Configs, Job, PollingRule, Profile, Time, back_off::backed_off};

/// Where a card belongs in a queue. A failed check leaves no trace in `Checks`, so any place up
/// to one interval from now may be right too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    pub due: Time,
    pub latest: Time,
}

impl Configs {
    /// The time from the end of the last check to the next. `None` if the card gets no such check.
    pub fn interval(&self, job: Job, profile: &Profile, checks: &Checks) -> Option<TimeDelta> {
        self.interval_after(checks.last(job).unwrap_or(checks.created_at), job, profile, checks)
    }

    /// The same for a check that ends at any time, such as one that fails and leaves no trace.
    ///
    /// The normal interval wins over a minimum above it, and over a maximum below it.
    pub fn interval_after(
        &self,
        checked_at: Time,
        job: Job,
        profile: &Profile,
        checks: &Checks,
    ) -> Option<TimeDelta> {
        let rule = &self.matching(profile)?.rule;
        let normal = seconds(rule.normal_interval(job, profile)?);
        let adapted = match job {
            Job::RealName => (rule.backs_off_to(profile))
                .map(|longest| backed_off(normal, seconds(longest), checks, checked_at)),
            Job::CardData => (rule.card_data_check_min_interval.zip(checks.safe_usage_wait))
                .map(|(shortest, safe)| seconds(safe.max(shortest)).min(normal)),
            _ => None,
        };
        Some(adapted.unwrap_or(normal))
    }

    pub fn window(
        &self,
        job: Job,
        profile: &Profile,
        checks: &Checks,
        now: Time,
    ) -> Option<Window> {
        let due = match checks.last(job).map(|last| last.min(now)) {
            Some(last) => last + self.interval_after(last, job, profile, checks)?,
            None => checks.created_at.min(now),
        };
        // The slack covers a check that ends between this decision and its effect.
        let soon = now + TimeDelta::seconds(1);
        Some(Window { due, latest: soon + self.interval_after(soon, job, profile, checks)? })
    }
}

impl PollingRule {
    fn normal_interval(&self, job: Job, profile: &Profile) -> Option<u32> {
        let (enabled, interval) = match job {
            Job::RealName if profile.card_category == CardCategory::Industry => return None,
            Job::RealName => (self.real_name_check_enabled, self.real_name_check_interval),
            Job::CardData => (self.card_data_check_enabled, self.card_data_check_interval),
            Job::Package => (self.package_check_enabled, self.package_check_interval),
            Job::Command | Job::Status | Job::Statement => return None,
        };
        interval.filter(|_| enabled)
    }
}

fn seconds(count: u32) -> TimeDelta {
    TimeDelta::seconds(count.into())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{ConfigId, PollingConfig, RealName};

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

    fn adaptive(longest: Option<u32>, shortest: Option<u32>) -> Configs {
        let mut config = config(1, 1, None, 30);
        config.rule.real_name_check_max_interval = longest;
        config.rule.card_data_check_enabled = true;
        config.rule.card_data_check_interval = Some(3600);
        config.rule.card_data_check_min_interval = shortest;
        Configs::new(vec![config])
    }

    #[test]
    fn an_idle_unverified_card_backs_off_until_it_shows_life() {
        let interval = |longest, real_name_status, sign: Option<i64>, checked_at| {
            let checks = Checks { last_sign_of_life_at: sign.map(at), ..Checks::default() };
            let profile = Profile { real_name_status, ..Profile::default() };
            let configs = adaptive(longest, None);
            configs.interval_after(at(checked_at), Job::RealName, &profile, &checks).unwrap()
        };
        let idle = [0, 300, 700, 86_400]
            .map(|time| interval(Some(3600), RealName::Unverified, None, time));
        assert_eq!(idle, [30, 30, 130, 3600].map(seconds));
        for base in [
            interval(Some(3600), RealName::Unverified, Some(86_300), 86_400),
            interval(Some(3600), RealName::Verified, None, 86_400),
            interval(Some(10), RealName::Unverified, None, 86_400),
            interval(None, RealName::Unverified, None, 86_400),
        ] {
            assert_eq!(base, seconds(30));
        }
    }

    #[test]
    fn a_reading_comes_between_the_minimum_and_the_normal_interval() {
        let interval = |shortest, safe_usage_wait| {
            let checks = Checks { safe_usage_wait, ..Checks::default() };
            adaptive(None, shortest).interval(Job::CardData, &Profile::default(), &checks).unwrap()
        };
        let intervals = [Some(1), Some(500), Some(9000), None].map(|safe| interval(Some(60), safe));
        assert_eq!(intervals, [60, 500, 3600, 3600].map(seconds));
        assert_eq!(interval(None, Some(1)), seconds(3600));
        assert_eq!(interval(Some(7200), Some(1)), seconds(3600));
    }

    #[test]
    fn a_sweep_leaves_every_card_where_its_last_check_put_it() {
        let (configs, profile) = (adaptive(Some(3600), Some(60)), Profile::default());
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..10_000 {
            let succeeded = at(random.i64(0..20_000));
            let ended = succeeded + seconds(if random.bool() { 0 } else { random.u32(..20_000) });
            let checks = Checks {
                last_realname_check_at: Some(succeeded),
                last_card_data_check_at: Some(succeeded),
                last_sign_of_life_at: random.bool().then(|| at(random.i64(0..20_000))),
                safe_usage_wait: random.bool().then(|| random.u32(..5000)),
                ..Checks::default()
            };
            for job in [Job::RealName, Job::CardData] {
                let placed = ended + configs.interval_after(ended, job, &profile, &checks).unwrap();
                let now = ended + seconds(random.u32(..5000));
                let Window { due, latest } = configs.window(job, &profile, &checks, now).unwrap();
                assert!((due..=latest).contains(&placed), "{job} {checks:?} ended {ended}");
            }
        }
    }
}
