//! A card's past: its usage by day, and its timeline.

use chrono::{Datelike, NaiveDate};
use serde::Deserialize;
use simpoll_core::{DayUsage, Event, Iccid};
use utoipa::IntoParams;

use crate::{Engine, Error, Page, Paging, Result};

#[derive(Debug, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Days {
    /// The first day, in the account's time zone.
    pub from: Option<NaiveDate>,
    /// The last day.
    pub to: Option<NaiveDate>,
}

impl Days {
    /// Days are stored as text, which sorts rightly only for years of four digits.
    pub(crate) fn bounds(&self) -> (NaiveDate, NaiveDate) {
        let [first, last] =
            [1000, 9999].map(|year| NaiveDate::from_yo_opt(year, 1).unwrap_or_default());
        (self.from.unwrap_or(first).clamp(first, last), self.to.unwrap_or(last).clamp(first, last))
    }
}

impl Engine {
    /// The days with usage, the newest first.
    pub async fn usage(
        &self,
        iccid: &Iccid,
        days: &Days,
        paging: &Paging,
    ) -> Result<Page<DayUsage>> {
        let limit = paging.limit()?;
        let cursor = paging
            .key()?
            .and_then(|key| NaiveDate::from_num_days_from_ce_opt(key.try_into().ok()?));
        let to = days.to.into_iter().chain(cursor.and_then(|day| day.pred_opt())).min();
        let (from, to) = Days { to, ..*days }.bounds();

        let mut db = self.store.read().await?;
        let mut card = db.card(iccid).await?.ok_or(Error::NotFound("card"))?;
        // Between the two reads a day may move from the card's row to the table, and count twice.
        let mut items = loop {
            let items = db.usage_days(card.id, from, to, limit + 1).await?;
            let day = card.meter.usage_day;
            card = db.card(iccid).await?.ok_or(Error::NotFound("card"))?;
            if card.meter.usage_day == day {
                break items;
            }
        };
        if let Some(open) = card.meter.open_day().filter(|open| (from..=to).contains(&open.day)) {
            match items.binary_search_by(|usage| open.day.cmp(&usage.day)) {
                Ok(at) => items[at].used_bytes += open.used_bytes,
                Err(at) => items.insert(at, open),
            }
        }
        Ok(Page::cut(items, limit, |usage| usage.day.num_days_from_ce().into()))
    }

    /// The newest first. It includes the events of the card's pool.
    pub async fn timeline(&self, iccid: &Iccid, paging: &Paging) -> Result<Page<Event>> {
        let (limit, before) = (paging.limit()?, paging.before()?);
        let mut db = self.store.read().await?;
        let card = db.card(iccid).await?.ok_or(Error::NotFound("card"))?;
        Ok(Page::cut(db.timeline(&card, before, limit + 1).await?, limit, |event| event.id))
    }
}
