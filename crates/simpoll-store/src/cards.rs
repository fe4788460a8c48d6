//! Reading and writing cards by their keys.
//!
//! A transaction locks cards before any other row, and in the order of their ids.

use std::collections::{BTreeMap, HashMap, HashSet};

use simpoll_core::{
    Card, CardBrief, CardCategory, CardId, Checks, Iccid, NetworkStatus, Pace, PoolId, Profile,
    RealName, Time,
};

use crate::{
    Db, Error, Result,
    card_counts::CountChanges,
    sql::{Columns, Table},
};

id_fields!(CardId);
name_fields!(CardCategory, NetworkStatus);
record!(Profile { account, card_category, real_name_status, network_status, tags });
record!(Checks {
    created_at,
    last_realname_check_at,
    last_card_data_check_at,
    last_package_check_at,
    last_sign_of_life_at,
    safe_usage_wait
});
record!(Pace { pace_since, pace_as_of, recent_rate, fading_rate });
record!(CardBrief in "iot_cards" { id, iccid, msisdn, carrier_status, profile, checks });
record!(Card in "iot_cards" {
    id, iccid, msisdn, imsi, note, profile, checks, last_status_check_at, carrier_status,
    data_block, last_error, pool_id, meter, standing, pace,
});

struct OwnCard {
    card: Card,
    adopted: bool,
}
record!(OwnCard in "iot_cards" { card, adopted });

struct CardTag {
    tag: String,
    card_id: CardId,
}
record!(CardTag in "card_tags" { tag, card_id });

impl Db {
    pub async fn card(&mut self, iccid: &Iccid) -> Result<Option<Card>> {
        self.optional(&Card::select("WHERE iccid = $1"), &[iccid]).await
    }

    /// In the order of their ids. Cards that are gone are left out.
    pub async fn cards(&mut self, ids: &[CardId]) -> Result<Vec<Card>> {
        self.all(&Card::select("WHERE id = ANY($1) ORDER BY id"), &[&ids]).await
    }

    /// As [`Self::cards`].
    pub async fn card_briefs(&mut self, ids: &[CardId]) -> Result<Vec<CardBrief>> {
        self.all(&CardBrief::select("WHERE id = ANY($1) ORDER BY id"), &[&ids]).await
    }

    pub async fn card_briefs_after(&mut self, after: CardId, most: u32) -> Result<Vec<CardBrief>> {
        self.all(&CardBrief::select("WHERE id > $1 ORDER BY id LIMIT $2"), &[&after, &most]).await
    }

    /// 0 if there is none.
    pub async fn last_card_id(&mut self) -> Result<CardId> {
        let last: Option<CardId> = self.one("SELECT max(id) FROM iot_cards", &[]).await?;
        Ok(last.unwrap_or_default())
    }

    pub async fn lock_card(&mut self, iccid: &Iccid) -> Result<Option<Card>> {
        self.optional(&Card::select("WHERE iccid = $1 FOR UPDATE"), &[iccid]).await
    }

    /// As [`Self::cards`].
    pub async fn lock_cards(&mut self, ids: &[CardId]) -> Result<Vec<Card>> {
        self.all(&Card::select("WHERE id = ANY($1) ORDER BY id FOR UPDATE"), &[&ids]).await
    }

    /// The ids of those of the cards that exist.
    pub async fn cards_named(&mut self, iccids: &[Iccid]) -> Result<Vec<(Iccid, CardId)>> {
        self.all("SELECT iccid, id FROM iot_cards WHERE iccid = ANY($1)", &[&iccids]).await
    }

    /// As [`Self::cards`].
    pub async fn lock_cards_named(&mut self, iccids: &[Iccid]) -> Result<Vec<Card>> {
        self.all(&Card::select("WHERE iccid = ANY($1) ORDER BY id FOR UPDATE"), &[&iccids]).await
    }

    /// Answers with the cards that were new, and their ids. The caller puts them into queues.
    pub async fn insert_cards(&mut self, cards: Vec<Card>) -> Result<Vec<Card>> {
        let rows: Vec<_> = cards.into_iter().map(|card| OwnCard { card, adopted: true }).collect();
        let mut ids: HashMap<Iccid, CardId> = self.insert_new(&rows).await?.into_iter().collect();
        let inserted: Vec<Card> = (rows.into_iter())
            .filter_map(|row| Some(Card { id: ids.remove(&row.card.iccid)?, ..row.card }))
            .collect();
        self.index_tags(inserted.iter().map(|card| (card.id, &card.profile)).collect()).await?;
        self.count(CountChanges::added(inserted.iter().map(|card| &card.profile))).await?;
        Ok(inserted)
    }

    /// Takes pairs of a card as it was locked and as it should be.
    pub async fn save_cards(&mut self, pairs: &[(&Card, &Card)]) -> Result<()> {
        let mut retagged = Vec::new();
        for (before, after) in pairs {
            if before.profile.tags != after.profile.tags {
                self.unindex_tags(before).await?;
                retagged.push((after.id, &after.profile));
            }
        }
        self.index_tags(retagged).await?;
        self.count(CountChanges::edited(pairs)).await?;
        self.update_changed(pairs).await
    }

    /// The cards must be locked.
    pub async fn delete_cards(&mut self, cards: &[Card]) -> Result<()> {
        let ids: Vec<CardId> = cards.iter().map(|card| card.id).collect();
        let mut leaving: BTreeMap<PoolId, i64> = BTreeMap::new();
        for card in cards {
            self.unindex_tags(card).await?;
            if let Some(pool) = card.pool_id {
                *leaving.entry(pool).or_default() += 1;
            }
        }
        self.count(CountChanges::removed(cards)).await?;
        self.forget_cards(&ids).await?;
        for (pool, members) in leaving {
            let sql = "UPDATE pools SET members = members - $2 WHERE id = $1";
            self.execute(sql, &[&pool, &members]).await?;
        }
        self.execute("DELETE FROM iot_cards WHERE id = ANY($1)", &[&&ids[..]]).await.map(drop)
    }

    /// Records a check on those of the cards that have this status, without reading them first.
    /// Answers with them as they are now.
    pub async fn confirm_real_name(
        &mut self,
        ids: &[CardId],
        status: RealName,
        now: Time,
    ) -> Result<Vec<(CardId, Profile, Checks)>> {
        // The `+ 0` keeps the planner off the segment index.
        let sql = format!(
            "UPDATE iot_cards SET last_realname_check_at = $3
             WHERE id = ANY($1) AND real_name_status + 0 = $2 AND last_error IS NULL
             RETURNING id, {}, {}",
            Profile::names(),
            Checks::names()
        );
        self.all(&sql, &[&ids, &status, &now]).await
    }

    /// Rows that other software inserted.
    pub async fn cards_to_adopt(&mut self, most: u32) -> Result<Vec<CardBrief>> {
        self.all(&CardBrief::select("WHERE NOT adopted ORDER BY id LIMIT $1"), &[&most]).await
    }

    /// Counts the cards as they were read, since a change made after that has counted itself.
    /// Those that another worker has adopted meanwhile are left out.
    pub async fn mark_adopted(&mut self, cards: &[CardBrief]) -> Result<()> {
        let ids: Vec<CardId> = cards.iter().map(|card| card.id).collect();
        let lock = "SELECT id, adopted FROM iot_cards WHERE id = ANY($1) ORDER BY id FOR UPDATE";
        let locked: Vec<(CardId, bool)> = self.all(lock, &[&&ids[..]]).await?;
        let known: HashSet<CardId> =
            locked.into_iter().filter_map(|(id, adopted)| adopted.then_some(id)).collect();
        self.execute("UPDATE iot_cards SET adopted = TRUE WHERE id = ANY($1)", &[&&ids[..]])
            .await?;
        let new: Vec<&CardBrief> = cards.iter().filter(|card| !known.contains(&card.id)).collect();
        let changes = CountChanges::added(new.iter().map(|card| &card.profile));
        self.count(changes).await?;
        self.index_tags(new.iter().map(|card| (card.id, &card.profile)).collect()).await
    }

    async fn insert_new(&mut self, rows: &[OwnCard]) -> Result<Vec<(Iccid, CardId)>> {
        const UNLESS_KNOWN: &str = "ON CONFLICT (iccid) DO NOTHING";
        if !self.is_postgres() {
            // RETURNING builds a table for each row here, and nobody else can be inserting.
            let last = self.last_card_id().await?;
            self.insert_rows(rows, UNLESS_KNOWN).await?;
            let added = "SELECT iccid, id FROM iot_cards WHERE id > $1";
            return self.all(added, &[&last]).await;
        }
        // Being ready for a conflict costs a second index probe, and bulk inserts seldom meet one.
        if rows.len() > 1 {
            self.script("SAVEPOINT all_new").await?;
            match self.insert_rows_returning(rows, "RETURNING iccid, id").await {
                Err(Error::Duplicate(_)) => self.script("ROLLBACK TO all_new").await?,
                outcome => return outcome,
            }
        }
        self.insert_rows_returning(rows, &format!("{UNLESS_KNOWN} RETURNING iccid, id")).await
    }

    async fn index_tags(&mut self, cards: Vec<(CardId, &Profile)>) -> Result<()> {
        let mut rows = Vec::new();
        for (card_id, profile) in cards {
            rows.extend(profile.tags.iter().map(|tag| CardTag { tag: tag.into(), card_id }));
        }
        self.insert_rows(&rows, "ON CONFLICT DO NOTHING").await
    }

    async fn unindex_tags(&mut self, card: &Card) -> Result<()> {
        let tags: Vec<&str> = card.profile.tags.iter().collect();
        if !tags.is_empty() {
            let sql = "DELETE FROM card_tags WHERE tag = ANY($1) AND card_id = $2";
            self.execute(sql, &[&&tags[..], &card.id]).await?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use crate::Store;

    #[tokio::test(flavor = "multi_thread")]
    async fn a_card_that_two_workers_adopt_is_counted_once() {
        let store = Store::sqlite(":memory:".as_ref()).await.unwrap();
        let mut db = store.begin().await.unwrap();
        db.script("INSERT INTO iot_cards (iccid) VALUES ('89860123456789012345')").await.unwrap();
        let cards = db.cards_to_adopt(1).await.unwrap();
        for _ in 0..2 {
            db.mark_adopted(&cards).await.unwrap();
            assert_eq!(db.segment_counts().await.unwrap()[0].counts.cards, 1);
        }
    }
}
