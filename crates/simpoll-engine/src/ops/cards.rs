//! Adding, finding, changing and removing single cards.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::json;
use simpoll_core::{
    AccountName, Caller, Card, CardCategory, CardFilter, CardId, Iccid, Job, Lane, RealName, Tags,
};
use simpoll_store::{Db, FoundCards};
use strum::VariantArray;
use utoipa::ToSchema;

use super::{BULK_STEP, CardChange, CardView, check_length, given, pools::check_pool_name};
use crate::{Engine, Error, Page, Paging, Result, settling::Settling};

#[derive(Debug, Serialize, ToSchema)]
pub struct CardDetail {
    #[serde(flatten)]
    pub view: CardView,
    /// By queue. Empty while Redis cannot be reached.
    pub next_checks: BTreeMap<Job, DateTime<Utc>>,
}

#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewCard {
    pub iccid: Iccid,
    pub msisdn: Option<String>,
    pub imsi: Option<String>,
    pub note: Option<String>,
    pub tags: Option<Tags>,
    pub account: Option<AccountName>,
    pub card_category: Option<CardCategory>,
    pub real_name_status: Option<RealName>,
    /// The pool's name. A new name makes a new pool.
    pub pool: Option<String>,
}

/// A field that is left out stays as it is. Null clears a text.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CardEdit {
    #[serde(deserialize_with = "given", skip_serializing_if = "Option::is_none")]
    pub msisdn: Option<Option<String>>,
    #[serde(deserialize_with = "given", skip_serializing_if = "Option::is_none")]
    pub imsi: Option<Option<String>>,
    #[serde(deserialize_with = "given", skip_serializing_if = "Option::is_none")]
    pub note: Option<Option<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tags: Option<Tags>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub account: Option<AccountName>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub card_category: Option<CardCategory>,
    /// Holds until the carrier says otherwise.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub real_name_status: Option<RealName>,
    /// The pool's name. A new name makes a new pool, and null takes the card out of its pool.
    #[serde(deserialize_with = "given", skip_serializing_if = "Option::is_none")]
    pub pool: Option<Option<String>>,
}

impl Engine {
    pub async fn cards(&self, filter: &CardFilter, paging: &Paging) -> Result<Page<CardView>> {
        let (after, limit) = (CardId(paging.key()?.unwrap_or(0)), paging.limit()?);
        let mut db = self.store.read().await?;
        let configs = self.fresh_configs(&mut db).await?;
        let found = db.find_cards(filter, &configs, after, limit as usize).await?;
        Ok(Page {
            items: self.card_views(&mut db, found.cards, &configs).await?,
            next_cursor: found.next.map(|id| id.to_string()),
        })
    }

    /// Also refills the cache.
    pub async fn card(&self, iccid: &Iccid) -> Result<CardDetail> {
        let mut db = self.store.read().await?;
        let card = db.card(iccid).await?.ok_or(Error::NotFound("card"))?;
        let configs = self.fresh_configs(&mut db).await?;
        drop(db);
        let mut next_checks = BTreeMap::new();
        if self.upkeep.coordinator_is_up() {
            let lane = |job: &Job| self.lane(*job, &card.profile.account);
            let lanes: Vec<Lane> = Job::VARIANTS.iter().filter_map(lane).collect();
            if let Ok(times) = self.coordinator.due_times(card.id, &lanes).await {
                next_checks
                    .extend(lanes.iter().zip(times).filter_map(|(lane, at)| Some((lane.job, at?))));
                let mut settling = Settling::new(self, &configs);
                settling.cache(card.id, &card.profile, &card.checks);
                settling.send().await;
            }
        }
        Ok(CardDetail { view: self.card_view(card).await?, next_checks })
    }

    pub async fn create_card(&self, caller: &Caller, new: NewCard) -> Result<CardView> {
        let NewCard {
            iccid,
            msisdn,
            imsi,
            note,
            tags,
            account,
            card_category,
            real_name_status,
            pool,
        } = new;
        let edit = CardEdit {
            msisdn: msisdn.map(Some),
            imsi: imsi.map(Some),
            note: note.map(Some),
            account: Some(account.unwrap_or_default()),
            tags,
            card_category,
            real_name_status,
            pool: pool.map(Some),
        };
        self.check_edit(&edit)?;
        let mut card = Card::new(iccid, self.now());
        edit.apply(&mut card);

        let mut db = self.store.begin().await?;
        let card = db.insert_cards(vec![card]).await?.pop().ok_or_else(|| Error::Conflict {
            code: "card_exists",
            message: "a card with this ICCID exists already".into(),
        })?;
        self.audit(&mut db, caller, "card.create", &card.iccid, json!({ "after": edit })).await?;
        let change = CardChange { edit, stopped_for: None };
        let mut closed = self.change_cards(&mut db, caller, vec![card], &[change]).await?;
        let configs = self.fresh_configs(&mut db).await?;
        db.commit().await?;

        let mut settling = Settling::new(self, &configs);
        closed.place(&mut settling);
        let card = closed.after.remove(0);
        settling.schedule(card.id, &card.profile, &card.checks);
        settling.send().await;
        self.deliver_parked(caller, std::slice::from_ref(&card.iccid)).await?;
        // A package that was waiting for the card may have changed it.
        let delivered = self.store.read().await?.card(&card.iccid).await?;
        self.card_view(delivered.unwrap_or(card)).await
    }

    pub async fn edit_card(
        &self,
        caller: &Caller,
        iccid: &Iccid,
        edit: CardEdit,
    ) -> Result<CardView> {
        self.check_edit(&edit)?;
        let mut db = self.store.begin().await?;
        let before = db.lock_card(iccid).await?.ok_or(Error::NotFound("card"))?;
        let detail = json!({ "before": edit.undoing(&before), "after": edit });
        let change = CardChange { edit, stopped_for: None };
        let mut closed = self.change_cards(&mut db, caller, vec![before], &[change]).await?;
        if closed.after != closed.before {
            self.audit(&mut db, caller, "card.update", iccid, detail).await?;
        }
        self.commit_closed(db, &closed).await?;
        self.card_view(closed.after.remove(0)).await
    }

    pub async fn delete_card(&self, caller: &Caller, iccid: &Iccid) -> Result<()> {
        let mut db = self.store.begin().await?;
        let card = db.lock_card(iccid).await?.ok_or(Error::NotFound("card"))?;
        self.audit(&mut db, caller, "card.delete", iccid, json!({ "before": card })).await?;
        self.commit_deletion(db, &[card]).await
    }

    /// The cards must be locked.
    pub(super) async fn commit_deletion(&self, mut db: Db, cards: &[Card]) -> Result<()> {
        db.delete_cards(cards).await?;
        db.commit().await?;

        let configs = self.configs();
        let mut settling = Settling::new(self, &configs);
        cards.iter().for_each(|card| settling.unschedule(card));
        settling.send().await;
        // An entry that stays expires by itself.
        let ids: Vec<CardId> = cards.iter().map(|card| card.id).collect();
        let _ = self.coordinator.forget_cached(&ids).await;
        Ok(())
    }

    /// The next cards for a bulk action.
    pub(crate) async fn find_step(&self, filter: &CardFilter, after: CardId) -> Result<FoundCards> {
        self.find_cards(filter, after, BULK_STEP).await
    }

    pub(crate) async fn find_cards(
        &self,
        filter: &CardFilter,
        after: CardId,
        most: u32,
    ) -> Result<FoundCards> {
        let mut db = self.store.read().await?;
        let configs = self.fresh_configs(&mut db).await?;
        Ok(db.find_cards(filter, &configs, after, most as usize).await?)
    }

    /// A card on an account that is not configured would never be polled.
    pub(crate) fn check_account(&self, account: &AccountName) -> Result<()> {
        if self.carriers.contains_key(account) {
            return Ok(());
        }
        let known: Vec<&str> = self.carriers.keys().map(AccountName::as_str).collect();
        Err(Error::Invalid(format!(
            "account `{account}` is not in the config file, which has: {}",
            if known.is_empty() { "none".into() } else { known.join(", ") }
        )))
    }

    pub(crate) fn check_edit(&self, edit: &CardEdit) -> Result<()> {
        for (field, text, longest) in
            [("msisdn", &edit.msisdn, 32), ("imsi", &edit.imsi, 32), ("note", &edit.note, 2000)]
        {
            check_length(field, text.as_ref().and_then(Option::as_deref), longest)?;
        }
        edit.pool.iter().flatten().try_for_each(|name| check_pool_name(name))?;
        edit.account.iter().try_for_each(|account| self.check_account(account))
    }
}

impl CardEdit {
    /// The pool is left to [`Engine::change_cards`].
    pub(crate) fn apply(&self, card: &mut Card) {
        for (text, given) in [
            (&mut card.msisdn, &self.msisdn),
            (&mut card.imsi, &self.imsi),
            (&mut card.note, &self.note),
        ] {
            if let Some(given) = given {
                *text =
                    given.as_deref().map(str::trim).filter(|it| !it.is_empty()).map(String::from);
            }
        }
        let profile = &mut card.profile;
        profile.tags = self.tags.as_ref().unwrap_or(&profile.tags).clone();
        profile.account = self.account.as_ref().unwrap_or(&profile.account).clone();
        profile.card_category = self.card_category.unwrap_or(profile.card_category);
        profile.real_name_status = self.real_name_status.unwrap_or(profile.real_name_status);
    }

    /// The same fields, with the values that `card` has.
    pub(super) fn undoing(&self, card: &Card) -> Self {
        Self {
            msisdn: self.msisdn.as_ref().map(|_| card.msisdn.clone()),
            imsi: self.imsi.as_ref().map(|_| card.imsi.clone()),
            note: self.note.as_ref().map(|_| card.note.clone()),
            tags: self.tags.as_ref().map(|_| card.profile.tags.clone()),
            account: self.account.as_ref().map(|_| card.profile.account.clone()),
            card_category: self.card_category.map(|_| card.profile.card_category),
            real_name_status: self.real_name_status.map(|_| card.profile.real_name_status),
            pool: None,
        }
    }
}
