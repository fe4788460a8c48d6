//! Turning claims into tasks. A queue may be out of date, so SQL has the last word on each card.

use std::{sync::Arc, time::Instant};

use simpoll_coord::{Claim, Due};
use simpoll_core::{CardBrief, CardId, Configs, Job, Lane, Precedence, TriggerId};
use simpoll_store::Db;
use tracing::error;

use super::{Poller, Task, slots::LaneSlots};
use crate::{Engine, settling::Settling};

pub(super) async fn run(poller: Arc<Poller>, slots: Arc<LaneSlots>, claims: Vec<Claim>) {
    let engine = &poller.engine;
    let tasks = match load(engine, &slots.lane, &claims).await {
        Ok(tasks) => tasks,
        Err(error) => {
            error!(%error, task_type = %slots.lane.job.task_type(), "claimed cards could not be read");
            engine.upkeep.report_database_down();
            let configs = engine.configs();
            let mut settling = Settling::new(engine, &configs);
            claims.iter().for_each(|claim| settling.hand_back(&slots.lane, *claim));
            settling.send().await;
            Vec::new()
        }
    };
    slots.deliver(&poller, claims.len(), tasks);
}

async fn load(engine: &Engine, lane: &Lane, claims: &[Claim]) -> simpoll_store::Result<Vec<Task>> {
    let mut db = engine.store.read().await?;
    let mut configs = engine.configs();
    let ids: Vec<CardId> = claims.iter().map(|claim| claim.card).collect();
    let cards = db.card_briefs(&ids).await?;
    let card_of = |claim: &Claim| {
        cards.binary_search_by_key(&claim.card, |card| card.id).ok().map(|index| &cards[index])
    };
    let waiting = waiting_triggers(&mut db, lane.job, claims).await?;
    let triggers_of = |claim: &Claim| -> Vec<TriggerId> {
        let from = &waiting[waiting.partition_point(|(card, _)| *card < claim.card)..];
        from.iter().take_while(|(card, _)| *card == claim.card).map(|(_, id)| *id).collect()
    };
    let stays = |claim: &Claim, configs: &Configs| {
        card_of(claim).is_some_and(|card| belongs(card, lane, claim, &triggers_of(claim), configs))
    };
    if !claims.iter().all(|claim| stays(claim, &configs)) {
        // The card may have been queued for a config that this worker has not heard of yet.
        configs = engine.fresh_configs(&mut db).await?;
    }
    drop(db);

    let mut strays = Settling::new(engine, &configs);
    let mut tasks = Vec::with_capacity(claims.len());
    let loaded = Instant::now();
    for &claim in claims {
        let triggers = triggers_of(&claim);
        match card_of(&claim) {
            Some(card) if belongs(card, lane, &claim, &triggers, &configs) => {
                let config_id = configs.matching_id(&card.profile);
                tasks.push(Task { claim, card: card.clone(), config_id, triggers, loaded });
            }
            card => {
                strays.requeue(lane, claim, None);
                card.inspect(|card| strays.schedule(card.id, &card.profile, &card.checks));
            }
        }
    }
    if tasks.len() < claims.len() {
        strays.send().await;
    }
    Ok(tasks)
}

/// Routine claims cost no query.
async fn waiting_triggers(
    db: &mut Db,
    job: Job,
    claims: &[Claim],
) -> simpoll_store::Result<Vec<(CardId, TriggerId)>> {
    let urgent = claims.iter().filter(|claim| matches!(claim.was_due, Due::Urgent(_)));
    let cards: Vec<CardId> = urgent.map(|claim| claim.card).collect();
    if cards.is_empty() || job == Job::Command {
        return Ok(Vec::new());
    }
    db.triggers_waiting_for(job, &cards).await
}

fn belongs(
    card: &CardBrief,
    lane: &Lane,
    claim: &Claim,
    triggers: &[TriggerId],
    configs: &Configs,
) -> bool {
    let put_ahead_by_trigger =
        matches!(claim.was_due, Due::Urgent(rank) if Precedence::ranks_trigger(rank));
    card.profile.account == lane.account
        && match lane.job {
            _ if !triggers.is_empty() => true,
            Job::Command => true,
            // The trigger was cancelled.
            _ if put_ahead_by_trigger => false,
            Job::Status | Job::Statement => true,
            job => configs.interval(job, &card.profile, &card.checks).is_some(),
        }
}
