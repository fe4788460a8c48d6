//! Lists of packages.
//!
//! Every row is sold under a reference, so that importing a file twice creates nothing.

use std::collections::HashMap;

use chrono_tz::Tz;
use sha2::{Digest, Sha256};
use simpoll_core::{AccountName, Caller, Iccid, Terms};
use simpoll_sheet::{Column, PackageRow, Row};
use simpoll_store::{ImportKind, Repeats};

use super::{Loader, Outcome, Step, Turn};
use crate::{Engine, Order, PackageView, Result, Sale, files::ListedPackage};

pub(super) struct Packages;

/// What the database knows about a chunk's rows.
struct Context {
    cards: HashMap<Iccid, AccountName>,
    pools: HashMap<String, AccountName>,
    /// By the reference that an export gives them.
    packages: HashMap<String, PackageView>,
}

impl Loader for Packages {
    const KIND: ImportKind = ImportKind::Packages;
    const AUDIT_ACTION: &str = "package.import";
    const COLUMNS: &[Column] = &PackageRow::COLUMNS;
    const CHUNK_ROWS: usize = 1000;

    type Item = PackageRow;

    /// A row with no reference gets one from its content, so a repeat of it is the same package.
    fn parse(_: &Engine, row: &Row, repeats: &mut Repeats) -> Result<Step<PackageRow>> {
        let mut package = match PackageRow::parse(row) {
            Ok(package) => package,
            Err(message) => return Ok(Step::Reject(message)),
        };
        if package.reference.is_none() {
            let digest = &Sha256::digest(package.identity())[..16];
            // Two equal top-ups and a row pasted twice look alike, and either guess costs money.
            if let Some(first) = repeats.note(digest, row.number() as i64, 0)? {
                return Ok(Step::Reject(format!(
                    "the row repeats row {}; to make it a second package, give it a reference",
                    first.row
                )));
            }
            package.reference = Some(format!("row:{}", hex::encode(digest)));
        }
        Ok(Step::Load(package))
    }

    async fn load(
        engine: &Engine,
        caller: &Caller,
        rows: &[PackageRow],
        dry_run: bool,
        turn: &Turn,
    ) -> Result<Vec<Outcome>> {
        turn.wait().await;
        let context = Context::of(engine, rows).await?;
        let mut orders = Vec::new();
        let settled =
            rows.iter().map(|row| context.order(engine, row).map(|order| orders.push(order)).err());
        let settled: Vec<Option<Outcome>> = settled.collect();
        let sales = engine.import_orders(caller, &orders, dry_run).await?;
        let mut sold = sales.into_iter().map(|sale| match sale {
            Ok(Sale::Created(_)) => Outcome::Created,
            Ok(Sale::Repeated(_)) => Outcome::Unchanged,
            Ok(Sale::Parked) => Outcome::WaitingForCard,
            Err(refusal) => Outcome::Rejected(refusal.to_string()),
        });
        Ok(settled.into_iter().filter_map(|outcome| outcome.or_else(|| sold.next())).collect())
    }
}

impl Context {
    async fn of(engine: &Engine, rows: &[PackageRow]) -> Result<Self> {
        let iccids: Vec<Iccid> = rows.iter().filter_map(|row| row.iccid.clone()).collect();
        let pools: Vec<&str> = rows.iter().filter_map(|row| row.pool.as_deref()).collect();
        let references: Vec<&str> =
            rows.iter().filter_map(|row| row.reference.as_deref()).collect();

        let mut db = engine.store.read().await?;
        let cards = db.existing_cards(&iccids).await?.into_iter();
        let pools = db.pools_named(&pools).await?.into_iter();
        let sold = db.orders(&references).await?.into_iter().filter_map(|order| order.package_id);
        let ids: Vec<_> =
            sold.chain(references.iter().copied().filter_map(ListedPackage::id_in)).collect();
        let packages = db.packages_with_ids(&ids).await?;
        let packages = crate::package_views(&mut db, packages).await?.into_iter();
        Ok(Self {
            cards: cards.map(|card| (card.iccid, card.profile.account)).collect(),
            pools: pools.map(|pool| (pool.name, pool.account)).collect(),
            packages: packages.map(|view| (ListedPackage::reference_of(&view), view)).collect(),
        })
    }

    /// The order that a row stands for, or else what has become of the row already.
    fn order(&self, engine: &Engine, row: &PackageRow) -> Result<Order, Outcome> {
        let terms = self.terms(engine, row)?;
        if let Some(view) =
            row.reference.as_ref().and_then(|reference| self.packages.get(reference))
        {
            // An export shows a package as it is now, which is not how it was ordered.
            if (&row.iccid, &row.pool, &terms)
                == (&view.iccid, &view.pool, &ListedPackage::terms_of(&view.package))
            {
                return Err(Outcome::Unchanged);
            }
            if view.reference.is_none() {
                let message = format!(
                    "package {} exists with other terms, and an import changes none",
                    view.package.id
                );
                return Err(Outcome::Rejected(message));
            }
        }
        let terms =
            Terms { opening_used_bytes: terms.opening_used_bytes.or(row.used_bytes), ..terms };
        let (iccid, pool, reference) = (row.iccid.clone(), row.pool.clone(), row.reference.clone());
        Ok(Order { iccid, pool, reference, terms, ..Order::default() })
    }

    /// Times that name no zone are in that of the card's or the pool's account.
    fn terms(&self, engine: &Engine, row: &PackageRow) -> Result<Terms, Outcome> {
        let zone = |account: &AccountName| -> Tz { engine.calendar(account).timezone };
        let card = row.iccid.as_ref().and_then(|iccid| self.cards.get(iccid));
        if let Some(account) = card.or_else(|| self.pools.get(row.pool.as_ref()?)) {
            return Ok(row.terms(zone(account)));
        }
        let terms = row.terms(zone(&engine.usual_account()));
        if engine.carriers.keys().any(|account| row.terms(zone(account)) != terms) {
            let message = "the dates depend on the account's time zone; import the cards first, or \
                write them like 2027-03-15T00:00:00+08:00";
            return Err(Outcome::Rejected(message.into()));
        }
        Ok(terms)
    }
}
