//! One step of a command, taken in a slot. A call is recorded before it is made.

use std::time::Duration;

use futures_util::future::BoxFuture;
use simpoll_carrier::{Call, CardFailure, CardRef, Connector, Failure};
use simpoll_coord::Due;
use simpoll_core::{CardId, Dispatch, Job, SendOutcome, Step, Urgency};
use simpoll_store::{Result, retrying};

use super::{Outcome, Task, slots::LaneSlots};
use crate::{
    Engine,
    books::Books,
    carrier::{Blame, Request},
    settling::Settling,
};

const PAUSE_AFTER_SQL_FAILURE: Duration = Duration::from_secs(1);

/// Answers with the outcome and the time to wait before passing it on, or with `None` if the
/// card's status is to be read.
pub(super) async fn step(
    engine: &Engine,
    slots: &LaneSlots,
    task: &Task,
) -> Option<(Outcome, Duration)> {
    match retrying(|| begin(engine, slots, task.card.id)).await {
        Ok((Some(Step::ReadBack), _)) => None,
        Ok((Some(Step::Send(dispatch)), _)) => Some(send(slots, task, dispatch).await),
        Ok((None, due)) => Some((Outcome::NotDue(due), Duration::ZERO)),
        Err(error) => {
            let error = format!("the command could not be recorded: {error}");
            Some((Outcome::PutOff(Some(error)), PAUSE_AFTER_SQL_FAILURE))
        }
    }
}

/// The card is judged once more, so that nothing is sent for a reason that has gone.
async fn begin(
    engine: &Engine,
    slots: &LaneSlots,
    card: CardId,
) -> Result<(Option<Step>, Option<Due>)> {
    let mut db = engine.store.begin().await?;
    let mut cards = db.lock_cards(&[card]).await?;
    cards.retain(|card| card.profile.account == slots.lane.account);
    if cards.is_empty() {
        return Ok((None, None));
    }
    let mut books = Books::open(engine, &mut db, cards, &[]).await?;
    books.judge(0, Urgency::Bulk);
    let step = books.begin_step(0);
    let closed = books.close(&mut db).await?;
    db.commit().await?;

    let configs = engine.configs();
    let mut settling = Settling::new(engine, &configs);
    // The claim stands until the step has ended, so that no other worker takes the next one.
    closed.place_follow_ups(&mut settling, Some(Job::Command));
    settling.send().await;
    Ok((step, closed.command_due[0]))
}

async fn send(slots: &LaneSlots, task: &Task, dispatch: Dispatch) -> (Outcome, Duration) {
    let request = Send { dispatch: &dispatch, card: task.card_ref() };
    let (outcome, pause) =
        match slots.carrier.watch(task.card.id, slots.carrier.call(&request)).await {
            Ok(()) => (SendOutcome::Accepted, Duration::ZERO),
            Err((failure, Blame::Card)) => (outcome_of(&failure, true), Duration::ZERO),
            Err((failure, Blame::Account(pause))) => (outcome_of(&failure, false), pause),
        };
    (Outcome::Sent(dispatch, outcome), pause)
}

/// Unless a failure proves that the carrier will not act, the change may yet land.
fn outcome_of(failure: &Failure, concerns_card: bool) -> SendOutcome {
    use CardFailure::{NotFound, TooSoon, Unsupported};
    match failure {
        Failure::HeldBack => SendOutcome::NotSent,
        Failure::SlowDown { .. } | Failure::Credentials(_) | Failure::TokenExpired => {
            match concerns_card {
                true => SendOutcome::Declined(failure.to_string()),
                false => SendOutcome::NotSent,
            }
        }
        Failure::Card(NotFound | TooSoon | Unsupported) => {
            SendOutcome::Declined(failure.to_string())
        }
        _ => SendOutcome::Failed(failure.to_string()),
    }
}

struct Send<'a> {
    dispatch: &'a Dispatch,
    card: CardRef<'a>,
}

impl Request for Send<'_> {
    type Answer = ();

    fn send<'a>(
        &'a self,
        connector: &'a dyn Connector,
        call: &'a Call<'a>,
    ) -> BoxFuture<'a, std::result::Result<(), Failure>> {
        connector.change(call, self.dispatch.change, self.card, &self.dispatch.idempotency_key)
    }
}
