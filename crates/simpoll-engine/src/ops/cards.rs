//! Adding, finding, changing and removing single cards.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::json;
use simpoll_core::{
    AccountName, Caller, Card, CardCategory, CardFilter, CardId, ConfigId, Configs, Event,
    EventKind, Iccid, Job, Lane, RealName, Tags,
};
use strum::VariantArray;
use utoipa::ToSchema;

use super::{check_length, given};
use crate::{Engine, Error, Page, Paging, Result, settling::Settling};

#[derive(Debug, Serialize, ToSchema)]
pub struct CardView {
    #[serde(flatten)]
    pub card: Card,
    /// Null if no enabled config matches, so that the card is not polled.
    #[schema(required)]
    pub matched_config_id: Option<ConfigId>,
}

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
}

impl Engine {
    pub async fn cards(&self, filter: &CardFilter, paging: &Paging) -> Result<Page<CardView>> {
        let (after, limit) = (CardId(paging.key()?.unwrap_or(0)), paging.limit()?);
        let mut db = self.store.read().await?;
        let configs = self.fresh_configs(&mut db).await?;
        let found = db.find_cards(filter, &configs, after, limit as usize).await?;
        Ok(Page {
            items: found.cards.into_iter().map(|card| CardView::new(card, &configs)).collect(),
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
        Ok(CardDetail { view: CardView::new(card, &configs), next_checks })
    }

    pub async fn create_card(&self, caller: &Caller, new: NewCard) -> Result<CardView> {
        let NewCard { iccid, msisdn, imsi, note, tags, account, card_category, real_name_status } =
            new;
        let edit = CardEdit {
            msisdn: msisdn.map(Some),
            imsi: imsi.map(Some),
            note: note.map(Some),
            account: Some(account.unwrap_or_default()),
            tags,
            card_category,
            real_name_status,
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
        let configs = self.fresh_configs(&mut db).await?;
        db.commit().await?;

        let mut settling = Settling::new(self, &configs);
        settling.schedule(card.id, &card.profile, &card.checks);
        settling.send().await;
        Ok(CardView::new(card, &configs))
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
        let mut after = before.clone();
        edit.apply(&mut after);
        if after != before {
            db.save_cards(&[(&before, &after)]).await?;
            let detail = json!({ "before": edit.undoing(&before), "after": edit });
            let event = Event::about(&after, EventKind::CardEdited, self.now(), detail.clone());
            db.append_events(&[event.by(&caller.name)]).await?;
            self.audit(&mut db, caller, "card.update", iccid, detail).await?;
        }
        let configs = self.fresh_configs(&mut db).await?;
        db.commit().await?;

        let mut settling = Settling::new(self, &configs);
        settling.reschedule(&before, &after, None);
        settling.cache(after.id, &after.profile, &after.checks);
        settling.send().await;
        Ok(CardView::new(after, &configs))
    }

    pub async fn delete_card(&self, caller: &Caller, iccid: &Iccid) -> Result<()> {
        let mut db = self.store.begin().await?;
        let card = db.lock_card(iccid).await?.ok_or(Error::NotFound("card"))?;
        db.delete_card(&card).await?;
        self.audit(&mut db, caller, "card.delete", iccid, json!({ "before": card })).await?;
        db.commit().await?;

        let configs = self.configs();
        let mut settling = Settling::new(self, &configs);
        settling.unschedule(&card);
        settling.send().await;
        // An entry that stays expires by itself.
        let _ = self.coordinator.forget_cached(&[card.id]).await;
        Ok(())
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
        edit.account.iter().try_for_each(|account| self.check_account(account))
    }
}

impl CardView {
    pub(crate) fn new(card: Card, configs: &Configs) -> Self {
        Self { matched_config_id: configs.matching_id(&card.profile), card }
    }
}

impl CardEdit {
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
    fn undoing(&self, card: &Card) -> Self {
        Self {
            msisdn: self.msisdn.as_ref().map(|_| card.msisdn.clone()),
            imsi: self.imsi.as_ref().map(|_| card.imsi.clone()),
            note: self.note.as_ref().map(|_| card.note.clone()),
            tags: self.tags.as_ref().map(|_| card.profile.tags.clone()),
            account: self.account.as_ref().map(|_| card.profile.account.clone()),
            card_category: self.card_category.map(|_| card.profile.card_category),
            real_name_status: self.real_name_status.map(|_| card.profile.real_name_status),
        }
    }
}
