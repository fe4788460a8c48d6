//! How much each card used in a span of days.

use std::{collections::HashMap, sync::Arc};

use chrono::NaiveDate;
use serde::Deserialize;
use simpoll_core::{CardFilter, CardId, DayUsage};
use simpoll_sheet::Format;
use utoipa::IntoParams;

use super::{
    Download,
    download::{Cells, pages},
};
use crate::{Days, Engine, Error, Page, Paging, Result};

/// A card may have years of days.
const CARDS_AT_ONCE: usize = 200;

#[derive(Clone, Copy, Debug, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct UsageReport {
    /// The first day, in each account's time zone. The default is the earliest that is kept.
    pub from: Option<NaiveDate>,
    /// The last day. The default is today.
    pub to: Option<NaiveDate>,
    /// A row for each card and day with usage, instead of one for each card.
    #[serde(default)]
    pub daily: bool,
}

impl Engine {
    pub async fn export_usage(
        self: Arc<Self>,
        filter: CardFilter,
        report: UsageReport,
        format: Format,
    ) -> Result<Download> {
        if report.from.zip(report.to).is_some_and(|(from, to)| from > to) {
            return Err(Error::Invalid("`from` is after `to`".into()));
        }
        let mut header = vec!["iccid", "msisdn", "account", "used_bytes"];
        header.extend(report.daily.then_some("day"));
        let batches = pages(move |paging| {
            let (engine, filter) = (self.clone(), filter.clone());
            async move { engine.usage_rows(&filter, report, &paging).await }
        });
        Download::new("usage", format, &header, batches).await
    }

    async fn usage_rows(
        &self,
        filter: &CardFilter,
        report: UsageReport,
        paging: &Paging,
    ) -> Result<Page<Cells>> {
        let after = CardId(paging.key()?.unwrap_or(0));
        let (from, to) = Days { from: report.from, to: report.to }.bounds();
        let mut db = self.store.read().await?;
        let configs = self.fresh_configs(&mut db).await?;
        let found = db.find_cards(filter, &configs, after, CARDS_AT_ONCE).await?;
        let ids: Vec<CardId> = found.cards.iter().map(|card| card.id).collect();
        let mut usage: HashMap<CardId, Vec<DayUsage>> = HashMap::new();
        for (card, day) in db.usage_of_cards(&ids, from, to).await? {
            usage.entry(card).or_default().push(day);
        }

        let mut items = Vec::new();
        for card in found.cards {
            let days = usage.remove(&card.id).unwrap_or_default();
            let who: Cells = vec![
                card.iccid.to_string().into(),
                card.msisdn.into(),
                card.profile.account.to_string().into(),
            ];
            let row = |more: Cells| [who.clone(), more].concat();
            if report.daily {
                items.extend(
                    days.iter()
                        .map(|day| row(vec![day.used_bytes.into(), day.day.to_string().into()])),
                );
            } else {
                items.push(row(vec![days.iter().map(|day| day.used_bytes).sum::<i64>().into()]));
            }
        }
        Ok(Page { items, next_cursor: found.next.map(|id| id.to_string()) })
    }
}
