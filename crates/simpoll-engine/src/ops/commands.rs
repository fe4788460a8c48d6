//! The outbox as a whole, and the brakes on it.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};
use serde_json::json;
use simpoll_core::{
    AccountName, Caller, CardFilter, CardId, Command, CommandState, Iccid, NetworkStatus,
    StopReason, Urgency,
};
pub use simpoll_store::CommandFilter;
use utoipa::ToSchema;

use super::{BULK_STEP, check_reason};
use crate::{Engine, Page, Paging, Result, books::Books};

#[derive(Debug, Serialize, ToSchema)]
pub struct CommandView {
    pub iccid: Iccid,
    pub account: AccountName,
    pub network_status: NetworkStatus,
    pub stop_reasons: Vec<StopReason>,
    #[serde(flatten)]
    pub command: Command,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct BrakeView {
    pub account: AccountName,
    pub stop_reason: StopReason,
    pub budget: u32,
    /// Those that the brake let through.
    pub stops_last_hour: u32,
    /// The brake is on while there are any.
    pub held: i64,
}

/// With no condition, every held stop is released.
#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Release {
    pub account: Option<AccountName>,
    pub stop_reason: Option<StopReason>,
    pub filter: CardFilter,
    /// Free text for the timelines and the audit log.
    #[schema(max_length = 2000)]
    pub reason: Option<String>,
}

#[derive(Debug, Default, Serialize, ToSchema)]
pub struct Released {
    pub released: u64,
    /// Cards that, judged again, no longer need a stop.
    pub spared: u64,
}

impl Engine {
    pub async fn commands(
        &self,
        filter: &CommandFilter,
        paging: &Paging,
    ) -> Result<Page<CommandView>> {
        let (after, limit) = (CardId(paging.key()?.unwrap_or(0)), paging.limit()?);
        let mut db = self.store.read().await?;
        let ids = db.commanded_cards(filter, after, limit + 1).await?;
        let Page { items: ids, next_cursor } = Page::cut(ids, limit, |id| id.0);
        let mut commands: HashMap<_, _> = db
            .commands_of(&ids)
            .await?
            .into_iter()
            .map(|command| (command.card_id, command))
            .collect();
        let items = db.cards(&ids).await?.into_iter().filter_map(|card| {
            Some(CommandView {
                command: commands.remove(&card.id)?,
                iccid: card.iccid,
                account: card.profile.account,
                network_status: card.profile.network_status,
                stop_reasons: card.standing.stop_reasons,
            })
        });
        Ok(Page { items: items.collect(), next_cursor })
    }

    /// Those that hold a stop, or have let one through in the last hour.
    pub async fn brakes(&self) -> Result<Vec<BrakeView>> {
        let mut db = self.store.read().await?;
        let mut counts: BTreeMap<(AccountName, StopReason), (u32, i64)> = BTreeMap::new();
        for (account, reason, brake) in db.brakes().await? {
            counts.entry((account, reason)).or_default().0 = brake.stops_in_last_hour(self.now());
        }
        for (account, reason, held) in db.held_stops().await? {
            counts.entry((account, reason)).or_default().1 = held;
        }
        counts.retain(|_, counts| *counts != (0, 0));
        let policies = db.policies().await?;
        let mut views = Vec::new();
        for ((account, stop_reason), (stops_last_hour, held)) in counts {
            let budget = match policies.brake_budget(&account) {
                Some(budget) => budget,
                None => Self::default_brake_budget(&mut db, &account).await?,
            };
            views.push(BrakeView { account, stop_reason, budget, stops_last_hour, held });
        }
        Ok(views)
    }

    pub async fn release_stops(&self, caller: &Caller, release: Release) -> Result<Released> {
        check_reason(release.reason.as_deref())?;
        self.audit_alone(caller, "brake.release", "stops", json!(release)).await?;
        let (account, reason) = (release.account.clone(), release.stop_reason);
        let held = CommandFilter { state: Some(CommandState::Held), change: None, reason, account };
        let (mut tally, mut after) = (Released::default(), CardId(0));
        loop {
            let ids = self.store.read().await?.commanded_cards(&held, after, BULK_STEP).await?;
            let Some(&last) = ids.last() else { return Ok(tally) };
            let step =
                simpoll_store::retrying(|| self.release_step(caller, &release, &ids)).await?;
            tally.released += step.released;
            tally.spared += step.spared;
            after = last;
        }
    }

    async fn release_step(
        &self,
        caller: &Caller,
        release: &Release,
        ids: &[CardId],
    ) -> simpoll_store::Result<Released> {
        let mut db = self.store.begin().await?;
        let mut cards = db.lock_cards(ids).await?;
        let configs = self.fresh_configs(&mut db).await?;
        cards.retain(|card| release.filter.admits(card, &configs));
        let count = cards.len();
        let mut books = Books::open(self, &mut db, cards, &[]).await?;
        books.judge_all(Urgency::Bulk);
        books.sign(caller, release.reason.as_deref());
        let released = (0..count).filter(|&at| books.release(at)).count() as u64;
        books.commit(db).await?;
        Ok(Released { released, spared: count as u64 - released })
    }
}
