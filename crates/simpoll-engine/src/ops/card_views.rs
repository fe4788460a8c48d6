//! Cards as the API shows them, with what their packages and commands say.

use std::collections::HashMap;

use chrono::{DateTime, Utc};
use serde::Serialize;
use simpoll_core::{Card, Command, ConfigId, Configs, Hold, Owner, Package, Wallet};
use simpoll_store::Db;
use utoipa::ToSchema;

use crate::{Engine, Error, Result};

#[derive(Debug, Serialize, ToSchema)]
pub struct CardView {
    #[serde(flatten)]
    pub card: Card,
    /// Null if no enabled config matches, so that the card is not polled.
    #[schema(required)]
    pub matched_config_id: Option<ConfigId>,
    /// The name of its pool.
    pub pool: Option<String>,
    /// What its own packages and its pool's have left. Null if there are none.
    #[schema(required)]
    pub remaining_bytes: Option<i64>,
    /// When that is expected to be used up. Null if not within a year, or not before a renewal or
    /// an expiry.
    #[schema(required)]
    pub runs_out_at: Option<DateTime<Utc>>,
    /// This cycle's usage past those packages.
    pub cycle_overage_bytes: i64,
    pub holds: Vec<Hold>,
    /// Whether the card's stop is one that simpoll made or adopted, and so will undo.
    pub our_stop: bool,
    /// The stop, resume or activation that the carrier has not confirmed yet.
    pub command: Option<Command>,
}

impl Engine {
    pub(crate) async fn card_view(&self, card: Card) -> Result<CardView> {
        let mut db = self.store.read().await?;
        self.card_views(&mut db, vec![card], &self.configs())
            .await?
            .pop()
            .ok_or(Error::NotFound("card"))
    }

    pub(crate) async fn card_views(
        &self,
        db: &mut Db,
        cards: Vec<Card>,
        configs: &Configs,
    ) -> Result<Vec<CardView>> {
        let ids: Vec<_> = cards.iter().map(|card| card.id).collect();
        let pool_ids: Vec<_> = cards.iter().filter_map(|card| card.pool_id).collect();
        let mut packages: HashMap<Owner, Vec<Package>> = HashMap::new();
        for package in db.packages_of(&ids, &pool_ids).await? {
            packages.entry(package.owner()).or_default().push(package);
        }
        let mut commands: HashMap<_, _> = db
            .commands_of(&ids)
            .await?
            .into_iter()
            .map(|command| (command.card_id, command))
            .collect();
        let pools = db.pools(&pool_ids).await?;

        let now = self.now();
        let mut remaining = |owner, account: &_, pace: &_| {
            let mut wallet = Wallet::new(packages.remove(&owner)?, self.calendar(account));
            wallet.advance(now);
            let bytes = wallet.packages.iter().map(Package::remaining_bytes);
            Some((bytes.fold(0, i64::saturating_add), wallet.runs_out_at(pace)))
        };
        let pools: HashMap<_, _> = (pools.into_iter())
            .map(|pool| {
                (pool.id, (remaining(Owner::Pool(pool.id), &pool.account, &pool.pace), pool.name))
            })
            .collect();
        let view = |card: Card| {
            let (shared, pool) = card.pool_id.and_then(|id| pools.get(&id).cloned()).unzip();
            let own = remaining(Owner::Card(card.id), &card.profile.account, &card.pace);
            let sources = || own.into_iter().chain(shared.flatten());
            // Whichever lasts longer decides.
            let ends = sources().filter(|(bytes, _)| *bytes > 0).map(|(_, end)| end);
            CardView {
                matched_config_id: configs.matching_id(&card.profile),
                pool,
                remaining_bytes: sources().map(|(bytes, _)| bytes).reduce(i64::saturating_add),
                runs_out_at: ends.reduce(|one, other| Some(one?.max(other?))).flatten(),
                cycle_overage_bytes: card.meter.overage_bytes(),
                holds: card.standing.holds().to_vec(),
                our_stop: card.standing.is_our_stop(),
                command: commands.remove(&card.id),
                card,
            }
        };
        Ok(cards.into_iter().map(view).collect())
    }
}
