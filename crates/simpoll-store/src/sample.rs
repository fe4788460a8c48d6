//! A few thousand cards that stand for the whole fleet.
//!
//! Cards with a tag that a config names are drawn tag by tag, so that a small group with a short
//! interval is not missed. The others are drawn evenly, and weighted to their segment's count.

use std::collections::{BTreeSet, HashMap};

use simpoll_core::{CardBrief, CardFilter, CardId, Configs, Profile};

use crate::{Db, Result, Segment};

const DRAWN: i64 = 3000;
const DRAWN_PER_TAG: i64 = 500;
/// A tag on this many cards shows up well enough in the even draw.
const COMMON_TAG: i64 = 200_000;
/// A prime, and that prime divided by the golden ratio: multiples of the one spread evenly below
/// the other, and keep step with no pattern in the ids.
const MODULUS: i64 = 1_000_003;
const STRIDE: i64 = 618_036;

#[derive(Debug, Default)]
pub struct Sample {
    /// Each with the number of cards that it stands for.
    pub cards: Vec<(CardBrief, f64)>,
    /// Whether these are all cards.
    pub whole: bool,
}

impl Db {
    pub async fn sample(&mut self, configs: &Configs) -> Result<Sample> {
        let first = self.card_briefs_after(CardId(0), DRAWN as u32).await?;
        if first.len() < DRAWN as usize {
            return Ok(Sample {
                cards: first.into_iter().map(|it| (it, 1.0)).collect(),
                whole: true,
            });
        }
        let enabled = configs.all().iter().filter(|config| config.rule.enabled);
        let tags: BTreeSet<&str> = enabled.filter_map(|it| it.rule.tag.as_deref()).collect();
        let (mut cards, mut covered) = (Vec::new(), Vec::new());
        let is_new = |card: &CardBrief, covered: &[&str]| {
            !card.profile.tags.iter().any(|tag| covered.contains(&tag))
        };
        for tag in tags {
            if let Some((drawn, weight)) = self.draw_tagged(tag).await? {
                cards.extend(
                    drawn.into_iter().filter(|it| is_new(it, &covered)).map(|it| (it, weight)),
                );
                covered.push(tag);
            }
        }

        let mut tagged: HashMap<Segment, f64> = HashMap::new();
        for (card, weight) in &cards {
            *tagged.entry(Segment::of(&card.profile)).or_default() += weight;
        }
        let mut even: HashMap<Segment, Vec<CardBrief>> = HashMap::new();
        for card in
            self.draw_evenly(first[0].id).await?.into_iter().filter(|it| is_new(it, &covered))
        {
            even.entry(Segment::of(&card.profile)).or_default().push(card);
        }
        for found in self.segment_counts().await? {
            let mut drawn = even.remove(&found.segment).unwrap_or_default();
            if drawn.is_empty() {
                drawn = self.first_of(found.segment.profile(), configs).await?;
                drawn.retain(|card| is_new(card, &covered));
            }
            let rest = found.counts.cards as f64 - tagged.get(&found.segment).unwrap_or(&0.0);
            let weight = rest.max(0.0) / drawn.len() as f64;
            cards.extend(drawn.into_iter().map(|card| (card, weight)));
        }
        Ok(Sample { cards, whole: false })
    }

    /// `None` for a common tag.
    async fn draw_tagged(&mut self, tag: &str) -> Result<Option<(Vec<CardBrief>, f64)>> {
        let sql =
            "SELECT count(*) FROM (SELECT 1 FROM card_tags WHERE tag = $1 LIMIT $2) AS tagged";
        let count: i64 = self.one(sql, &[&tag, &COMMON_TAG]).await?;
        if count == COMMON_TAG {
            return Ok(None);
        }
        let sql = format!(
            "SELECT card_id FROM card_tags
             WHERE tag = $1 AND card_id % {MODULUS} * {STRIDE} % {MODULUS} < $2"
        );
        let ids = self.all(&sql, &[&tag, &(MODULUS * DRAWN_PER_TAG / count.max(1))]).await?;
        let weight = count as f64 / ids.len() as f64;
        Ok(Some((self.card_briefs(&ids).await?, weight)))
    }

    async fn draw_evenly(&mut self, first: CardId) -> Result<Vec<CardBrief>> {
        let last = self.last_card_id().await?.max(first);
        let span = (last.0 - first.0 + 1) as f64;
        let share = |draw: i64| (draw * STRIDE % MODULUS) as f64 / MODULUS as f64;
        let ids = (0..DRAWN).map(|draw| CardId(first.0 + (span * share(draw)) as i64));
        self.card_briefs(&ids.collect::<BTreeSet<_>>().into_iter().collect::<Vec<_>>()).await
    }

    /// For a segment too small to be hit by the even draw.
    async fn first_of(&mut self, segment: Profile, configs: &Configs) -> Result<Vec<CardBrief>> {
        let filter = CardFilter {
            account: Some(segment.account),
            card_category: Some(segment.card_category),
            real_name_status: Some(segment.real_name_status),
            network_status: Some(segment.network_status),
            ..CardFilter::default()
        };
        let found = self.find_cards(&filter, configs, CardId(0), 100).await?.cards;
        self.card_briefs(&found.iter().map(|card| card.id).collect::<Vec<_>>()).await
    }
}
