//! One call for two checks.
//!
//! Where a carrier tells real-name and usage together, a card waits only in the queue of the more
//! frequent check, and the other rides along. In both queues it would be claimed twice at once.

use chrono::TimeDelta;
use simpoll_coord::Placement;
use simpoll_core::{Card, Checks, Job, Profile};

use crate::settling::Settling;

impl Settling<'_> {
    /// The interval at which the card goes through the job's own queue, if it does.
    pub fn queue_interval(
        &self,
        job: Job,
        profile: &Profile,
        checks: &Checks,
    ) -> Option<TimeDelta> {
        let interval = self.configs.interval(job, profile, checks)?;
        let partner = self.partner(job, profile);
        let rides = partner.and_then(|partner| self.configs.interval(partner, profile, checks));
        let rides = rides
            .is_some_and(|other| other < interval || other == interval && job == Job::RealName);
        (!rides).then_some(interval)
    }

    /// After a check that brought nothing for its rider, has the rider go by itself when due.
    pub fn look_after_rider(&mut self, job: Job, before: &Card, after: &Card) {
        let Card { id, profile, checks, .. } = after;
        if let Some(rider) = self.partner(job, profile)
            && before.checks.last(rider) == checks.last(rider)
            && self.queue_interval(job, profile, checks).is_some()
            && let Some(window) = self.configs.window(rider, profile, checks, self.now)
        {
            let (due, latest) = (window.due, window.latest);
            self.place(
                rider,
                *id,
                profile,
                Placement::Within { due, latest, even_if_claimed: false },
            );
        }
    }

    fn partner(&self, job: Job, profile: &Profile) -> Option<Job> {
        let partner = match job {
            Job::RealName => Job::CardData,
            Job::CardData => Job::RealName,
            _ => return None,
        };
        let connector = &self.engine.carriers.get(&profile.account)?.account.connector;
        connector.tells_all_at_once().then_some(partner)
    }
}
