//! Queueing the cards that other software inserts into `iot_cards`.

use std::{sync::Arc, time::Duration};

use simpoll_core::{Caller, Role};

use crate::{Engine, Result, settling::Settling};

const STEP: u32 = 2000;
const REST: Duration = Duration::from_secs(2);

pub(super) async fn step(engine: Arc<Engine>) -> Result<Duration> {
    if !engine.upkeep.leads() {
        return Ok(REST);
    }
    let cards = engine.store.read().await?.cards_to_adopt(STEP).await?;
    if cards.is_empty() {
        return Ok(REST);
    }
    let configs = engine.fresh_configs(&mut engine.store.read().await?).await?;
    let mut settling = Settling::new(&engine, &configs);
    cards.iter().for_each(|card| settling.schedule(card.id, &card.profile, &card.checks));
    settling.try_send().await?;

    let iccids: Vec<_> = cards.iter().map(|card| card.iccid.clone()).collect();
    let itself = Caller { name: "simpoll".into(), role: Role::Operator };
    engine.deliver_parked(&itself, &iccids).await?;

    let mut db = engine.store.begin().await?;
    db.mark_adopted(&cards).await?;
    db.commit().await?;
    Ok(Duration::ZERO)
}
