//! What people can do about one card's stop, and to its command.

use chrono::{DateTime, Datelike, Utc};
use serde::{Deserialize, Serialize};
use serde_json::json;
use simpoll_core::{
    Caller, Change, Hold, Iccid, NetworkStatus, Refusal, Role, StopReason, Switch, Time, Urgency,
};
use utoipa::ToSchema;

use super::check_reason;
use crate::{CardView, Engine, Error, Result, books::Books};

/// Free text for the timeline and the audit log.
#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Remark {
    #[schema(max_length = 2000)]
    pub reason: Option<String>,
}

#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct StopRequest {
    /// Free text for the timeline and the audit log.
    #[schema(max_length = 2000)]
    pub reason: Option<String>,
    /// `manual`, which is the default, `fraud`, `unpaid` or `lost`.
    pub hold: Option<StopReason>,
}

#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ResumeRequest {
    /// Free text for the timeline and the audit log.
    #[schema(max_length = 2000)]
    pub reason: Option<String>,
    /// The hold to lift. The default is `manual`.
    pub hold: Option<StopReason>,
    /// For administrators: also resume a card that simpoll did not stop, or that was imported as
    /// stopped and has no package yet.
    pub force: bool,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Exemption {
    pub until: DateTime<Utc>,
    #[schema(max_length = 2000)]
    pub reason: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Replacement {
    /// The new card, which must exist.
    pub iccid: Iccid,
    #[schema(max_length = 2000)]
    pub reason: Option<String>,
}

impl Engine {
    pub async fn stop_card(
        &self,
        caller: &Caller,
        iccid: &Iccid,
        request: StopRequest,
    ) -> Result<CardView> {
        let (reason, note) = (named_hold(request.hold)?, request.reason.as_deref());
        if reason == StopReason::Replaced {
            return Err(Error::Invalid("only replacing a card places the hold `replaced`".into()));
        }
        self.switch_card(caller, iccid, ("card.stop", note, &request), |switch| {
            switch.place_hold(hold_by(caller, reason, note, switch.now));
            Ok(())
        })
        .await
    }

    /// The card stays stopped if it has other reasons.
    pub async fn resume_card(
        &self,
        caller: &Caller,
        iccid: &Iccid,
        request: ResumeRequest,
    ) -> Result<CardView> {
        let (reason, is_admin) = (named_hold(request.hold)?, caller.role == Role::Admin);
        if request.force && !is_admin {
            return Err(Error::Forbidden("only an administrator can force a resume".into()));
        }
        self.switch_card(
            caller,
            iccid,
            ("card.resume", request.reason.as_deref(), &request),
            |switch| {
                if request.force {
                    switch.claim_stop();
                }
                switch.lift_hold(reason, is_admin)
            },
        )
        .await
    }

    pub async fn activate_card(
        &self,
        caller: &Caller,
        iccid: &Iccid,
        remark: Remark,
    ) -> Result<CardView> {
        let card = self.store.read().await?.card(iccid).await?.ok_or(Error::NotFound("card"))?;
        let carrier = self.carriers.get(&card.profile.account);
        if !carrier
            .is_some_and(|it| it.account.connector.traits().changes.contains(&Change::Activate))
        {
            let message = "the card's carrier offers no activation".into();
            return Err(Error::Conflict { code: "unsupported", message });
        }
        let what = ("card.activate", remark.reason.as_deref(), &remark);
        self.switch_card(caller, iccid, what, |switch| switch.activate()).await
    }

    /// `None` ends an exemption.
    pub async fn exempt_card(
        &self,
        caller: &Caller,
        iccid: &Iccid,
        exemption: Option<Exemption>,
    ) -> Result<CardView> {
        let until = exemption.as_ref().map(|exemption| exemption.until);
        if until.is_some_and(|until| until <= self.now() || until.year() >= 9000) {
            return Err(Error::Invalid(
                "until must lie in the future, before the year 9000".into(),
            ));
        }
        let note = exemption.as_ref().and_then(|exemption| exemption.reason.as_deref());
        self.switch_card(
            caller,
            iccid,
            ("card.exempt", note, &json!({ "until": until, "reason": note })),
            |switch| {
                switch.exempt(until);
                Ok(())
            },
        )
        .await
    }

    pub async fn retry_command(
        &self,
        caller: &Caller,
        iccid: &Iccid,
        remark: Remark,
    ) -> Result<CardView> {
        let what = ("command.retry", remark.reason.as_deref(), &remark);
        self.switch_card(caller, iccid, what, |switch| switch.retry()).await
    }

    pub async fn cancel_command(
        &self,
        caller: &Caller,
        iccid: &Iccid,
        remark: Remark,
    ) -> Result<CardView> {
        let what = ("command.cancel", remark.reason.as_deref(), &remark);
        self.switch_card(caller, iccid, what, |switch| switch.cancel()).await
    }

    /// Answers with the new card.
    pub async fn replace_card(
        &self,
        caller: &Caller,
        iccid: &Iccid,
        replacement: Replacement,
    ) -> Result<CardView> {
        let note = replacement.reason.as_deref();
        check_reason(note)?;
        let mut db = self.store.begin().await?;
        let cards = db.lock_cards_named(&[iccid.clone(), replacement.iccid.clone()]).await?;
        let place = |iccid: &Iccid| cards.iter().position(|card| card.iccid == *iccid);
        let old = place(iccid).ok_or(Error::NotFound("card"))?;
        let new = place(&replacement.iccid).filter(|&new| new != old);
        let new =
            new.ok_or_else(|| Error::Invalid("iccid must be another card that exists".into()))?;
        let was_replaced =
            |at: usize| cards[at].standing.stop_reasons.contains(&StopReason::Replaced);
        if was_replaced(old)
            || was_replaced(new)
            || cards[new].profile.network_status == NetworkStatus::Cancelled
        {
            let message =
                "one of the cards has been replaced already, or the new one is cancelled".into();
            return Err(Error::Conflict { code: "cannot_replace", message });
        }
        let mut books = Books::open(self, &mut db, cards, &[]).await?;
        books.sign(caller, note);
        books.replace(old, new, hold_by(caller, StopReason::Replaced, note, books.now));
        books.judge_all(Urgency::Prompt);
        self.audit(&mut db, caller, "card.replace", iccid, json!(replacement)).await?;
        let card = books.commit(db).await?.after.swap_remove(new);
        self.card_view(card).await
    }

    async fn switch_card(
        &self,
        caller: &Caller,
        iccid: &Iccid,
        (action, note, request): (&str, Option<&str>, &(impl Serialize + Sync)),
        change: impl FnOnce(&mut Switch<'_>) -> Result<(), Refusal>,
    ) -> Result<CardView> {
        check_reason(note)?;
        let mut db = self.store.begin().await?;
        let card = db.lock_card(iccid).await?.ok_or(Error::NotFound("card"))?;
        let mut books = Books::open(self, &mut db, vec![card], &[]).await?;
        books.judge(0, Urgency::Prompt);
        books.sign(caller, note);
        change(&mut books.switch(0))?;
        books.judge(0, Urgency::Prompt);
        self.audit(&mut db, caller, action, iccid, json!(request)).await?;
        let card = books.commit(db).await?.after.remove(0);
        self.card_view(card).await
    }
}

pub(super) fn hold_by(caller: &Caller, reason: StopReason, note: Option<&str>, at: Time) -> Hold {
    let (note, by) = (note.unwrap_or_default().into(), caller.name.clone());
    Hold { reason, note, by, by_admin: caller.role == Role::Admin, at }
}

fn named_hold(hold: Option<StopReason>) -> Result<StopReason> {
    Some(hold.unwrap_or(StopReason::Manual))
        .filter(|reason| !reason.is_automatic())
        .ok_or_else(|| Error::Invalid("hold is manual, fraud, unpaid or lost".into()))
}
