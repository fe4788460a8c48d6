//! Finding, correcting and ending packages.

use std::collections::HashMap;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use simpoll_core::{
    Caller, Iccid, InvalidPackage, Package, PackageEdit, PackageId, PackageState, Time, Urgency,
    Wallet,
};
use simpoll_store::Db;
use utoipa::{IntoParams, ToSchema};

use super::check_reason;
use crate::{Engine, Error, Page, Paging, Result, books::Books};

#[derive(Debug, Serialize, ToSchema)]
pub struct PackageView {
    #[serde(flatten)]
    pub package: Package,
    pub iccid: Option<Iccid>,
    pub pool: Option<String>,
    pub reference: Option<String>,
    /// What can be used right now.
    pub remaining_bytes: i64,
    /// When that is expected to be used up. Null if not within a year, or not before it renews or
    /// expires.
    #[schema(required)]
    pub runs_out_at: Option<DateTime<Utc>>,
}

#[derive(Clone, Debug, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct PackageFilter {
    /// The card's own packages, without its pool's.
    pub iccid: Option<Iccid>,
    pub pool: Option<String>,
    pub reference: Option<String>,
    pub state: Option<PackageState>,
}

#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Adjustment {
    /// Added to `used_bytes`. A negative number gives allowance back.
    pub bytes: i64,
    pub reason: String,
}

impl Engine {
    /// The oldest first.
    pub async fn packages(
        &self,
        filter: &PackageFilter,
        paging: &Paging,
    ) -> Result<Page<PackageView>> {
        let (after, limit) = (PackageId(paging.key()?.unwrap_or(0)), paging.limit()?);
        let mut db = self.store.read().await?;
        let mut packages = candidates(&mut db, filter, after, limit + 1).await?;
        packages.retain(|it| it.id > after && filter.state.is_none_or(|state| state == it.state));
        packages.truncate(limit as usize + 1);
        let mut views = views(&mut db, packages).await?;
        views.retain(|view| {
            (filter.iccid.is_none() || filter.iccid == view.iccid)
                && (filter.pool.is_none() || filter.pool == view.pool)
        });
        Ok(Page::cut(views, limit, |view| view.package.id.0))
    }

    pub async fn package(&self, id: PackageId) -> Result<PackageView> {
        let mut db = self.store.read().await?;
        let package = db.package(id).await?;
        views(&mut db, package.into_iter().collect()).await?.pop().ok_or(Error::NotFound("package"))
    }

    pub async fn edit_package(
        &self,
        caller: &Caller,
        id: PackageId,
        edit: PackageEdit,
    ) -> Result<PackageView> {
        let change = |wallet: &mut Wallet, now| wallet.edit(id, &edit, now);
        self.change_package(caller, id, ("package.update", None, json!(edit)), change).await?;
        self.package(id).await
    }

    pub async fn adjust_package(
        &self,
        caller: &Caller,
        id: PackageId,
        adjustment: Adjustment,
    ) -> Result<PackageView> {
        let Adjustment { bytes, reason } = adjustment;
        if reason.trim().is_empty() {
            return Err(Error::Invalid("reason must say why the balance is adjusted".into()));
        }
        let change = |wallet: &mut Wallet, now| wallet.adjust(id, bytes, now);
        self.change_package(
            caller,
            id,
            ("package.adjust", Some(&reason), json!({ "bytes": bytes })),
            change,
        )
        .await?;
        self.package(id).await
    }

    pub async fn void_package(
        &self,
        caller: &Caller,
        id: PackageId,
        reason: Option<&str>,
    ) -> Result<PackageView> {
        let change = |wallet: &mut Wallet, now| {
            wallet.void(id, now);
            Ok(())
        };
        self.change_package(caller, id, ("package.void", reason, Value::Null), change).await?;
        self.package(id).await
    }

    pub async fn delete_package(&self, caller: &Caller, id: PackageId) -> Result<()> {
        let change = |wallet: &mut Wallet, now| {
            wallet.remove(id, now);
            Ok(())
        };
        self.change_package(caller, id, ("package.delete", None, Value::Null), change).await
    }

    async fn change_package(
        &self,
        caller: &Caller,
        id: PackageId,
        (action, reason, after): (&str, Option<&str>, Value),
        change: impl FnOnce(&mut Wallet, Time) -> Result<(), InvalidPackage>,
    ) -> Result<()> {
        check_reason(reason)?;
        // Between finding the owner and locking it, a replacement may have moved the package.
        loop {
            let mut db = self.store.begin().await?;
            let found = db.package(id).await?.ok_or(Error::NotFound("package"))?;
            let cards = db.lock_cards(found.card_id.as_slice()).await?;
            let mut books = Books::open(self, &mut db, cards, found.pool_id.as_slice()).await?;
            books.sign(caller, reason);
            let now = books.now;
            let wallet = books.wallet(found.owner()).ok_or(Error::NotFound("package"))?;
            let Some(before) = wallet.get(id) else { continue };
            let detail = json!({ "before": before, "after": after, "reason": reason });
            change(wallet, now)?;
            books.judge_all(Urgency::Prompt);
            self.audit(&mut db, caller, action, id, detail).await?;
            books.commit(db).await?;
            return Ok(());
        }
    }
}

/// Uses the most telling condition.
async fn candidates(
    db: &mut Db,
    filter: &PackageFilter,
    after: PackageId,
    most: u32,
) -> Result<Vec<Package>> {
    Ok(if let Some(reference) = &filter.reference {
        match db.orders(&[reference]).await?.pop().and_then(|order| order.package_id) {
            Some(id) => db.package(id).await?.into_iter().collect(),
            None => Vec::new(),
        }
    } else if let Some(iccid) = &filter.iccid {
        let card = db.card(iccid).await?.map(|card| card.id);
        db.packages_of(card.as_slice(), &[]).await?
    } else if let Some(name) = &filter.pool {
        let pool = db.pools_named(&[name]).await?.pop().map(|pool| pool.id);
        db.packages_of(&[], pool.as_slice()).await?
    } else {
        db.packages_after(filter.state, after, most).await?
    })
}

pub(crate) async fn views(db: &mut Db, packages: Vec<Package>) -> Result<Vec<PackageView>> {
    let ids: Vec<_> = packages.iter().map(|package| package.id).collect();
    let cards: Vec<_> = packages.iter().filter_map(|package| package.card_id).collect();
    let pools: Vec<_> = packages.iter().filter_map(|package| package.pool_id).collect();
    let mut references: HashMap<_, _> = db.references_of(&ids).await?.into_iter().collect();
    let mut wallets: HashMap<_, Vec<Package>> = HashMap::new();
    for package in db.packages_of(&cards, &pools).await? {
        wallets.entry(package.owner()).or_default().push(package);
    }
    let cards: HashMap<_, _> = db.cards(&cards).await?.into_iter().map(|it| (it.id, it)).collect();
    let pools: HashMap<_, _> = db.pools(&pools).await?.into_iter().map(|it| (it.id, it)).collect();
    let view = |package: Package| {
        let card = package.card_id.and_then(|id| cards.get(&id));
        let pool = package.pool_id.and_then(|id| pools.get(&id));
        let pace = card.map(|card| &card.pace).or(pool.map(|pool| &pool.pace));
        let wallet = wallets.get(&package.owner());
        PackageView {
            iccid: card.map(|card| card.iccid.clone()),
            pool: pool.map(|pool| pool.name.clone()),
            reference: references.remove(&package.id),
            remaining_bytes: package.remaining_bytes(),
            runs_out_at: wallet.zip(pace).and_then(|(all, pace)| package.runs_out_at(all, pace)),
            package,
        }
    };
    Ok(packages.into_iter().map(view).collect())
}
