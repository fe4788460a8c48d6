//! Pools, and who is in them.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};
use serde_json::json;
use simpoll_core::{AccountName, Caller, CardFilter, CardId, Iccid, Package, PoolId, Urgency};
use simpoll_store::{Db, Pool};
use utoipa::{IntoParams, ToSchema};

use crate::{Engine, Error, Page, Paging, Result, books::Books};

const MOST_LISTED_CARDS: usize = 1000;

#[derive(Debug, Serialize, ToSchema)]
pub struct PoolView {
    #[serde(flatten)]
    pub pool: Pool,
    /// These three are sums over the packages that are running.
    pub allowance_bytes: i64,
    pub used_bytes: i64,
    pub remaining_bytes: i64,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PoolSettings {
    #[schema(min_length = 1, max_length = 100)]
    pub name: Option<String>,
    /// The account by whose cycle day and time zone the pool's packages renew.
    pub account: Option<AccountName>,
}

#[derive(Debug, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct PoolFilter {
    pub name: Option<String>,
}

/// Give one of the two.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Members {
    #[schema(max_items = 1000)]
    pub iccids: Option<Vec<Iccid>>,
    pub filter: Option<CardFilter>,
}

impl Engine {
    pub async fn pools(&self, filter: &PoolFilter, paging: &Paging) -> Result<Page<PoolView>> {
        let (after, limit) = (PoolId(paging.key()?.unwrap_or(0)), paging.limit()?);
        let mut db = self.store.read().await?;
        let pools = match &filter.name {
            Some(name) => db.pools_named(&[name]).await?,
            None => db.pools_after(after, limit + 1).await?,
        };
        Ok(Page::cut(views(&mut db, pools).await?, limit, |view| view.pool.id.0))
    }

    pub async fn pool(&self, id: PoolId) -> Result<PoolView> {
        let mut db = self.store.read().await?;
        let pools = db.pools(&[id]).await?;
        views(&mut db, pools).await?.pop().ok_or(Error::NotFound("pool"))
    }

    pub async fn create_pool(&self, caller: &Caller, settings: PoolSettings) -> Result<PoolView> {
        let name = settings.name.as_deref().unwrap_or_default();
        check_pool_name(name)?;
        let account = settings.account.clone().unwrap_or_else(|| self.usual_account());
        self.check_account(&account)?;
        let mut db = self.store.begin().await?;
        let id =
            db.insert_pools(&[self.new_pool(name, account)]).await?.pop().ok_or_else(name_taken)?;
        self.audit(&mut db, caller, "pool.create", id, json!({ "after": settings })).await?;
        db.commit().await?;
        self.pool(id).await
    }

    pub async fn edit_pool(
        &self,
        caller: &Caller,
        id: PoolId,
        settings: PoolSettings,
    ) -> Result<PoolView> {
        settings.name.as_deref().map_or(Ok(()), check_pool_name)?;
        settings.account.iter().try_for_each(|account| self.check_account(account))?;
        let mut db = self.store.begin().await?;
        let mut books = Books::open(self, &mut db, Vec::new(), &[id]).await?;
        books.sign(caller, None);
        let pool = books.pool(id).ok_or(Error::NotFound("pool"))?;
        let detail = json!({ "before": pool, "after": settings });
        settings.name.into_iter().for_each(|name| pool.name = name);
        if let Some(account) = settings.account.filter(|account| *account != pool.account) {
            books.move_pool(id, account);
        }
        books.judge_all(Urgency::Soon);
        self.audit(&mut db, caller, "pool.update", id, detail).await?;
        match books.commit(db).await {
            Err(simpoll_store::Error::Duplicate(_)) => return Err(name_taken()),
            outcome => outcome?,
        };
        self.pool(id).await
    }

    /// Its packages go with it.
    pub async fn delete_pool(&self, caller: &Caller, id: PoolId) -> Result<()> {
        let mut db = self.store.begin().await?;
        let pool = db.lock_pools(&[id]).await?.pop().ok_or(Error::NotFound("pool"))?;
        if !db.pool_members(id, CardId(0), 1).await?.is_empty() {
            let message = "the pool still has members".into();
            return Err(Error::Conflict { code: "pool_has_members", message });
        }
        let packages = db.packages_of(&[], &[id]).await?;
        db.delete_packages(&packages.iter().map(|package| package.id).collect::<Vec<_>>()).await?;
        db.delete_pool(id).await?;
        self.audit(
            &mut db,
            caller,
            "pool.delete",
            id,
            json!({ "before": pool, "packages": packages }),
        )
        .await?;
        Ok(db.commit().await?)
    }

    /// Adds cards, which leave any other pool, or takes cards out.
    pub async fn change_members(
        &self,
        caller: &Caller,
        id: PoolId,
        members: Members,
        joining: bool,
    ) -> Result<PoolView> {
        self.pool(id).await?;
        let action = if joining { "pool.add_members" } else { "pool.remove_members" };
        match (&members.iccids, &members.filter) {
            (Some(iccids), None) if iccids.len() <= MOST_LISTED_CARDS => {
                let found: HashMap<Iccid, CardId> =
                    self.store.read().await?.cards_named(iccids).await?.into_iter().collect();
                if let Some(unknown) = iccids.iter().find(|iccid| !found.contains_key(iccid)) {
                    return Err(Error::Invalid(format!("there is no card {unknown}")));
                }
                self.audit_alone(caller, action, id, json!(members)).await?;
                self.move_cards(caller, id, found.into_values().collect(), joining).await?;
            }
            (None, Some(filter)) => {
                self.audit_alone(caller, action, id, json!(members)).await?;
                let mut next = Some(CardId(0));
                while let Some(after) = next {
                    let found = self.find_step(filter, after).await?;
                    self.move_cards(
                        caller,
                        id,
                        found.cards.iter().map(|card| card.id).collect(),
                        joining,
                    )
                    .await?;
                    next = found.next;
                }
            }
            _ => {
                let message = format!("give either up to {MOST_LISTED_CARDS} iccids or a filter");
                return Err(Error::Invalid(message));
            }
        }
        self.pool(id).await
    }

    /// Finds pools by name, and makes the missing ones, each with the account beside its name.
    pub(crate) async fn ensure_pools(
        &self,
        db: &mut Db,
        mut wanted: BTreeMap<&str, AccountName>,
    ) -> simpoll_store::Result<HashMap<String, PoolId>> {
        if wanted.is_empty() {
            return Ok(HashMap::new());
        }
        let names: Vec<&str> = wanted.keys().copied().collect();
        for pool in db.pools_named(&names).await? {
            wanted.remove(pool.name.as_str());
        }
        let missing = wanted.into_iter().map(|(name, account)| self.new_pool(name, account));
        db.insert_pools(&missing.collect::<Vec<_>>()).await?;
        Ok(db.pools_named(&names).await?.into_iter().map(|pool| (pool.name, pool.id)).collect())
    }

    /// The account of a pool that names none: `default`, or else the first.
    pub(crate) fn usual_account(&self) -> AccountName {
        let mut accounts = self.carriers.keys();
        accounts
            .clone()
            .find(|account| account.is_default())
            .or(accounts.next())
            .cloned()
            .unwrap_or_default()
    }

    async fn move_cards(
        &self,
        caller: &Caller,
        pool: PoolId,
        ids: Vec<CardId>,
        joining: bool,
    ) -> Result<()> {
        simpoll_store::retrying(|| async {
            let mut db = self.store.begin().await?;
            let mut cards = db.lock_cards(&ids).await?;
            cards.retain(|card| (card.pool_id == Some(pool)) != joining);
            let mut books = Books::open(self, &mut db, cards, &[pool]).await?;
            books.sign(caller, None);
            if books.pool(pool).is_some() {
                (0..books.cards.len()).for_each(|at| books.set_pool(at, joining.then_some(pool)));
            }
            books.judge_all(Urgency::Soon);
            books.commit(db).await
        })
        .await?;
        Ok(())
    }

    fn new_pool(&self, name: &str, account: AccountName) -> Pool {
        Pool {
            id: PoolId::default(),
            name: name.into(),
            account,
            members: 0,
            pace: Default::default(),
            created_at: self.now(),
        }
    }
}

pub(super) fn check_pool_name(name: &str) -> Result<()> {
    let sound = (1..=100).contains(&name.chars().count())
        && name.trim() == name
        && !name.contains(char::is_control);
    let message = "a pool's name is 1 to 100 characters on one line, with no space at either end";
    sound.then_some(()).ok_or_else(|| Error::Invalid(message.into()))
}

fn name_taken() -> Error {
    Error::Conflict { code: "pool_exists", message: "a pool with this name exists already".into() }
}

async fn views(db: &mut Db, pools: Vec<Pool>) -> Result<Vec<PoolView>> {
    let ids: Vec<PoolId> = pools.iter().map(|pool| pool.id).collect();
    let mut packages = db.packages_of(&[], &ids).await?;
    packages.retain(|package| package.has_started() && !package.has_ended());
    let view = |pool: Pool| {
        let own = packages.iter().filter(|package| package.pool_id == Some(pool.id));
        let sum = |size: fn(&Package) -> i64| own.clone().map(size).fold(0, i64::saturating_add);
        PoolView {
            allowance_bytes: sum(|package| package.allowance_bytes),
            used_bytes: sum(|package| package.used_bytes),
            remaining_bytes: sum(Package::remaining_bytes),
            pool: pool.clone(),
        }
    };
    Ok(pools.into_iter().map(view).collect())
}
