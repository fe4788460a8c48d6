//! Lists of cards.

use std::{
    collections::{HashMap, HashSet},
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
};

use simpoll_core::{Caller, Card, Iccid};
use simpoll_sheet::{CardRow, Column, Row};
use simpoll_store::{ImportKind, Repeats, retrying};

use super::{Loader, Outcome, Step};
use crate::{CardEdit, Engine, Result, settling::Settling};

pub(super) struct Cards;

/// What one row asks for. No two in a file have the same ICCID.
pub(super) struct Wish {
    iccid: Iccid,
    edit: CardEdit,
}

impl Loader for Cards {
    const KIND: ImportKind = ImportKind::Cards;
    const AUDIT_ACTION: &str = "card.import";
    const COLUMNS: &[Column] = &CardRow::COLUMNS;
    const CHUNK_ROWS: usize = 10_000;

    type Item = Wish;

    /// If a later row could overrule an earlier one, each import would change the card twice.
    fn parse(engine: &Engine, row: &Row, repeats: &mut Repeats) -> Result<Step<Wish>> {
        let card = match CardRow::parse(row) {
            Ok(card) => card,
            Err(message) => return Ok(Step::Reject(message)),
        };
        let fingerprint = BuildHasherDefault::<DefaultHasher>::new().hash_one(&card) as i64;
        let wish = Wish::from(card);
        if let Err(refusal) = engine.check_edit(&wish.edit) {
            return Ok(Step::Reject(refusal.to_string()));
        }
        Ok(
            match repeats.note(wish.iccid.as_str().as_bytes(), row.number() as i64, fingerprint)? {
                None => Step::Load(wish),
                Some(first) if first.fingerprint == fingerprint => Step::Skip,
                Some(first) => Step::Reject(format!(
                    "this card came before, on row {}, with other values",
                    first.row
                )),
            },
        )
    }

    async fn load(
        engine: &Engine,
        _: &Caller,
        wishes: &[Wish],
        dry_run: bool,
    ) -> Result<Vec<Outcome>> {
        let iccids: Vec<&Iccid> = wishes.iter().map(|wish| &wish.iccid).collect();
        let existing = engine.store.read().await?.existing_cards(&iccids).await?;
        let existing: HashMap<&Iccid, &Card> =
            existing.iter().map(|card| (&card.iccid, card)).collect();
        let foresee = |wish: &Wish| wish.foresee(engine, existing.get(&wish.iccid).copied());
        let outcomes: Vec<Outcome> = wishes.iter().map(foresee).collect();
        if dry_run {
            return Ok(outcomes);
        }
        Ok(retrying(|| write(engine, wishes, &outcomes)).await?)
    }
}

/// Answers with what happened, which differs from the foreseen `outcomes` after a race.
async fn write(
    engine: &Engine,
    wishes: &[Wish],
    outcomes: &[Outcome],
) -> simpoll_store::Result<Vec<Outcome>> {
    let now = engine.now();
    let wanted = wishes.iter().zip(outcomes);
    let new = wanted.clone().filter(|(_, outcome)| matches!(outcome, Outcome::Created));
    let new: Vec<Card> =
        new.map(|(wish, _)| wish.applied_to(Card::new(wish.iccid.clone(), now))).collect();

    let mut db = engine.store.begin().await?;
    let inserted = db.insert_cards(new).await?;
    let done: HashSet<&Iccid> = inserted.iter().map(|card| &card.iccid).collect();
    // This also takes in new cards that somebody else has added in the meantime.
    let changing: HashMap<&Iccid, &Wish> = wanted
        .clone()
        .filter(|(wish, outcome)| {
            matches!(outcome, Outcome::Created | Outcome::Updated) && !done.contains(&wish.iccid)
        })
        .map(|(wish, _)| (&wish.iccid, wish))
        .collect();
    let before = db.lock_existing_cards(&changing.keys().copied().collect::<Vec<_>>()).await?;
    let after: Vec<Card> =
        before.iter().map(|card| changing[&card.iccid].applied_to(card.clone())).collect();
    db.save_cards(&before.iter().zip(&after).collect::<Vec<_>>()).await?;
    let configs = engine.fresh_configs(&mut db).await?;
    db.commit().await?;

    let mut settling = Settling::new(engine, &configs);
    inserted.iter().for_each(|card| settling.schedule(card.id, &card.profile, &card.checks));
    before.iter().zip(&after).for_each(|(before, after)| settling.reschedule(before, after, None));
    settling.send().await;

    let changed: HashSet<&Iccid> = before
        .iter()
        .zip(&after)
        .filter(|(before, after)| before != after)
        .map(|(card, _)| &card.iccid)
        .collect();
    let outcome = |(wish, foreseen): (&Wish, &Outcome)| match foreseen {
        Outcome::Rejected(_) => foreseen.clone(),
        _ if done.contains(&wish.iccid) => Outcome::Created,
        _ if changed.contains(&wish.iccid) => Outcome::Updated,
        _ => Outcome::Unchanged,
    };
    Ok(wanted.map(outcome).collect())
}

impl Wish {
    fn foresee(&self, engine: &Engine, card: Option<&Card>) -> Outcome {
        match card {
            Some(card) if self.applied_to(card.clone()) == *card => Outcome::Unchanged,
            Some(_) => Outcome::Updated,
            None => match engine.check_account(&self.edit.account.clone().unwrap_or_default()) {
                Ok(()) => Outcome::Created,
                Err(refusal) => Outcome::Rejected(refusal.to_string()),
            },
        }
    }

    fn applied_to(&self, mut card: Card) -> Card {
        let learned = card.checks.last_realname_check_at.map(|_| card.profile.real_name_status);
        self.edit.apply(&mut card);
        card.profile.real_name_status = learned.unwrap_or(card.profile.real_name_status);
        card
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
            pool: None,
        };
        Self { iccid: row.iccid, edit }
    }
}
