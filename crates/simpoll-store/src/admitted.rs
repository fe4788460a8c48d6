//! Counting the cards that a filter admits, for as long as the caller can wait.

use std::time::Instant;

use serde::Serialize;
use simpoll_core::{CardFilter, CardId, Configs};
use utoipa::ToSchema;

use crate::{CardCounts, Db, Result};

const STEP: usize = 2000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
pub struct CardCount {
    pub count: i64,
    /// False if counting took too long, so that there are at least `count` cards.
    pub exact: bool,
}

impl Db {
    pub async fn count_admitted(
        &mut self,
        filter: &CardFilter,
        configs: &Configs,
        deadline: Instant,
    ) -> Result<CardCount> {
        // The segments' counts lack the rows that other software has only just inserted.
        if filter.goes_by_segment(configs) && self.cards_to_adopt(1).await?.is_empty() {
            let admitted = |CardCounts { cards, failing, .. }| match filter.has_error {
                None => cards,
                Some(true) => failing,
                Some(false) => cards - failing,
            };
            let mut segments = self.segment_counts().await?;
            segments.retain(|found| filter.may_admit(&found.segment.profile(), configs));
            let count = segments.iter().map(|found| admitted(found.counts)).sum();
            return Ok(CardCount { count, exact: true });
        }
        let (mut count, mut after) = (0, CardId::default());
        loop {
            let step = self.find_cards(filter, configs, after, STEP).await?;
            count += step.cards.len() as i64;
            match step.next {
                Some(next) if Instant::now() < deadline => after = next,
                next => return Ok(CardCount { count, exact: next.is_none() }),
            }
        }
    }
}
