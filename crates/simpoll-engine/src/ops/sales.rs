//! The transaction that turns orders into packages, each reference at most once.

use std::collections::HashMap;

use serde_json::json;
use simpoll_core::{Caller, Iccid, Owner, Package, PackageId, Time, Urgency};
use simpoll_store::{Db, PlacedOrder};

use crate::{Engine, Error, Order, Result, Sale, books::Books};

const ATTEMPTS: usize = 5;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Channel {
    /// One order that somebody waits for. It is audited.
    Shop,
    Bulk,
    /// Orders for unknown cards are parked.
    Import {
        dry_run: bool,
    },
}

/// The orders of one transaction, as far as they have been taken.
struct Till {
    /// By reference: the earlier orders, and the new ones.
    known: HashMap<String, Entry>,
    /// The references whose rows are to be written, in the order in which they came.
    unwritten: Vec<String>,
    packages: Vec<Package>,
}

struct Entry {
    order: Order,
    plan: Plan,
    stored: bool,
}

/// What becomes of an order. The numbers are indices of new packages, which have no id yet.
#[derive(Clone, Copy)]
enum Plan {
    New(usize),
    /// It repeats an order of the same transaction.
    Same(usize),
    Done(Sale),
}

impl Engine {
    /// Answers with a result for each order.
    pub(super) async fn sell(
        &self,
        caller: &Caller,
        orders: &[Order],
        channel: Channel,
    ) -> Result<Vec<Result<Sale>>> {
        use simpoll_store::Error::{Contention, Duplicate};
        for _ in 1..ATTEMPTS {
            match self.try_to_sell(caller, orders, channel).await {
                // Another request took a reference first, and the next attempt will find it.
                Err(Duplicate(_) | Contention(_)) => {}
                outcome => return Ok(outcome?),
            }
        }
        Ok(self.try_to_sell(caller, orders, channel).await?)
    }

    async fn try_to_sell(
        &self,
        caller: &Caller,
        orders: &[Order],
        channel: Channel,
    ) -> simpoll_store::Result<Vec<Result<Sale>>> {
        let sound: Vec<&Order> = orders.iter().filter(|order| order.check().is_ok()).collect();
        let iccids: Vec<Iccid> = sound.iter().filter_map(|order| order.iccid.clone()).collect();
        let mut db = self.store.begin().await?;
        let cards = db.lock_cards_named(&iccids).await?;
        let card_ids: HashMap<_, _> =
            cards.iter().map(|card| (card.iccid.clone(), card.id)).collect();
        let mut till = Till::open(&mut db, &sound).await?;
        let fresh = sound.iter().filter(|order| matches!(till.recall(order, self.now()), Ok(None)));
        let names = fresh.filter_map(|order| Some((order.pool.as_deref()?, self.usual_account())));
        let pool_ids = self.ensure_pools(&mut db, names.collect()).await?;
        let pools: Vec<_> = pool_ids.values().copied().collect();
        let mut books = Books::open(self, &mut db, cards, &pools).await?;
        books.sign(caller, None);

        let take = |order: &Order| {
            order.check()?;
            let card = order.iccid.as_ref().and_then(|iccid| card_ids.get(iccid).copied());
            let pool = order.pool.as_ref().and_then(|name| pool_ids.get(name).copied());
            till.take(&mut books, order, card.map(Owner::Card).or(pool.map(Owner::Pool)), channel)
        };
        let plans: Vec<Result<Plan>> = orders.iter().map(take).collect();
        books.add_packages(&mut db, &mut till.packages).await?;
        till.write_references(&mut db, books.now).await?;
        if let (Channel::Shop, [package]) = (channel, &till.packages[..]) {
            let detail = json!({ "after": orders[0] });
            self.audit(&mut db, caller, "package.create", package.id, detail).await?;
        }
        books.judge_all(if channel == Channel::Shop { Urgency::Prompt } else { Urgency::Bulk });
        if channel != (Channel::Import { dry_run: true }) && plans.iter().any(Result::is_ok) {
            books.commit(db).await?;
        }
        Ok(plans.into_iter().map(|plan| plan.map(|plan| till.sale(plan))).collect())
    }
}

impl Till {
    async fn open(db: &mut Db, orders: &[&Order]) -> simpoll_store::Result<Self> {
        let references: Vec<_> =
            orders.iter().filter_map(|order| order.reference.as_deref()).collect();
        let known = db.orders(&references).await?.into_iter().map(|placed| {
            let plan = Plan::Done(placed.package_id.map_or(Sale::Parked, Sale::Repeated));
            (placed.reference.clone(), Entry { order: placed.into(), plan, stored: true })
        });
        Ok(Self { known: known.collect(), unwritten: Vec::new(), packages: Vec::new() })
    }

    /// What became of the same order before. Only a new one has its terms held to the clock.
    fn recall(&self, order: &Order, now: Time) -> Result<Option<Plan>> {
        let Some(earlier) = order.reference.as_ref().and_then(|it| self.known.get(it)) else {
            return Ok(order.terms.check(now).map(|()| None)?);
        };
        let Order { iccid, pool, terms, .. } = &earlier.order;
        if (iccid, pool, terms) != (&order.iccid, &order.pool, &order.terms) {
            let message = "this reference was used for a different order".into();
            return Err(Error::Conflict { code: "reference_conflict", message });
        }
        Ok(Some(if let Plan::New(at) = earlier.plan { Plan::Same(at) } else { earlier.plan }))
    }

    fn take(
        &mut self,
        books: &mut Books<'_>,
        order: &Order,
        owner: Option<Owner>,
        channel: Channel,
    ) -> Result<Plan> {
        let now = books.now;
        let owner = owner.and_then(|owner| Some((owner, books.wallet(owner)?)));
        let parks = matches!(channel, Channel::Import { .. }) && order.reference.is_some();
        let plan = match (self.recall(order, now)?, owner) {
            (None | Some(Plan::Done(Sale::Parked)), Some((owner, wallet))) => {
                wallet.admits(&order.terms, now)?;
                self.packages.push(Package::new(PackageId::default(), owner, &order.terms, now));
                Plan::New(self.packages.len() - 1)
            }
            (Some(earlier), _) => return Ok(earlier),
            (None, None) if order.pool.is_some() => return Err(Error::NotFound("pool")),
            (None, None) if parks => Plan::Done(Sale::Parked),
            (None, None) => return Err(Error::NotFound("card")),
        };
        if let Some(reference) = &order.reference {
            let stored = self.known.contains_key(reference);
            self.known.insert(reference.clone(), Entry { order: order.clone(), plan, stored });
            self.unwritten.push(reference.clone());
        }
        Ok(plan)
    }

    async fn write_references(&self, db: &mut Db, now: Time) -> simpoll_store::Result<()> {
        let (mut rows, mut unparked) = (Vec::new(), Vec::new());
        for (reference, position) in self.unwritten.iter().zip(now.timestamp_micros()..) {
            let Entry { order, plan, stored } = &self.known[reference];
            let Order { iccid, pool, terms, .. } = order.clone();
            let package_id =
                if let Plan::New(at) = plan { Some(self.packages[*at].id) } else { None };
            unparked.extend(stored.then_some(reference.as_str()));
            rows.push(PlacedOrder {
                reference: reference.clone(),
                package_id,
                position,
                iccid,
                pool,
                terms,
            });
        }
        db.delete_orders(&unparked).await?;
        db.insert_orders(&rows).await
    }

    fn sale(&self, plan: Plan) -> Sale {
        match plan {
            Plan::New(at) => Sale::Created(self.packages[at].id),
            Plan::Same(at) => Sale::Repeated(self.packages[at].id),
            Plan::Done(sale) => sale,
        }
    }
}
