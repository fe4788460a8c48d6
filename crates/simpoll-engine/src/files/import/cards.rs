//! Lists of cards.

use std::{
    collections::{HashMap, HashSet},
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
};

use simpoll_core::{Caller, Card, Iccid, NetworkStatus, PoolId};
use simpoll_sheet::{CardRow, Column, Row};
use simpoll_store::{ImportKind, Repeats, retrying};

use super::{Loader, Outcome, Step, Turn};
use crate::{CardChange, CardEdit, Engine, Result, settling::Settling};

const SAMPLE_EVERY: usize = 64;

pub(super) struct Cards;

/// What one row asks for. No two in a file have the same ICCID.
pub(super) struct Wish {
    iccid: Iccid,
    change: CardChange,
}

/// The wishes of one chunk that may change something.
#[derive(Default)]
struct Work<'a> {
    new: Vec<&'a Wish>,
    existing: Vec<&'a Wish>,
}

impl Loader for Cards {
    const KIND: ImportKind = ImportKind::Cards;
    const AUDIT_ACTION: &str = "card.import";
    const COLUMNS: &[Column] = &CardRow::COLUMNS;
    const CHUNK_ROWS: usize = 4000;

    type Item = Wish;

    /// If a later row could overrule an earlier one, each import would change the card twice.
    fn parse(engine: &Engine, row: &Row, repeats: &mut Repeats) -> Result<Step<Wish>> {
        let card = match CardRow::parse(row) {
            Ok(card) => card,
            Err(message) => return Ok(Step::Reject(message)),
        };
        let fingerprint = BuildHasherDefault::<DefaultHasher>::new().hash_one(&card) as i64;
        let wish = Wish::from(card);
        if let Err(refusal) = engine.check_edit(&wish.change.edit) {
            return Ok(Step::Reject(refusal.to_string()));
        }
        let first =
            repeats.note(wish.iccid.as_str().as_bytes(), row.number() as i64, fingerprint)?;
        Ok(match first {
            None => Step::Load(wish),
            Some(first) if first.fingerprint == fingerprint => Step::Skip,
            Some(first) => Step::Reject(format!(
                "this card came before, on row {}, with other values",
                first.row
            )),
        })
    }

    async fn load(
        engine: &Engine,
        caller: &Caller,
        wishes: &[Wish],
        dry_run: bool,
        turn: &Turn,
    ) -> Result<Vec<Outcome>> {
        // Most rows are new or change nothing, and that shows without a lock.
        let iccids: Vec<Iccid> = wishes.iter().map(|wish| wish.iccid.clone()).collect();
        let pool_names: HashSet<&str> = wishes.iter().filter_map(Wish::pool).collect();
        let mut db = engine.store.read().await?;
        // If a sample is all new, so is nearly always the rest, and the write copes with any other.
        let sample: Vec<Iccid> = iccids.iter().step_by(SAMPLE_EVERY).cloned().collect();
        let seems_new = !dry_run
            && wishes.iter().all(|wish| wish.has_known_account(engine).is_ok())
            && db.existing_cards(&sample).await?.is_empty();
        let cards = if seems_new { Vec::new() } else { db.existing_cards(&iccids).await? };
        let pools = db.pools_named(&Vec::from_iter(pool_names)).await?;
        drop(db);
        let pools = pools.into_iter().map(|pool| (pool.name, pool.id)).collect();
        let mut cards: HashMap<_, _> =
            cards.into_iter().map(|card| (card.iccid.clone(), card)).collect();

        let (mut work, mut outcomes) = (Work::default(), HashMap::new());
        for wish in wishes {
            match cards.remove(&wish.iccid) {
                Some(card) => work.existing.extend(wish.may_change(&card, &pools).then_some(wish)),
                None => match wish.has_known_account(engine) {
                    Ok(()) => work.new.push(wish),
                    Err(refusal) => {
                        outcomes.insert(wish.iccid.clone(), Outcome::Rejected(refusal.to_string()));
                    }
                },
            }
        }
        if !(work.new.is_empty() && work.existing.is_empty()) {
            outcomes.extend(retrying(|| work.write(engine, caller, dry_run, turn)).await?);
        }
        if !dry_run {
            engine.deliver_parked(caller, &iccids).await?;
        }
        Ok(iccids
            .iter()
            .map(|iccid| outcomes.remove(iccid).unwrap_or(Outcome::Unchanged))
            .collect())
    }
}

impl Work<'_> {
    /// Answers with the cards that were created or updated.
    async fn write(
        &self,
        engine: &Engine,
        caller: &Caller,
        dry_run: bool,
        turn: &Turn,
    ) -> simpoll_store::Result<HashMap<Iccid, Outcome>> {
        let now = engine.now();
        let new = self.new.iter().map(|wish| {
            let mut card = Card::new(wish.iccid.clone(), now);
            wish.change.edit.apply(&mut card);
            card
        });
        let new: Vec<Card> = new.collect();
        turn.wait().await;
        let mut db = engine.store.begin().await?;
        let created = if dry_run { new } else { db.insert_cards(new).await? };
        // The cards have their ids, and what is left locks nothing that another chunk might want.
        if self.existing.is_empty() && !self.new.iter().any(|wish| wish.needs_books()) {
            turn.pass_on();
        }
        let mut outcomes: HashMap<_, _> =
            created.iter().map(|card| (card.iccid.clone(), Outcome::Created)).collect();

        // Somebody else may have added one of the new cards in the meantime.
        let unfinished = self
            .new
            .iter()
            .filter(|wish| wish.needs_books() || !outcomes.contains_key(&wish.iccid));
        let changing: HashMap<&Iccid, &Wish> =
            unfinished.chain(&self.existing).map(|&wish| (&wish.iccid, wish)).collect();
        let iccids: Vec<Iccid> = changing.keys().copied().cloned().collect();
        let cards = db.lock_cards_named(&iccids).await?;
        let changes: Vec<_> =
            cards.iter().map(|card| changing[&card.iccid].change_of(card)).collect();
        let closed = engine.change_cards(&mut db, caller, cards, &changes).await?;
        for (card, _) in
            closed.before.iter().zip(&closed.after).filter(|(before, after)| before != after)
        {
            outcomes.entry(card.iccid.clone()).or_insert(Outcome::Updated);
        }
        if dry_run {
            return Ok(outcomes);
        }
        let configs = engine.fresh_configs(&mut db).await?;
        db.commit().await?;

        let mut settling = Settling::new(engine, &configs);
        created.iter().for_each(|card| settling.schedule(card.id, &card.profile, &card.checks));
        closed.place(&mut settling);
        settling.send().await;
        Ok(outcomes)
    }
}

impl Wish {
    /// A new card needs one.
    fn has_known_account(&self, engine: &Engine) -> Result<()> {
        engine.check_account(&self.change.edit.account.clone().unwrap_or_default())
    }

    fn pool(&self) -> Option<&str> {
        self.change.edit.pool.as_ref()?.as_deref()
    }

    /// Whether a new card takes more than its row.
    fn needs_books(&self) -> bool {
        self.pool().is_some() || self.change.stopped_for.is_some()
    }

    fn may_change(&self, card: &Card, pools: &HashMap<String, PoolId>) -> bool {
        let mut edited = card.clone();
        self.change_of(card).edit.apply(&mut edited);
        let stays_in = |name| card.pool_id.is_some_and(|id| pools.get(name) == Some(&id));
        edited != *card || !self.pool().is_none_or(stays_in) || self.change.stopped_for.is_some()
    }

    /// A file never overrules what the carrier has said.
    fn change_of(&self, card: &Card) -> CardChange {
        let mut change = self.change.clone();
        change.edit.real_name_status.take_if(|_| card.checks.last_realname_check_at.is_some());
        change
    }
}

impl From<CardRow> for Wish {
    fn from(row: CardRow) -> Self {
        let edit = CardEdit {
            msisdn: row.msisdn.map(Some),
            imsi: row.imsi.map(Some),
            note: row.note.map(Some),
            tags: row.tags,
            account: row.account,
            card_category: row.card_category,
            real_name_status: row.real_name_status,
            pool: row.pool.map(Some),
        };
        let is_stopped = row.network_status == Some(NetworkStatus::Stopped);
        let stopped_for = is_stopped.then(|| row.stop_reasons.unwrap_or_default());
        Self { iccid: row.iccid, change: CardChange { edit, stopped_for } }
    }
}
