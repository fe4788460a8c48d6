//! Manual triggers, the cards that they wait for, and those that failed.
//!
//! A trigger's waiting cards change only under its lock, which is taken after the cards' own.

use chrono::{DateTime, Utc};
use serde::Serialize;
use simpoll_core::{CardFilter, CardId, Iccid, Job, Precedence, Trigger, TriggerId, TriggerState};
use utoipa::ToSchema;

use crate::{Db, Result, sql::Table};

#[derive(Clone, Debug)]
pub struct WaitingCard {
    pub card_id: CardId,
    pub trigger_id: TriggerId,
    pub iccid: Iccid,
    pub job: Job,
    pub precedence: Precedence,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct TriggerFailure {
    pub id: i64,
    pub trigger_id: TriggerId,
    pub iccid: Iccid,
    pub error: String,
    pub at: DateTime<Utc>,
}

id_fields!(TriggerId);
name_fields!(Job, Precedence, TriggerState);
json_fields!(CardFilter);
record!(Trigger in "triggers" {
    id, task_type, state, total, total_is_final, succeeded, failed, filter, operator, created_at,
    finished_at, precedence, found, after_card,
});
record!(WaitingCard in "trigger_cards" { card_id, trigger_id, iccid, job, precedence });
record!(TriggerFailure in "trigger_failures" { id, trigger_id, iccid, error, at });

impl Db {
    pub async fn trigger(&mut self, id: TriggerId) -> Result<Option<Trigger>> {
        self.optional(&Trigger::select("WHERE id = $1"), &[&id]).await
    }

    /// The newest first.
    pub async fn triggers(
        &mut self,
        state: Option<TriggerState>,
        before: i64,
        most: u32,
    ) -> Result<Vec<Trigger>> {
        let select =
            |also| Trigger::select(&format!("WHERE id < $1 {also} ORDER BY id DESC LIMIT $2"));
        match state {
            Some(state) => self.all(&select("AND state = $3"), &[&before, &most, &state]).await,
            None => self.all(&select(""), &[&before, &most]).await,
        }
    }

    /// The oldest triggers that still have cards to find.
    pub async fn triggers_to_expand(&mut self, most: u32) -> Result<Vec<Trigger>> {
        let clauses = "WHERE state = 'running' AND NOT total_is_final ORDER BY id LIMIT $1";
        self.all(&Trigger::select(clauses), &[&most]).await
    }

    /// In the order of their ids.
    pub async fn lock_triggers(&mut self, ids: &[TriggerId]) -> Result<Vec<Trigger>> {
        self.all(&Trigger::select("WHERE id = ANY($1) ORDER BY id FOR UPDATE"), &[&ids]).await
    }

    pub async fn insert_trigger(&mut self, trigger: &Trigger) -> Result<TriggerId> {
        self.insert(trigger).await
    }

    pub async fn save_triggers(&mut self, triggers: &[Trigger]) -> Result<()> {
        self.update_rows(triggers).await.map(drop)
    }

    pub async fn add_waiting_cards(&mut self, cards: &[WaitingCard]) -> Result<()> {
        self.insert_rows(cards, "").await
    }

    /// The triggers that wait for this job on these cards, in the order of the cards' ids.
    pub async fn triggers_waiting_for(
        &mut self,
        job: Job,
        cards: &[CardId],
    ) -> Result<Vec<(CardId, TriggerId)>> {
        let sql = "SELECT card_id, trigger_id FROM trigger_cards
            WHERE card_id = ANY($1) AND job = $2 ORDER BY card_id";
        self.all(sql, &[&cards, &job]).await
    }

    /// Of all triggers, in the order of the cards' ids.
    pub async fn waiting_cards(
        &mut self,
        (card, trigger): (CardId, TriggerId),
        most: u32,
    ) -> Result<Vec<WaitingCard>> {
        let clauses =
            "WHERE (card_id, trigger_id) > ($1, $2) ORDER BY card_id, trigger_id LIMIT $3";
        self.all(&WaitingCard::select(clauses), &[&card, &trigger, &most]).await
    }

    /// Answers with those of the cards that the trigger was still waiting for.
    pub async fn take_waiting_cards(
        &mut self,
        trigger: TriggerId,
        cards: &[CardId],
    ) -> Result<Vec<(CardId, Iccid)>> {
        let sql = "DELETE FROM trigger_cards WHERE card_id = ANY($1) AND trigger_id = $2
            RETURNING card_id, iccid";
        self.all(sql, &[&cards, &trigger]).await
    }

    pub async fn drop_waiting_cards(&mut self, trigger: TriggerId) -> Result<()> {
        self.execute("DELETE FROM trigger_cards WHERE trigger_id = $1", &[&trigger]).await.map(drop)
    }

    pub async fn add_trigger_failures(&mut self, failures: &[TriggerFailure]) -> Result<()> {
        self.insert_rows(failures, "").await
    }

    pub async fn trigger_failures(
        &mut self,
        trigger: TriggerId,
        after: i64,
        most: u32,
    ) -> Result<Vec<TriggerFailure>> {
        let clauses = "WHERE trigger_id = $1 AND id > $2 ORDER BY id LIMIT $3";
        self.all(&TriggerFailure::select(clauses), &[&trigger, &after, &most]).await
    }
}
