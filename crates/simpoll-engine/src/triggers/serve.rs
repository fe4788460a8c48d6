//! Entering the outcomes of checks into the triggers that waited for them.

use std::collections::{BTreeMap, HashMap};

use simpoll_core::{CardId, Iccid, Time, TriggerId};
use simpoll_store::{Db, Result, TriggerFailure};

/// For each trigger, its cards that were checked, each with its error if it failed.
#[derive(Default)]
pub(crate) struct Served<'a>(BTreeMap<TriggerId, HashMap<CardId, Option<&'a str>>>);

impl<'a> Served<'a> {
    pub fn add(&mut self, trigger: TriggerId, card: CardId, error: Option<&'a str>) {
        self.0.entry(trigger).or_default().insert(card, error);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// A card counts once, however many workers have checked it.
    pub async fn write(&self, db: &mut Db, now: Time) -> Result<()> {
        if self.is_empty() {
            return Ok(());
        }
        let mut triggers = db.lock_triggers(&self.0.keys().copied().collect::<Vec<_>>()).await?;
        let mut failures = Vec::new();
        for trigger in &mut triggers {
            let errors = &self.0[&trigger.id];
            let cards: Vec<CardId> = errors.keys().copied().collect();
            let taken = db.take_waiting_cards(trigger.id, &cards).await?;
            let (checked, earlier) = (taken.len(), failures.len());
            for (card, iccid) in taken {
                failures.extend(errors[&card].map(|error| failure(trigger.id, iccid, error, now)));
            }
            let failed = failures.len() - earlier;
            trigger.count(checked - failed, failed, now);
        }
        db.add_trigger_failures(&failures).await?;
        db.save_triggers(&triggers).await
    }
}

pub(super) fn failure(
    trigger_id: TriggerId,
    iccid: Iccid,
    error: &str,
    at: Time,
) -> TriggerFailure {
    TriggerFailure { id: 0, trigger_id, iccid, error: error.into(), at }
}
