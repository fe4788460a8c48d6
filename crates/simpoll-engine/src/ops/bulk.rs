//! Counting, changing and removing many cards at once.
//!
//! Each step is a transaction of its own, so polling goes on between them. A call that was cut off
//! can be sent again.

use std::{
    collections::HashSet,
    time::{Duration, Instant},
};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use simpoll_core::{Caller, Card, CardFilter, CardId, Iccid, Role, Tags};
pub use simpoll_store::CardCount;
use utoipa::ToSchema;

use super::{BULK_STEP, CardChange};
use crate::{CardEdit, Engine, Error, Result};

const MOST_LISTED: usize = 50_000;
const COUNTING_TIME: Duration = Duration::from_secs(2);
/// An audit record names no more cards than this.
const MOST_AUDITED: usize = 100;

/// Give either `iccids` or `filter`.
#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct BulkEdit {
    #[schema(min_items = 1, max_items = 50000)]
    pub iccids: Option<Vec<Iccid>>,
    pub filter: Option<CardFilter>,
    /// Anything but `msisdn` and `imsi`.
    pub edit: Option<CardEdit>,
    pub add_tags: Option<Tags>,
    pub remove_tags: Option<Tags>,
}

/// Give either `iccids` or `filter`.
#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct BulkDelete {
    #[schema(min_items = 1, max_items = 50000)]
    pub iccids: Option<Vec<Iccid>>,
    /// Only an administrator may delete by filter.
    pub filter: Option<CardFilter>,
}

#[derive(Debug, Default, Serialize, ToSchema)]
pub struct BulkOutcome {
    pub matched: u64,
    pub changed: u64,
    /// The listed ICCIDs that are no card.
    pub not_found: Vec<Iccid>,
}

/// The cards that a request is about.
pub(crate) enum Chosen {
    /// Without repeats.
    Listed(Vec<Iccid>),
    Filtered(CardFilter),
}

impl Engine {
    pub async fn count_cards(&self, filter: &CardFilter) -> Result<CardCount> {
        let mut db = self.store.read().await?;
        let configs = self.fresh_configs(&mut db).await?;
        Ok(db.count_admitted(filter, &configs, Instant::now() + COUNTING_TIME).await?)
    }

    pub async fn edit_cards(&self, caller: &Caller, request: BulkEdit) -> Result<BulkOutcome> {
        let BulkEdit { iccids, filter, edit, add_tags, remove_tags } = request;
        let (chosen, edit) = (Chosen::new(iccids, filter)?, edit.unwrap_or_default());
        self.check_edit(&edit)?;
        if edit.msisdn.is_some() || edit.imsi.is_some() {
            return Err(Error::Invalid("msisdn and imsi can be set only card by card".into()));
        }
        let (added, removed) = (add_tags.unwrap_or_default(), remove_tags.unwrap_or_default());
        let detail = json!({ "after": edit, "add_tags": added, "remove_tags": removed });
        let retags = added.iter().chain(removed.iter()).next().is_some();
        let change = |card: &Card| {
            let mut edit = edit.clone();
            if retags {
                let kept = edit.tags.as_ref().unwrap_or(&card.profile.tags).iter();
                let tags = kept.filter(|tag| !removed.contains(tag)).chain(added.iter());
                let tags = Tags::try_from(tags.map(String::from).collect::<Vec<_>>());
                let refuse = |error| Error::Invalid(format!("stopped at {}: {error}", card.iccid));
                edit.tags = Some(tags.map_err(refuse)?);
            }
            Ok(CardChange { edit, stopped_for: None })
        };

        let mut walk = self.begin_walk(caller, "card.bulk_update", &chosen, detail).await?;
        while let Some((mut db, cards)) = walk.next_step().await? {
            let changes = cards.iter().map(change).collect::<Result<Vec<_>>>()?;
            let closed = self.change_cards(&mut db, caller, cards, &changes).await?;
            self.commit_closed(db, &closed).await?;
            let pairs = closed.before.iter().zip(&closed.after);
            walk.outcome.changed += pairs.filter(|(before, after)| before != after).count() as u64;
        }
        Ok(walk.outcome)
    }

    pub async fn delete_cards(&self, caller: &Caller, request: BulkDelete) -> Result<BulkOutcome> {
        let chosen = Chosen::new(request.iccids, request.filter)?;
        if matches!(chosen, Chosen::Filtered(_)) && caller.role < Role::Admin {
            return Err(Error::Forbidden("only an administrator may delete by filter".into()));
        }
        let mut walk = self.begin_walk(caller, "card.bulk_delete", &chosen, json!({})).await?;
        while let Some((db, cards)) = walk.next_step().await? {
            self.commit_deletion(db, &cards).await?;
            walk.outcome.changed += cards.len() as u64;
        }
        Ok(walk.outcome)
    }

    async fn begin_walk<'a>(
        &'a self,
        caller: &Caller,
        action: &str,
        chosen: &'a Chosen,
        mut detail: Value,
    ) -> Result<Walk<'a>> {
        detail["cards"] = chosen.summary();
        self.audit_alone(caller, action, "cards", detail).await?;
        Ok(Walk { engine: self, chosen, next: Some(0), outcome: BulkOutcome::default() })
    }
}

impl Chosen {
    pub fn new(iccids: Option<Vec<Iccid>>, filter: Option<CardFilter>) -> Result<Self> {
        match (iccids, filter) {
            (Some(mut iccids), None) if (1..=MOST_LISTED).contains(&iccids.len()) => {
                let mut seen = HashSet::new();
                iccids.retain(|iccid| seen.insert(iccid.clone()));
                Ok(Self::Listed(iccids))
            }
            (None, Some(filter)) => Ok(Self::Filtered(filter)),
            _ => Err(Error::Invalid(format!("give either 1 to {MOST_LISTED} iccids or a filter"))),
        }
    }

    /// For the audit record.
    pub fn summary(&self) -> Value {
        match self {
            Self::Listed(all) => {
                json!({ "count": all.len(), "iccids": all[..all.len().min(MOST_AUDITED)] })
            }
            Self::Filtered(filter) => json!({ "filter": filter }),
        }
    }
}

struct Walk<'a> {
    engine: &'a Engine,
    chosen: &'a Chosen,
    /// An index into the list, or the id of the last card that the filter has seen.
    next: Option<i64>,
    outcome: BulkOutcome,
}

impl Walk<'_> {
    /// Begins a transaction, and locks the next cards in it.
    async fn next_step(&mut self) -> Result<Option<(simpoll_store::Db, Vec<Card>)>> {
        let (engine, Some(from)) = (self.engine, self.next) else { return Ok(None) };
        let (db, cards) = match self.chosen {
            Chosen::Listed(all) => {
                let end = all.len().min(from as usize + BULK_STEP as usize);
                self.next = (end < all.len()).then_some(end as i64);
                let iccids = &all[from as usize..end];
                let mut db = engine.store.begin().await?;
                let cards = db.lock_cards_named(iccids).await?;
                let known: HashSet<&Iccid> = cards.iter().map(|card| &card.iccid).collect();
                let unknown = iccids.iter().filter(|iccid| !known.contains(iccid));
                self.outcome.not_found.extend(unknown.cloned());
                (db, cards)
            }
            Chosen::Filtered(filter) => {
                let found = engine.find_step(filter, CardId(from)).await?;
                self.next = found.next.map(|id| id.0);
                let ids: Vec<CardId> = found.cards.iter().map(|card| card.id).collect();
                let mut db = engine.store.begin().await?;
                let mut cards = db.lock_cards(&ids).await?;
                // A card may have changed before it was locked.
                let configs = engine.configs();
                cards.retain(|card| filter.admits(card, &configs));
                (db, cards)
            }
        };
        self.outcome.matched += cards.len() as u64;
        Ok(Some((db, cards)))
    }
}
