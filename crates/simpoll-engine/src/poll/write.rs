//! Gathering finished tasks, and writing each batch with as few statements as it allows.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use simpoll_core::{CardId, Checks, Facts, Job, Profile, RealName};
use simpoll_store::{Error, retrying};
use strum::VariantArray;
use tokio::{sync::mpsc::UnboundedReceiver, task::JoinSet, time::sleep};
use tracing::error;

use super::{Finished, Outcome, conclude, decide};
use crate::{Engine, settling::Settling};

const LARGEST_BATCH: usize = 2000;
const BATCHES_AT_ONCE: usize = 3;
/// How long answers gather. Under load it pays to wait for more, as each commit waits for a disk.
const GATHER: Duration = Duration::from_millis(4);
const GATHER_UNDER_LOAD: Duration = Duration::from_millis(20);
const UNDER_LOAD_FROM: usize = 50;

pub(super) async fn run(
    engine: Arc<Engine>,
    mut finished: UnboundedReceiver<Finished>,
    unwritten: Arc<AtomicUsize>,
) {
    let mut writes = JoinSet::new();
    let mut gather = GATHER;
    while let Some(first) = finished.recv().await {
        if finished.len() < LARGEST_BATCH {
            sleep(gather).await;
        }
        while writes.try_join_next().is_some() {}
        if writes.len() >= BATCHES_AT_ONCE {
            writes.join_next().await;
        }
        let others = std::iter::from_fn(|| finished.try_recv().ok());
        let batch: Vec<Finished> = [first].into_iter().chain(others).take(LARGEST_BATCH).collect();
        gather = if batch.len() >= UNDER_LOAD_FROM { GATHER_UNDER_LOAD } else { GATHER };
        let (engine, unwritten) = (engine.clone(), unwritten.clone());
        writes.spawn(async move {
            let size = batch.len();
            if let Err(error) = tokio::spawn(write(engine, batch)).await {
                error!(%error, "a batch was not written; its cards fall due again");
            }
            unwritten.fetch_sub(size, Relaxed);
        });
    }
    while writes.join_next().await.is_some() {}
}

async fn write(engine: Arc<Engine>, batch: Vec<Finished>) {
    let (put_off, batch): (Vec<&Finished>, Vec<&Finished>) = batch
        .iter()
        .partition(|finished| matches!(finished.outcome, Outcome::PutOff(_) | Outcome::NotDue(_)));
    // If this fails, so will the full way for the tasks at fault, and it reports them.
    let confirmed = retrying(|| confirm(&engine, &batch)).await.unwrap_or_default();
    let mut quick = Vec::with_capacity(confirmed.len());
    let mut rest = Vec::new();
    for finished in batch {
        match confirmed.binary_search_by_key(&finished.task.card.id, |row| row.0) {
            Ok(at) if confirms(finished) == Some(confirmed[at].1.real_name_status) => {
                quick.push((finished, &confirmed[at]));
            }
            _ => rest.push(finished),
        }
    }
    let written = decide_in_parts(&engine, &rest).await;

    let configs = engine.configs();
    let mut settling = Settling::new(&engine, &configs);
    put_off.iter().for_each(|finished| conclude::put_off(&mut settling, finished));
    for (finished, (_, profile, checks)) in quick {
        conclude::confirmed(&mut settling, finished, profile, checks);
    }
    for (part, outcome) in written {
        match outcome {
            Ok(decided) => conclude::decided(&mut settling, part, &decided),
            Err(error) => {
                part.iter().for_each(|one| conclude::unwritten(&mut settling, one, &error))
            }
        }
    }
    settling.send().await;
}

/// The status, if the answer is the commonest of all: the real-name status has not changed.
fn confirms(finished: &Finished) -> Option<RealName> {
    let status = finished.task.card.profile.real_name_status;
    let same = Facts { real_name: Some(status), ..Facts::default() };
    let routine = finished.lane.lane.job == Job::RealName
        && matches!(finished.task.claim.was_due, simpoll_coord::Due::At(_));
    matches!(&finished.outcome, Outcome::Answered(facts) if routine && *facts == same)
        .then_some(status)
}

/// Writes such answers without locking and reading their rows first. Sorted by id.
async fn confirm(
    engine: &Engine,
    batch: &[&Finished],
) -> Result<Vec<(CardId, Profile, Checks)>, Error> {
    let mut confirmed = Vec::new();
    for &status in RealName::VARIANTS {
        let alike = batch.iter().filter(|finished| confirms(finished) == Some(status));
        let mut ids: Vec<CardId> = alike.map(|finished| finished.task.card.id).collect();
        if !ids.is_empty() {
            ids.sort_unstable();
            let mut db = engine.store.begin().await?;
            confirmed.append(&mut db.confirm_real_name(&ids, status, engine.now()).await?);
            engine.fresh_configs(&mut db).await?;
            db.commit().await?;
        }
    }
    confirmed.sort_unstable_by_key(|row| row.0);
    Ok(confirmed)
}

/// Halves a batch that cannot be written, so that one bad row holds up no other.
async fn decide_in_parts<'a>(
    engine: &Engine,
    batch: &'a [&'a Finished],
) -> Vec<(&'a [&'a Finished], Result<decide::Decided, Error>)> {
    let mut written = Vec::new();
    let mut parts = vec![batch];
    while let Some(part) = parts.pop().filter(|part| !part.is_empty()) {
        match retrying(|| decide::run(engine, part)).await {
            Err(error @ Error::Unavailable(_)) => {
                engine.upkeep.report_database_down();
                written.push((part, Err(error)));
            }
            Err(_) if part.len() > 1 => parts.extend(<[_; 2]>::from(part.split_at(part.len() / 2))),
            outcome => written.push((part, outcome)),
        }
    }
    written
}
