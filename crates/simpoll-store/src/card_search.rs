//! Finding the cards that a filter admits, without scanning the fleet.
//!
//! The most telling condition picks an index, which yields candidates in the order of their ids.
//! The filter itself then judges each, so its meaning is written only once, in core.

use simpoll_core::{Card, CardFilter, CardId, Configs, PoolId, Profile};

use crate::{Db, Result, sql::Columns};

/// The most candidates that one page may cost.
const PATIENCE: usize = 5000;

const SEGMENT: &str = "account, card_category, real_name_status, network_status";

pub struct FoundCards {
    /// May be fewer than were asked for, even none, while there is still a `next`.
    pub cards: Vec<Card>,
    /// The id after which to go on.
    pub next: Option<CardId>,
}

enum Index<'a> {
    Search(String),
    Tag(&'a str),
    Pool(PoolId),
    WithReasons,
    Failing,
    /// A segment is the cards that share a profile, tags aside.
    Segments(Vec<Profile>),
    All,
}

impl Db {
    pub async fn find_cards(
        &mut self,
        filter: &CardFilter,
        configs: &Configs,
        mut after: CardId,
        most: usize,
    ) -> Result<FoundCards> {
        let index = self.choose_index(filter, configs).await?;
        let mut cards: Vec<Card> = Vec::new();
        let (mut step, mut examined) = (most + 1, 0);
        while examined < PATIENCE {
            let ids = self.candidates(&index, after, step as u32).await?;
            let candidates = self.cards(&ids).await?;
            cards.extend(candidates.into_iter().filter(|card| filter.admits(card, configs)));
            if cards.len() > most {
                cards.truncate(most);
                return Ok(FoundCards { next: cards.last().map(|card| card.id), cards });
            }
            if ids.len() < step {
                return Ok(FoundCards { cards, next: None });
            }
            (after, examined, step) = (ids[step - 1], examined + step, step.max(1000));
        }
        Ok(FoundCards { cards, next: Some(after) })
    }

    /// The segments that hold any card, found by hopping along their index.
    async fn segments(&mut self) -> Result<Vec<Profile>> {
        let first =
            format!("SELECT {} FROM iot_cards ORDER BY {SEGMENT} LIMIT 1", Profile::names());
        let mut segments = Vec::new();
        let mut next: Option<Profile> = self.optional(&first, &[]).await?;
        while let Some(segment) = next {
            next = self.next_segment(&segment).await?;
            segments.push(Profile { tags: Default::default(), ..segment });
        }
        Ok(segments)
    }

    async fn choose_index<'a>(
        &mut self,
        filter: &'a CardFilter,
        configs: &'a Configs,
    ) -> Result<Index<'a>> {
        let config =
            configs.all().iter().find(|config| Some(config.id) == filter.matched_config_id);
        if let Some(text) = filter.search_text() {
            return Ok(Index::Search(text));
        }
        if let Some(tag) = filter.tag.as_ref().or(config.and_then(|found| found.rule.tag.as_ref()))
        {
            return Ok(Index::Tag(tag));
        }
        if let Some(pool) = filter.pool_id {
            return Ok(Index::Pool(pool));
        }
        if filter.stop_reason.is_some() {
            return Ok(Index::WithReasons);
        }
        if filter.has_error == Some(true) {
            return Ok(Index::Failing);
        }
        let mut segments = self.segments().await?;
        let all = segments.len();
        segments.retain(|segment| filter.may_admit(segment, configs));
        Ok(if segments.len() == all { Index::All } else { Index::Segments(segments) })
    }

    async fn candidates(
        &mut self,
        index: &Index<'_>,
        after: CardId,
        most: u32,
    ) -> Result<Vec<CardId>> {
        match index {
            Index::Search(text) => {
                // The `+ 0` keeps the planner from walking the primary key instead.
                let sql = "SELECT id FROM iot_cards
                    WHERE id / 65536 % 256 = ANY($4)
                        AND substr(iccid, length(iccid) - 3) = substr($1, length($1) - 3)
                        AND substr(iccid, length(iccid) + 1 - length($1)) = $1 AND id + 0 > $2
                    UNION SELECT id FROM iot_cards WHERE msisdn = $1 AND id + 0 > $2
                    ORDER BY 1 LIMIT $3";
                let index_parts: [i64; 256] = std::array::from_fn(|part| part as i64);
                self.all(sql, &[text, &after, &most, &&index_parts[..]]).await
            }
            Index::Tag(tag) => {
                let sql = "SELECT card_id FROM card_tags WHERE tag = $1 AND card_id > $2
                    ORDER BY card_id LIMIT $3";
                self.all(sql, &[tag, &after, &most]).await
            }
            Index::Pool(pool) => self.pool_members(*pool, after, most).await,
            Index::WithReasons => self.cards_with_reasons(after, most).await,
            Index::Failing => {
                let sql = "SELECT id FROM iot_cards WHERE last_error IS NOT NULL AND id > $1
                    ORDER BY id LIMIT $2";
                self.all(sql, &[&after, &most]).await
            }
            Index::Segments(segments) => {
                let mut ids = Vec::new();
                for segment in segments {
                    let found = self.segment_index_from(segment, after, most).await?;
                    ids.extend(found.into_iter().filter(|(_, inside)| *inside).map(|(id, _)| id));
                }
                ids.sort();
                ids.dedup();
                ids.truncate(most as usize);
                Ok(ids)
            }
            Index::All => {
                let sql = "SELECT id FROM iot_cards WHERE id > $1 ORDER BY id LIMIT $2";
                self.all(sql, &[&after, &most]).await
            }
        }
    }

    /// Ids from that point of the segment index on, each with whether it is still in the segment.
    async fn segment_index_from(
        &mut self,
        segment: &Profile,
        after: CardId,
        most: u32,
    ) -> Result<Vec<(CardId, bool)>> {
        // No other index can serve this order, whatever PostgreSQL believes about the segment's
        // size. SQLite has no such doubts, but cannot seek to an id within a row value.
        let from = if self.is_postgres() {
            format!("({SEGMENT}, id) > ($1, $2, $3, $4, $5)")
        } else {
            format!("({SEGMENT}) = ($1, $2, $3, $4) AND id > $5")
        };
        let sql = format!(
            "SELECT id, ({SEGMENT}) = ($1, $2, $3, $4) FROM iot_cards WHERE {from}
             ORDER BY {SEGMENT}, id LIMIT $6"
        );
        let Profile { account, card_category, real_name_status, network_status, .. } = segment;
        self.all(&sql, &[account, card_category, real_name_status, network_status, &after, &most])
            .await
    }

    async fn next_segment(&mut self, segment: &Profile) -> Result<Option<Profile>> {
        // No status lies between another and its extension, so `>=` seeks past the segment.
        let sql = format!(
            "SELECT {} FROM iot_cards WHERE ({SEGMENT}) >= ($1, $2, $3, $4)
             ORDER BY {SEGMENT} LIMIT 1",
            Profile::names()
        );
        let Profile { account, card_category, real_name_status, network_status, .. } = segment;
        let past = format!("{network_status}~");
        self.optional(&sql, &[account, card_category, real_name_status, &past]).await
    }
}
