//! The transaction in which answers meet their cards, as those are now.

use serde_json::json;
use simpoll_core::{Card, CardId, Event, EventKind, Facts, Job, RealNameOutcome, Time};
use simpoll_store::Result;

use super::{Finished, Outcome};
use crate::Engine;

/// What a transaction committed.
pub(super) struct Decided {
    /// The cards that still exist, in the order of their ids.
    pub before: Vec<Card>,
    pub after: Vec<Card>,
    /// One for each task.
    pub verdicts: Vec<Verdict>,
}

#[derive(Clone, Copy)]
pub(super) enum Verdict {
    /// Holds the index of the card.
    Applied(usize),
    AskAgain,
    /// The card was deleted, or moved to another account, while the call was out.
    Gone,
}

pub(super) async fn run(engine: &Engine, batch: &[&Finished]) -> Result<Decided> {
    let ids: Vec<CardId> = batch.iter().map(|finished| finished.task.card.id).collect();
    let mut db = engine.store.begin().await?;
    let before = db.lock_cards(&ids).await?;
    let now = engine.now();
    let mut after = before.clone();
    let mut events = Vec::new();
    let mut verdicts = Vec::with_capacity(batch.len());
    for finished in batch {
        let found = after.binary_search_by_key(&finished.task.card.id, |card| card.id).ok();
        verdicts.push(match found {
            Some(at) if after[at].profile.account == finished.lane.lane.account => {
                let settled = apply(&mut after[at], finished, now, &mut events);
                if settled { Verdict::Applied(at) } else { Verdict::AskAgain }
            }
            _ => Verdict::Gone,
        });
    }
    db.save_cards(&before.iter().zip(&after).collect::<Vec<_>>()).await?;
    db.append_events(&events).await?;
    engine.fresh_configs(&mut db).await?;
    db.commit().await?;
    Ok(Decided { before, after, verdicts })
}

/// Answers false if the carrier has to be asked again.
fn apply(card: &mut Card, finished: &Finished, now: Time, events: &mut Vec<Event>) -> bool {
    let job = finished.lane.lane.job;
    let Facts { real_name, usage, status, msisdn } = match &finished.outcome {
        Outcome::Answered(facts) => facts,
        Outcome::Failed(error) => {
            card.note_failure(job, error);
            return true;
        }
        Outcome::PutOff(_) => return false,
    };
    card.note_success(job);
    card.msisdn = card.msisdn.take().or_else(|| msisdn.clone());
    if job == Job::Package {
        card.checks.last_package_check_at = Some(now);
    }
    if usage.is_some() {
        card.checks.last_card_data_check_at = Some(now);
    }
    if let Some(status) = status {
        card.last_status_check_at = Some(now);
        card.profile.network_status = status.network;
        (card.carrier_status, card.data_block) =
            (Some(status.code.clone()), status.data_block.clone());
    }
    let Some(answer) = *real_name else { return true };
    let old_status = card.profile.real_name_status;
    let outcome = card.learn_real_name(answer, finished.asked_at, now);
    if outcome == RealNameOutcome::Changed {
        let detail = json!({ "old_status": old_status, "new_status": answer });
        events.push(Event::about(card, EventKind::RealNameChanged, now, detail));
    }
    outcome != RealNameOutcome::Overtaken || job != Job::RealName
}
