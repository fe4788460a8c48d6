//! The transaction in which answers meet their cards, as those are now.

use simpoll_coord::Due;
use simpoll_core::{CardId, Facts, Job, Precedence, RealNameOutcome, Time, Urgency};
use simpoll_store::{Db, Result};

use super::{Finished, Outcome};
use crate::{
    Engine,
    books::{Books, Closed},
    triggers::Served,
};

/// What a transaction committed.
pub(super) struct Decided {
    /// Holds the cards that still exist.
    pub closed: Closed,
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
    let cards = db.lock_cards(&ids).await?;
    let mut books = Books::open(engine, &mut db, cards, &[]).await?;
    let mut verdicts = Vec::with_capacity(batch.len());
    for finished in batch {
        verdicts.push(match books.find(finished.task.card.id) {
            Some(at) if books.cards[at].profile.account == finished.lane.lane.account => {
                if apply(&mut books, at, finished) {
                    Verdict::Applied(at)
                } else {
                    Verdict::AskAgain
                }
            }
            _ => Verdict::Gone,
        });
    }
    serve_triggers(&mut books, &mut db, batch, &verdicts).await?;
    let closed = books.close(&mut db).await?;
    engine.fresh_configs(&mut db).await?;
    db.commit().await?;
    Ok(Decided { closed, verdicts })
}

async fn serve_triggers(
    books: &mut Books<'_>,
    db: &mut Db,
    batch: &[&Finished],
    verdicts: &[Verdict],
) -> Result<()> {
    let mut served = Served::default();
    for (Finished { task, outcome, .. }, verdict) in batch.iter().zip(verdicts) {
        let Verdict::Applied(at) = *verdict else { continue };
        let error = if let Outcome::Failed(error) = outcome { Some(error.as_str()) } else { None };
        task.triggers.iter().for_each(|&trigger| served.add(trigger, task.card.id, error));
        // Checking a whole warehouse once says nothing about any card in it.
        if !task.triggers.is_empty() && task.claim.was_due != Due::Urgent(Precedence::Bulk.rank()) {
            books.show_life(at);
        }
    }
    served.write(db, books.now).await
}

/// Answers false if the carrier has to be asked again.
fn apply(books: &mut Books<'_>, at: usize, finished: &Finished) -> bool {
    let (job, asked_at) = (finished.lane.lane.job, finished.asked_at);
    let mut settled = true;
    // A command's own error is shown as the card's, whatever became of a read-back.
    match &finished.outcome {
        Outcome::Answered(facts) => settled = learn(books, at, job, facts, asked_at),
        Outcome::Failed(_) if matches!(job, Job::Command | Job::Statement) => {}
        Outcome::Failed(error) => books.cards[at].note_failure(job, error),
        Outcome::Sent(dispatch, outcome) => books.switch(at).end_send(dispatch, outcome.clone()),
        Outcome::PutOff(_) | Outcome::NotDue(_) => return false,
    }
    if job == Job::Command && !matches!(finished.outcome, Outcome::Sent(..)) {
        books.switch(at).end_read_back(asked_at);
    }
    if matches!(job, Job::Command | Job::Package) {
        books.judge(at, Urgency::Bulk);
    }
    settled
}

fn learn(books: &mut Books<'_>, at: usize, job: Job, facts: &Facts, asked_at: Time) -> bool {
    let Facts { real_name, usage, status, msisdn } = facts;
    let card = &mut books.cards[at];
    if job != Job::Command {
        card.note_success(job);
    }
    card.msisdn = card.msisdn.take().or_else(|| msisdn.clone());
    if job == Job::Package {
        card.checks.last_package_check_at = Some(books.now);
    }
    let real_name = real_name.map(|answer| books.learn_real_name(at, answer, asked_at));
    match *usage {
        Some(reading) if job == Job::Statement => books.learn_statement(at, reading, asked_at),
        Some(reading) => books.learn_usage(at, reading, asked_at),
        None => {}
    }
    if let Some(status) = status {
        books.learn_status(at, status, asked_at);
    }
    real_name != Some(RealNameOutcome::Overtaken) || job != Job::RealName
}
