//! Starting, following and cancelling triggers.

use std::{
    collections::HashSet,
    time::{Duration, Instant},
};

use serde::Deserialize;
use serde_json::json;
use simpoll_core::{
    Caller, Card, CardFilter, CardId, Iccid, Precedence, TaskType, Trigger, TriggerId, TriggerState,
};
use simpoll_store::{FoundCards, TriggerFailure};
use utoipa::{IntoParams, ToSchema};

use super::{feed::enrol, serve::failure};
use crate::{CardDetail, Chosen, Engine, Error, Page, Paging, Result, settling::Settling};

const USUAL_WAIT: u32 = 35;
const LONGEST_WAIT: u32 = 120;

/// Give either `iccids` or `filter`.
#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TriggerRequest {
    /// `stoprestart` reads the network status. It stops and resumes nothing by itself.
    pub task_type: TaskType,
    #[schema(min_items = 1, max_items = 50000)]
    pub iccids: Option<Vec<Iccid>>,
    pub filter: Option<CardFilter>,
}

#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CheckRequest {
    /// `realname` if left out.
    pub task_type: Option<TaskType>,
    /// How long to wait for the answer.
    #[schema(minimum = 1, maximum = 120, default = 35)]
    pub wait_seconds: Option<u32>,
}

#[derive(Debug, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct TriggerFilter {
    pub state: Option<TriggerState>,
}

/// What a trigger starts with.
struct Opening {
    found: FoundCards,
    unknown: Vec<Iccid>,
    total: i64,
    precedence: Precedence,
}

impl Engine {
    /// The newest first.
    pub async fn triggers(&self, filter: &TriggerFilter, paging: &Paging) -> Result<Page<Trigger>> {
        let (limit, before) = (paging.limit()?, paging.before()?);
        let triggers = self.store.read().await?.triggers(filter.state, before, limit + 1).await?;
        Ok(Page::cut(triggers, limit, |trigger| trigger.id.0))
    }

    pub async fn trigger(&self, id: TriggerId) -> Result<Trigger> {
        self.store.read().await?.trigger(id).await?.ok_or(Error::NotFound("trigger"))
    }

    /// The oldest first.
    pub async fn trigger_failures(
        &self,
        id: TriggerId,
        paging: &Paging,
    ) -> Result<Page<TriggerFailure>> {
        let (limit, after) = (paging.limit()?, paging.key()?.unwrap_or(0));
        self.trigger(id).await?;
        let failures = self.store.read().await?.trigger_failures(id, after, limit + 1).await?;
        Ok(Page::cut(failures, limit, |failure| failure.id))
    }

    pub async fn start_trigger(&self, caller: &Caller, request: TriggerRequest) -> Result<Trigger> {
        let TriggerRequest { task_type, iccids, filter } = request;
        let chosen = Chosen::new(iccids, filter.clone())?;
        let Opening { found, unknown, total, precedence } = match &chosen {
            Chosen::Listed(iccids) => self.open_list(iccids).await?,
            Chosen::Filtered(filter) => self.open_filter(filter).await?,
        };
        let now = self.now();
        let mut trigger = Trigger {
            id: TriggerId::default(),
            task_type,
            state: TriggerState::Running,
            total,
            total_is_final: false,
            succeeded: 0,
            failed: 0,
            filter,
            operator: caller.name.clone(),
            created_at: now,
            finished_at: None,
            precedence,
            found: 0,
            after_card: CardId::default(),
        };
        trigger.take_on(found.cards.len() + unknown.len(), found.next, now);
        trigger.count(0, unknown.len(), now);

        let configs = self.configs();
        let mut settling = Settling::new(self, &configs);
        let mut db = self.store.begin().await?;
        trigger.id = db.insert_trigger(&trigger).await?;
        enrol(&mut db, &mut settling, &trigger, &found.cards).await?;
        let no_card = |iccid| failure(trigger.id, iccid, "there is no such card", now);
        db.add_trigger_failures(&unknown.into_iter().map(no_card).collect::<Vec<_>>()).await?;
        let detail = json!({ "task_type": task_type, "cards": chosen.summary() });
        self.audit(&mut db, caller, "trigger.create", trigger.id, detail).await?;
        db.commit().await?;
        settling.send().await;
        Ok(trigger)
    }

    /// Its cards leave the head of their queues as workers find that nothing waits for them.
    pub async fn cancel_trigger(&self, caller: &Caller, id: TriggerId) -> Result<Trigger> {
        let mut db = self.store.begin().await?;
        let mut trigger = db.lock_triggers(&[id]).await?.pop().ok_or(Error::NotFound("trigger"))?;
        if trigger.state == TriggerState::Running {
            trigger.end(TriggerState::Cancelled, self.now());
            db.drop_waiting_cards(id).await?;
            db.save_triggers(std::slice::from_ref(&trigger)).await?;
            self.audit(&mut db, caller, "trigger.cancel", id, json!({ "after": trigger })).await?;
            db.commit().await?;
        }
        Ok(trigger)
    }

    /// Any worker may make the call, so this waits for the trigger's row.
    pub async fn check_card(
        &self,
        caller: &Caller,
        iccid: &Iccid,
        request: CheckRequest,
    ) -> Result<CardDetail> {
        let wait = request.wait_seconds.unwrap_or(USUAL_WAIT);
        if !(1..=LONGEST_WAIT).contains(&wait) {
            return Err(Error::Invalid(format!("wait_seconds must be 1 to {LONGEST_WAIT}")));
        }
        self.store.read().await?.card(iccid).await?.ok_or(Error::NotFound("card"))?;
        let task_type = request.task_type.unwrap_or(TaskType::RealName);
        let request = TriggerRequest { task_type, iccids: Some(vec![iccid.clone()]), filter: None };
        let mut trigger = self.start_trigger(caller, request).await?;
        let (id, started) = (trigger.id, Instant::now());
        while trigger.state == TriggerState::Running {
            if started.elapsed().as_secs() >= wait.into() {
                let message =
                    format!("there is no answer yet; trigger {id} goes on waiting for it");
                return Err(Error::Conflict { code: "check_pending", message });
            }
            let pause = Duration::from_millis(10) + started.elapsed() / 10;
            tokio::time::sleep(pause.min(Duration::from_millis(250))).await;
            trigger = self.trigger(id).await?;
        }
        if trigger.succeeded == 0 {
            let failure = self.store.read().await?.trigger_failures(id, 0, 1).await?.pop();
            let message = failure.map_or_else(|| "the check was cancelled".into(), |it| it.error);
            return Err(Error::Conflict { code: "check_failed", message });
        }
        self.card(iccid).await
    }

    async fn open_list(&self, iccids: &[Iccid]) -> Result<Opening> {
        let mut db = self.store.read().await?;
        let ids: Vec<CardId> = db.cards_named(iccids).await?.iter().map(|(_, id)| *id).collect();
        let cards: Vec<Card> = db.cards(&ids).await?;
        let known: HashSet<&Iccid> = cards.iter().map(|card| &card.iccid).collect();
        let unknown = iccids.iter().filter(|iccid| !known.contains(iccid)).cloned().collect();
        let total = iccids.len() as i64;
        let found = FoundCards { cards, next: None };
        Ok(Opening { found, unknown, total, precedence: Precedence::of_trigger(total) })
    }

    async fn open_filter(&self, filter: &CardFilter) -> Result<Opening> {
        let found = self.find_step(filter, CardId::default()).await?;
        let (mut total, mut exact) = (found.cards.len() as i64, true);
        if found.next.is_some() {
            let counted = self.count_cards(filter).await?;
            (total, exact) = (counted.count, counted.exact);
        }
        let precedence = if exact { Precedence::of_trigger(total) } else { Precedence::Bulk };
        Ok(Opening { found, unknown: Vec::new(), total, precedence })
    }
}
