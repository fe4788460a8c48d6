//! Bringing queues, counters and the cache in line with what SQL has committed.

use std::time::Duration;

use simpoll_coord::{CachedCard, Claim, Due, Placement, Requeue, Settlement};
use simpoll_core::{Activity, Card, CardId, Checks, Configs, Job, Lane, Profile, Time};
use tracing::{error, warn};

use crate::Engine;

/// Gathers changes, and sends them in one round trip.
pub(crate) struct Settling<'a> {
    pub engine: &'a Engine,
    pub configs: &'a Configs,
    pub now: Time,
    settlement: Settlement,
    activity: Vec<(Lane, Activity)>,
}

impl<'a> Settling<'a> {
    pub fn new(engine: &'a Engine, configs: &'a Configs) -> Self {
        Self {
            engine,
            configs,
            now: engine.now(),
            settlement: Settlement::default(),
            activity: Vec::new(),
        }
    }

    /// Ends a claim. `None` takes the card out of the lane.
    pub fn requeue(&mut self, lane: &Lane, claim: Claim, next: Option<Due>) {
        entry(&mut self.settlement.requeues, lane).push(Requeue { claim, next });
    }

    /// Ends a claim as if it had never been made.
    pub fn hand_back(&mut self, lane: &Lane, claim: Claim) {
        self.requeue(lane, claim, Some(claim.was_due));
    }

    /// Does nothing if the card's account has no lane for the job.
    pub fn place(&mut self, job: Job, card: CardId, profile: &Profile, placement: Placement) {
        if let Some(lane) = self.engine.lane(job, &profile.account) {
            entry(&mut self.settlement.placements, &lane).push((card, placement));
        }
    }

    /// Puts a card into each recurring queue that it belongs in, and takes it out of the others.
    pub fn schedule(&mut self, card: CardId, profile: &Profile, checks: &Checks) {
        for job in Job::RECURRING {
            self.schedule_job(job, card, profile, checks, false);
        }
    }

    /// Follows a change of a card, in every recurring queue but that of `except`.
    pub fn reschedule(&mut self, before: &Card, after: &Card, except: Option<Job>) {
        let moved = before.profile.account != after.profile.account;
        if moved {
            self.unschedule(before);
        }
        for job in Job::RECURRING.into_iter().filter(|&job| Some(job) != except) {
            let interval = |card: &Card| self.queue_interval(job, &card.profile, &card.checks);
            let from_now = |card: &Card| {
                self.configs.interval_after(self.now, job, &card.profile, &card.checks)
            };
            let revived = before.checks.last_sign_of_life_at != after.checks.last_sign_of_life_at
                && from_now(before) != from_now(after);
            let rematched = moved || revived || interval(before) != interval(after);
            let checked = before.checks.last(job) != after.checks.last(job);
            if rematched || checked && interval(after).is_some() {
                self.schedule_job(job, after.id, &after.profile, &after.checks, rematched);
            }
        }
    }

    pub fn unschedule(&mut self, card: &Card) {
        for job in Job::RECURRING {
            self.place(job, card.id, &card.profile, Placement::Remove);
        }
    }

    /// Counts a finished check.
    pub fn count(&mut self, lane: &Lane, took: Duration, succeeded: bool) {
        entry(&mut self.activity, lane).record(took, succeeded);
        let tally = entry(&mut self.settlement.tallies, &lane.job.task_type());
        if succeeded {
            tally.successes += 1;
            tally.duration_ms += took.as_millis() as u64;
        } else {
            tally.failures += 1;
        }
    }

    pub fn cache(&mut self, card: CardId, profile: &Profile, checks: &Checks) {
        self.settlement.cached.push(CachedCard {
            card,
            real_name_status: profile.real_name_status,
            last_realname_check_at: checks.last_realname_check_at,
            matched_config_id: self.configs.matching_id(profile),
        });
    }

    /// A failure loses nothing: claims run out by themselves, and a sweep makes up for the rest.
    pub async fn send(self) {
        let (engine, places_cards) = (self.engine, !self.settlement.placements.is_empty());
        if let Err(error) = self.try_send().await {
            error!(%error, "cards could not be queued again; they will be once Redis is back");
            if places_cards {
                engine.upkeep.owe_sweep();
            }
        }
    }

    pub async fn try_send(self) -> simpoll_coord::Result<()> {
        self.engine.monitor.add(&self.activity);
        if let Some(error) = self.engine.coordinator.settle(&self.settlement).await? {
            warn!(%error, "the card cache could not be written; it refills as cards are read");
        }
        Ok(())
    }

    fn schedule_job(
        &mut self,
        job: Job,
        card: CardId,
        profile: &Profile,
        checks: &Checks,
        even_if_claimed: bool,
    ) {
        let queued = self.queue_interval(job, profile, checks);
        let placement =
            match queued.and_then(|_| self.configs.window(job, profile, checks, self.now)) {
                Some(window) => {
                    Placement::Within { due: window.due, latest: window.latest, even_if_claimed }
                }
                None => Placement::Remove,
            };
        self.place(job, card, profile, placement);
    }
}

/// Keys are few, so a list beats a map.
fn entry<'a, K: Clone + PartialEq, V: Default>(list: &'a mut Vec<(K, V)>, key: &K) -> &'a mut V {
    let index = list.iter().position(|(own, _)| own == key).unwrap_or_else(|| {
        list.push((key.clone(), V::default()));
        list.len() - 1
    });
    &mut list[index].1
}
