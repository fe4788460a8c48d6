//! How many cards each segment has, kept in the transactions that change them.

use std::collections::HashMap;

use serde::Serialize;
use simpoll_core::{AccountName, Card, CardCategory, Job, NetworkStatus, Profile, RealName, Time};
use utoipa::ToSchema;

use crate::{Db, Result, sql::Columns};

/// A profile, tags aside.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, ToSchema)]
pub struct Segment {
    pub account: AccountName,
    pub card_category: CardCategory,
    pub real_name_status: RealName,
    pub network_status: NetworkStatus,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, ToSchema)]
pub struct CardCounts {
    pub cards: i64,
    /// Cards with a `last_error`.
    pub failing: i64,
    /// Those of them whose error is from a real-name check.
    pub failing_realname: i64,
    /// Those of them whose error is from a usage check.
    pub failing_carddata: i64,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct SegmentCount {
    #[serde(flatten)]
    pub segment: Segment,
    #[serde(flatten)]
    pub counts: CardCounts,
}

/// What a transaction does to the counts.
#[derive(Default)]
pub(crate) struct CountChanges(HashMap<Segment, CardCounts>);

record!(Segment { account, card_category, real_name_status, network_status });
record!(CardCounts { cards, failing, failing_realname, failing_carddata });
record!(SegmentCount in "card_counts" { segment, counts });

/// Rows that may gather beyond one for each segment.
const LOOSE_ROWS: i64 = 100;

impl Db {
    /// The segments that hold any card.
    pub async fn segment_counts(&mut self) -> Result<Vec<SegmentCount>> {
        let segment = Segment::names();
        let sums = sums_of("card_counts");
        self.all(&format!("{sums} HAVING sum(cards) > 0 ORDER BY {segment}"), &[]).await
    }

    pub async fn card_counts_need_folding(&mut self) -> Result<bool> {
        let segment = Segment::names();
        let sql = format!(
            "SELECT (SELECT count(*) FROM card_counts)
                - (SELECT count(*) FROM (SELECT DISTINCT {segment} FROM card_counts) AS segments)"
        );
        Ok(self.one::<i64>(&sql, &[]).await? > LOOSE_ROWS)
    }

    /// Replaces each segment's rows with their sum.
    pub async fn fold_card_counts(&mut self) -> Result<()> {
        let sql = format!("DELETE FROM card_counts RETURNING {}", SegmentCount::names());
        let mut changes = CountChanges::default();
        for SegmentCount { segment, counts } in self.all(&sql, &[]).await? {
            changes.add(segment, counts, 1);
        }
        self.count(changes).await
    }

    pub async fn last_census(&mut self) -> Result<Time> {
        self.one("SELECT taken_at FROM card_census", &[]).await
    }

    /// Reads every card, and answers with what the counts lack. One statement sees both tables at
    /// the same instant, so the answer stays right whatever changes afterwards.
    pub async fn take_census(&mut self) -> Result<Vec<SegmentCount>> {
        let segment = Segment::names();
        // Rows that other software inserted are counted when they are adopted.
        let differences = format!(
            "(SELECT {segment}, count(*) FILTER (WHERE adopted) AS cards,
                count(last_error) AS failing,
                count(*) FILTER (WHERE last_error LIKE 'realname%') AS failing_realname,
                count(*) FILTER (WHERE last_error LIKE 'carddata%') AS failing_carddata
            FROM iot_cards GROUP BY {segment}
            UNION ALL SELECT {segment}, -cards, -failing, -failing_realname, -failing_carddata
            FROM card_counts) AS differences"
        );
        let mut found: Vec<SegmentCount> = self.all(&sums_of(&differences), &[]).await?;
        found.retain(|difference| difference.counts != CardCounts::default());
        Ok(found)
    }

    /// Does nothing if another census has been applied since the one at `last`.
    pub async fn apply_census(
        &mut self,
        differences: &[SegmentCount],
        last: Time,
        now: Time,
    ) -> Result<()> {
        let sql = "UPDATE card_census SET taken_at = $2 WHERE taken_at = $1";
        if self.execute(sql, &[&last, &now]).await? == 1 {
            self.insert_rows(differences, "").await?;
        }
        Ok(())
    }

    pub(crate) async fn count(&mut self, changes: CountChanges) -> Result<()> {
        let changed = changes.0.into_iter().filter(|(_, counts)| *counts != CardCounts::default());
        let rows: Vec<_> =
            changed.map(|(segment, counts)| SegmentCount { segment, counts }).collect();
        if rows.is_empty() { Ok(()) } else { self.insert_rows(&rows, "").await }
    }
}

impl Segment {
    pub fn profile(&self) -> Profile {
        let Self { account, card_category, real_name_status, network_status } = self.clone();
        Profile { account, card_category, real_name_status, network_status, ..Profile::default() }
    }

    pub(crate) fn of(profile: &Profile) -> Self {
        let Profile { card_category, real_name_status, network_status, .. } = *profile;
        Self { account: profile.account.clone(), card_category, real_name_status, network_status }
    }
}

impl CardCounts {
    pub fn failing_at(&self, job: Job) -> i64 {
        match job {
            Job::RealName => self.failing_realname,
            Job::CardData => self.failing_carddata,
            _ => 0,
        }
    }

    fn of(card: &Card) -> Self {
        let error = card.last_error.as_deref();
        let at = |job: Job| error.is_some_and(|error| error.starts_with(<&str>::from(job))).into();
        Self {
            cards: 1,
            failing: error.is_some().into(),
            failing_realname: at(Job::RealName),
            failing_carddata: at(Job::CardData),
        }
    }
}

impl CountChanges {
    pub fn added<'a>(profiles: impl Iterator<Item = &'a Profile>) -> Self {
        let (mut changes, one) = (Self::default(), CardCounts { cards: 1, ..Default::default() });
        profiles.for_each(|profile| changes.add(Segment::of(profile), one, 1));
        changes
    }

    pub fn edited(pairs: &[(&Card, &Card)]) -> Self {
        let mut changes = Self::default();
        for (before, after) in pairs {
            if before.profile != after.profile || before.last_error != after.last_error {
                changes.add_card(before, -1);
                changes.add_card(after, 1);
            }
        }
        changes
    }

    pub fn removed(cards: &[Card]) -> Self {
        let mut changes = Self::default();
        cards.iter().for_each(|card| changes.add_card(card, -1));
        changes
    }

    fn add_card(&mut self, card: &Card, sign: i64) {
        self.add(Segment::of(&card.profile), CardCounts::of(card), sign);
    }

    fn add(&mut self, segment: Segment, counts: CardCounts, sign: i64) {
        let sum = self.0.entry(segment).or_default();
        sum.cards += sign * counts.cards;
        sum.failing += sign * counts.failing;
        sum.failing_realname += sign * counts.failing_realname;
        sum.failing_carddata += sign * counts.failing_carddata;
    }
}

fn sums_of(source: &str) -> String {
    let segment = Segment::names();
    let columns = CardCounts::columns();
    let sums: Vec<_> =
        columns.iter().map(|column| format!("CAST(sum({}) AS BIGINT)", column.name)).collect();
    format!("SELECT {segment}, {} FROM {source} GROUP BY {segment}", sums.join(", "))
}
