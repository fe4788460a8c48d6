//! The way out for every task, however it ended: it is queued again, counted and logged.

use simpoll_coord::{Due, Placement};
use simpoll_core::{Card, Checks, Job, Profile, SendOutcome};
use tracing::{error, info};

use super::{
    CHECK_LOG, Finished, Outcome,
    decide::{Decided, Verdict},
};
use crate::settling::Settling;

pub(super) fn put_off(settling: &mut Settling<'_>, finished: &Finished) {
    if let Outcome::NotDue(due) = finished.outcome {
        return settling.requeue(&finished.lane.lane, finished.task.claim, due);
    }
    settling.hand_back(&finished.lane.lane, finished.task.claim);
    if let Outcome::PutOff(Some(error)) = &finished.outcome {
        failed(settling, finished, error);
    }
}

pub(super) fn confirmed(
    settling: &mut Settling<'_>,
    finished: &Finished,
    profile: &Profile,
    checks: &Checks,
) {
    requeue(settling, finished, profile, checks);
    settling.cache(finished.task.card.id, profile, checks);
    succeeded(settling, finished, profile, profile);
}

pub(super) fn decided(settling: &mut Settling<'_>, batch: &[&Finished], decided: &Decided) {
    let Decided { closed, verdicts } = decided;
    for (finished, verdict) in batch.iter().zip(verdicts) {
        let (lane, claim) = (&finished.lane.lane, finished.task.claim);
        let at = match *verdict {
            Verdict::Applied(at) => at,
            Verdict::AskAgain => {
                settling.hand_back(lane, claim);
                continue;
            }
            Verdict::Gone => {
                settling.requeue(lane, claim, None);
                continue;
            }
        };
        let (before, after) = (&closed.before[at], &closed.after[at]);
        match lane.job {
            Job::Command => settling.requeue(lane, claim, closed.command_due[at]),
            _ => requeue(settling, finished, &after.profile, &after.checks),
        }
        settling.reschedule(before, after, Some(lane.job));
        settling.look_after_rider(lane.job, before, after);
        match &finished.outcome {
            Outcome::Failed(error)
            | Outcome::Sent(_, SendOutcome::Failed(error) | SendOutcome::Declined(error)) => {
                failed(settling, finished, error);
                continue;
            }
            Outcome::Sent(_, SendOutcome::NotSent) => continue,
            _ if lane.job == Job::CardData => plan_status_read(settling, finished, after),
            _ => {}
        }
        succeeded(settling, finished, &before.profile, &after.profile);
        if before.profile != after.profile || lane.job == Job::RealName {
            settling.cache(after.id, &after.profile, &after.checks);
        }
    }
    closed.place_follow_ups(settling, None);
    for (before, after) in closed.before.iter().zip(&closed.after) {
        let (old, new) = (&before.profile, &after.profile);
        if old.real_name_status != new.real_name_status {
            info!(
                card_id = after.id.0,
                old_status = i64::from(old.real_name_status),
                new_status = i64::from(new.real_name_status),
                old_config = settling.configs.matching_id(old).map(|id| id.0),
                new_config = settling.configs.matching_id(new).map(|id| id.0),
                "real-name status changed"
            );
        }
    }
}

pub(super) fn unwritten(
    settling: &mut Settling<'_>,
    finished: &Finished,
    error: &simpoll_store::Error,
) {
    let card = &finished.task.card;
    requeue(settling, finished, &card.profile, &card.checks);
    failed(settling, finished, &format!("the result could not be written: {error}"));
}

/// The usage check that comes last before a status read queues it. So that queue stays short, and
/// needs no rebuilding.
fn plan_status_read(settling: &mut Settling<'_>, finished: &Finished, card: &Card) {
    let every = finished.lane.carrier.account.status_every;
    let interval = settling.configs.interval(Job::CardData, &card.profile, &card.checks);
    let (Some(every), Some(interval), now) = (every, interval, settling.now) else { return };
    let due = card.last_status_check_at.map_or(now, |last| last + every);
    if due <= now + interval {
        settling.place(Job::Status, card.id, &card.profile, Placement::NoLaterThan(Due::At(due)));
    }
}

fn requeue(settling: &mut Settling<'_>, finished: &Finished, profile: &Profile, checks: &Checks) {
    let lane = &finished.lane.lane;
    let mut interval = settling.queue_interval(lane.job, profile, checks);
    if let Outcome::Failed(_) = finished.outcome {
        // A card that the carrier does not know yet must back off too.
        let after_failure =
            settling.configs.interval_after(settling.now, lane.job, profile, checks);
        interval = interval.and(after_failure);
    }
    let next = interval.filter(|_| profile.account == lane.account);
    settling.requeue(
        lane,
        finished.task.claim,
        next.map(|interval| Due::At(settling.now + interval)),
    );
}

fn succeeded(settling: &mut Settling<'_>, finished: &Finished, before: &Profile, after: &Profile) {
    let (job, card) = (finished.lane.lane.job, &finished.task.card);
    let duration_ms = finished.took.as_millis() as u64;
    settling.count(&finished.lane.lane, finished.took, true);
    let status =
        |profile: &Profile| (job == Job::RealName).then(|| i64::from(profile.real_name_status));
    info!(
        target: CHECK_LOG,
        task_type = <&str>::from(job.task_type()),
        card_id = card.id.0,
        iccid = card.iccid.as_str(),
        old_status = status(before),
        new_status = status(after),
        duration_ms,
        "check succeeded"
    );
}

fn failed(settling: &mut Settling<'_>, finished: &Finished, error: &str) {
    let (task_type, card) = (finished.lane.lane.job.task_type(), &finished.task.card);
    settling.count(&finished.lane.lane, finished.took, false);
    error!(%task_type, card_id = card.id.0, iccid = card.iccid.as_str(), error, "check failed");
}
