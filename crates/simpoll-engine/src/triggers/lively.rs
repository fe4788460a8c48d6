//! Moving the cards that have just shown life ahead of the backlog, each time that they fall due.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use simpoll_coord::Placement;
use simpoll_core::{AccountName, CardId, Job, Precedence};

use crate::{Engine, Result, settling::Settling};

const MOST_CARDS: u32 = 500;
/// They get at most this share of an account's `max_rate`, so that the backlog keeps moving.
const SHARE_OF_RATE: f64 = 0.25;
const REST: Duration = Duration::from_secs(1);

pub(super) async fn step(engine: Arc<Engine>) -> Result<Duration> {
    if !engine.upkeep.leads() {
        return Ok(REST);
    }
    let mut db = engine.store.read().await?;
    let (ids, times): (Vec<CardId>, Vec<_>) =
        db.lively_cards(MOST_CARDS).await?.into_iter().unzip();
    let Some(&latest) = times.first() else { return Ok(REST) };
    let cards = db.card_briefs(&ids).await?;
    let configs = engine.fresh_configs(&mut db).await?;
    drop(db);

    let mut settling = Settling::new(&engine, &configs);
    let mut rates: BTreeMap<&AccountName, f64> = BTreeMap::new();
    let mut calmed = Vec::new();
    for id in ids {
        let card = cards.binary_search_by_key(&id, |card| card.id).ok().map(|at| &cards[at]);
        let lively = card.filter(|it| configs.is_lively(&it.profile, &it.checks, settling.now));
        let interval =
            lively.and_then(|it| settling.queue_interval(Job::RealName, &it.profile, &it.checks));
        let Some((card, interval)) = lively.zip(interval) else {
            calmed.push(id);
            continue;
        };
        let rate = rates.entry(&card.profile.account).or_default();
        if allowed_rate(&engine, &card.profile.account).is_none_or(|allowed| *rate < allowed) {
            *rate += 1.0 / interval.as_seconds_f64();
            let urge = Placement::Urge { rank: Precedence::Lively.rank(), only_if_due: true };
            settling.place(Job::RealName, id, &card.profile, urge);
        }
    }
    settling.try_send().await?;
    if !calmed.is_empty() {
        let mut db = engine.store.begin().await?;
        db.unmark_lively(&calmed, latest).await?;
        db.commit().await?;
    }
    Ok(REST)
}

/// In cards a second.
fn allowed_rate(engine: &Engine, account: &AccountName) -> Option<f64> {
    let carrier = engine.carriers.get(account)?;
    Some(carrier.account.max_rate? * f64::from(carrier.batch_size(Job::RealName)?) * SHARE_OF_RATE)
}
