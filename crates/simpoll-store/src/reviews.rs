//! Walks over cards that have to be judged again. They are requested in the transaction that makes
//! them necessary, so a crash cannot lose one.

use serde::{Deserialize, Serialize};
use simpoll_core::{CardId, PoolId};

use crate::{CommandFilter, Db, Result, sql::Table};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    Pool(PoolId),
    /// Every card that has a command.
    Commands,
    /// Every card that has a reason to be stopped.
    Reasons,
}

#[derive(Clone, Copy, Debug)]
pub struct Review {
    pub subject: Subject,
    /// Drawn anew by each request, which starts the review over.
    generation: i64,
    after_card: CardId,
    pub urgent: bool,
}

json_fields!(Subject);
record!(Review in "reviews" { subject, generation, after_card, urgent });

impl Db {
    pub async fn request_reviews(&mut self, subjects: &[Subject], urgent: bool) -> Result<()> {
        let generation = fastrand::i64(..);
        let review = |&subject| Review { subject, generation, after_card: CardId(0), urgent };
        let clauses = "ON CONFLICT (subject) DO UPDATE SET generation = excluded.generation,
            after_card = 0, urgent = reviews.urgent OR excluded.urgent";
        self.insert_rows(&subjects.iter().map(review).collect::<Vec<_>>(), clauses).await
    }

    /// One that has just begun goes first, so that a large pool holds up no small one.
    pub async fn next_review(&mut self) -> Result<Option<Review>> {
        self.optional(&Review::select("ORDER BY urgent DESC, after_card LIMIT 1"), &[]).await
    }

    pub async fn cards_to_review(&mut self, review: &Review, most: u32) -> Result<Vec<CardId>> {
        let after = review.after_card;
        match review.subject {
            Subject::Pool(pool) => self.pool_members(pool, after, most).await,
            Subject::Commands => self.commanded_cards(&CommandFilter::default(), after, most).await,
            Subject::Reasons => self.cards_with_reasons(after, most).await,
        }
    }

    /// `None` ends the review. Does nothing if it has been requested again or moved on meanwhile.
    pub async fn advance_review(&mut self, from: &Review, after: Option<CardId>) -> Result<()> {
        let unmoved = "WHERE subject = $1 AND generation = $2 AND after_card = $3";
        let Review { subject, generation, after_card, .. } = from;
        match after {
            Some(after) => {
                let sql = format!("UPDATE reviews SET after_card = $4 {unmoved}");
                self.execute(&sql, &[subject, generation, after_card, &after]).await.map(drop)
            }
            None => {
                let sql = format!("DELETE FROM reviews {unmoved}");
                self.execute(&sql, &[subject, generation, after_card]).await.map(drop)
            }
        }
    }

    pub(crate) async fn cards_with_reasons(
        &mut self,
        after: CardId,
        most: u32,
    ) -> Result<Vec<CardId>> {
        let sql = "SELECT id FROM iot_cards WHERE stop_reasons <> '[]' AND id > $1
            ORDER BY id LIMIT $2";
        self.all(sql, &[&after, &most]).await
    }
}
