//! Keeping the queues supplied with the cards that triggers wait for.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use simpoll_coord::{Due, Placement};
use simpoll_core::{AccountName, Card, CardId, Trigger, TriggerState};
use simpoll_store::{Db, WaitingCard};

use super::Served;
use crate::{Engine, Result, settling::Settling};

/// A filter's cards are taken on as these are checked, so a trigger is small at any moment.
const MOST_WAITING: i64 = 10_000;
const EXPANDED_AT_ONCE: u32 = 10;
const STEP: u32 = 2000;
const REST: Duration = Duration::from_secs(1);
const REST_WHILE_EXPANDING: Duration = Duration::from_millis(100);

/// Finds the next cards of the filters that are running low.
pub(super) async fn expand(engine: Arc<Engine>) -> Result<Duration> {
    if !engine.upkeep.leads() {
        return Ok(REST);
    }
    let triggers = engine.store.read().await?.triggers_to_expand(EXPANDED_AT_ONCE).await?;
    let mut rest = if triggers.is_empty() { REST } else { REST_WHILE_EXPANDING };
    for seen in triggers.iter().filter(|trigger| trigger.waiting() < MOST_WAITING) {
        let filter = seen.filter.clone().unwrap_or_default();
        // Small steps would fall behind the checks, and leave the slots to routine work.
        let room = (MOST_WAITING - seen.waiting()) as u32;
        let found = engine.find_cards(&filter, seen.after_card, room.clamp(STEP / 4, STEP)).await?;
        let mut db = engine.store.begin().await?;
        let unmoved = |it: &Trigger| {
            (it.state, it.total_is_final, it.after_card)
                == (TriggerState::Running, false, seen.after_card)
        };
        if let Some(mut trigger) = db.lock_triggers(&[seen.id]).await?.pop().filter(unmoved) {
            trigger.take_on(found.cards.len(), found.next, engine.now());
            let configs = engine.configs();
            let mut settling = Settling::new(&engine, &configs);
            enrol(&mut db, &mut settling, &trigger, &found.cards).await?;
            db.save_triggers(&[trigger]).await?;
            db.commit().await?;
            settling.send().await;
        }
        rest = Duration::ZERO;
    }
    Ok(rest)
}

/// Makes every waiting card urgent again, in case a restart, a dead worker or a flush of Redis has
/// lost that. Fails the cards that no worker will ever check.
pub(super) async fn remind(engine: Arc<Engine>) -> Result<Duration> {
    let started = Instant::now();
    let mut next = engine.upkeep.leads().then(Default::default);
    while let Some(after) = next {
        let waiting = engine.store.read().await?.waiting_cards(after, STEP).await?;
        if !waiting.is_empty() {
            remind_of(&engine, &waiting).await?;
        }
        next = waiting.get(STEP as usize - 1).map(|last| (last.card_id, last.trigger_id));
    }
    Ok(REST + (10 * started.elapsed()).min(10 * REST))
}

/// Has the trigger wait for the cards. `settling` is to be sent once that is committed.
pub(super) async fn enrol(
    db: &mut Db,
    settling: &mut Settling<'_>,
    trigger: &Trigger,
    cards: &[Card],
) -> Result<()> {
    let (job, precedence) = (trigger.job(), trigger.precedence);
    let urgent = Placement::NoLaterThan(Due::Urgent(precedence.rank()));
    let mut waiting = Vec::with_capacity(cards.len());
    for card in cards {
        settling.place(job, card.id, &card.profile, urgent);
        let (card_id, iccid) = (card.id, card.iccid.clone());
        waiting.push(WaitingCard { card_id, trigger_id: trigger.id, iccid, job, precedence });
    }
    Ok(db.add_waiting_cards(&waiting).await?)
}

async fn remind_of(engine: &Engine, waiting: &[WaitingCard]) -> Result<()> {
    let ids: Vec<CardId> = waiting.iter().map(|row| row.card_id).collect();
    let cards = engine.store.read().await?.card_briefs(&ids).await?;
    let configs = engine.configs();
    let mut settling = Settling::new(engine, &configs);
    let mut hopeless = Served::default();
    for row in waiting {
        let found = cards.binary_search_by_key(&row.card_id, |card| card.id);
        match found.map(|at| &cards[at].profile) {
            Ok(profile) if engine.lane(row.job, &profile.account).is_some() => {
                let urge = Placement::Urge { rank: row.precedence.rank(), only_if_due: false };
                settling.place(row.job, row.card_id, profile, urge);
            }
            found => {
                let why = |profile: &simpoll_core::Profile| why_no_lane(engine, &profile.account);
                hopeless.add(row.trigger_id, row.card_id, Some(found.map_or(DELETED, why)));
            }
        }
    }
    if !hopeless.is_empty() {
        let mut db = engine.store.begin().await?;
        hopeless.write(&mut db, engine.now()).await?;
        db.commit().await?;
    }
    Ok(settling.try_send().await?)
}

const DELETED: &str = "the card was deleted";

fn why_no_lane(engine: &Engine, account: &AccountName) -> &'static str {
    match engine.carriers.contains_key(account) {
        true => "the card's carrier does not offer this check",
        false => "the card's account is not in the config file",
    }
}
