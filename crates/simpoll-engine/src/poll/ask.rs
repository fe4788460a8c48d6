//! The life of a slot: call after call, until there is no card or no leave for another.

use std::{
    panic::AssertUnwindSafe,
    pin::pin,
    sync::{Arc, atomic::Ordering::Relaxed},
    time::{Duration, Instant},
};

use futures_util::FutureExt;
use simpoll_carrier::{CardRef, Failure};
use simpoll_core::{Facts, Job};
use tokio::{sync::oneshot, time::sleep};
use tracing::info;

use super::{CHECK_LOG, Finished, Outcome, Poller, Task, command, slots::LaneSlots};
use crate::{Engine, carrier::Blame};

/// An outcome for each task of a call, and the time to wait before they are passed on.
type Outcomes = (Vec<Outcome>, Duration);

pub(super) async fn run_slot(poller: Arc<Poller>, slots: Arc<LaneSlots>, mut tasks: Vec<Task>) {
    let time_to_hang_up = || poller.abandon.run_until_cancelled(slots.carrier.lease_runs_out());
    let mut hang_up = pin!(time_to_hang_up());
    while let Some(last) = tasks.last().map(|task| task.card.id) {
        let (asked_at, started) = (poller.engine.now(), Instant::now());
        // Whatever happens in the call, even a panic, comes back as a value.
        let (outcomes, pause) = tokio::select! {
            biased;
            asked = AssertUnwindSafe(ask(&poller.engine, &slots, &tasks)).catch_unwind() => asked.unwrap_or_else(|_| {
                alike(&tasks, Duration::ZERO, || Outcome::Failed("the check panicked".into()))
            }),
            _ = &mut hang_up => {
                hang_up.set(time_to_hang_up());
                alike(&tasks, Duration::ZERO, || Outcome::PutOff(None))
            }
        };
        let took = started.elapsed();
        // With no call to make, the work that the slot stands for is the writing.
        let (mut written, wait) = (!slots.lane.job.calls_carrier()).then(oneshot::channel).unzip();
        for (task, outcome) in tasks.drain(..).zip(outcomes) {
            let (lane, _written) = (slots.clone(), written.take());
            pass_on(&poller, Finished { lane, task, outcome, asked_at, took, _written }, pause);
        }
        if let Some(wait) = wait {
            let _ = wait.await;
        }
        slots.hand_on(&poller, last, &mut tasks);
    }
}

async fn ask(engine: &Engine, slots: &LaneSlots, tasks: &[Task]) -> Outcomes {
    let job = slots.lane.job;
    for Task { card, config_id, .. } in tasks {
        info!(
            target: CHECK_LOG,
            task_type = <&str>::from(job.task_type()),
            card_id = card.id.0,
            iccid = card.iccid.as_str(),
            config_id = config_id.map(|id| id.0),
            "check started"
        );
    }
    if job == Job::Command
        && let Some((outcome, pause)) = Box::pin(command::step(engine, slots, &tasks[0])).await
    {
        return (vec![outcome], pause);
    }
    if !job.calls_carrier() {
        return alike(tasks, Duration::ZERO, || Outcome::Answered(Facts::default()));
    }
    let cards: Vec<CardRef<'_>> = tasks.iter().map(Task::card_ref).collect();
    match slots.carrier.watch(tasks[0].card.id, slots.carrier.read(job, &cards)).await {
        Ok(answers) => {
            let failed =
                |failure: simpoll_carrier::CardFailure| Outcome::Failed(failure.to_string());
            let outcomes =
                answers.into_iter().map(|answer| answer.map_or_else(failed, Outcome::Answered));
            (outcomes.collect(), Duration::ZERO)
        }
        Err((failure, Blame::Card)) => {
            alike(tasks, Duration::ZERO, || Outcome::Failed(failure.to_string()))
        }
        Err((Failure::HeldBack, _)) => alike(tasks, Duration::ZERO, || Outcome::PutOff(None)),
        Err((failure, Blame::Account(pause))) => {
            alike(tasks, pause, || Outcome::PutOff(Some(failure.to_string())))
        }
    }
}

fn alike(tasks: &[Task], pause: Duration, outcome: impl Fn() -> Outcome) -> Outcomes {
    (tasks.iter().map(|_| outcome()).collect(), pause)
}

fn pass_on(poller: &Arc<Poller>, finished: Finished, pause: Duration) {
    if pause.is_zero() {
        poller.unwritten.fetch_add(1, Relaxed);
        // Should the writer be gone, the claim runs out and the card falls due again.
        let _ = poller.finished.send(finished);
    } else {
        let later = poller.clone();
        poller.running.spawn(async move {
            later.abandon.run_until_cancelled(sleep(pause)).await;
            pass_on(&later, finished, Duration::ZERO);
        });
    }
}

impl Task {
    pub(super) fn card_ref(&self) -> CardRef<'_> {
        CardRef {
            iccid: &self.card.iccid,
            msisdn: self.card.msisdn.as_deref(),
            carrier_status: self.card.carrier_status.as_deref(),
        }
    }
}
