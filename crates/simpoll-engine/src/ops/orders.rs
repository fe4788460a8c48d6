//! Selling packages: one, one for each card of a filter, or a file of them.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize, de::IgnoredAny};
use serde_json::json;
use simpoll_core::{Caller, CardFilter, CardId, Iccid, Owner, Package, PackageId, Terms, Urgency};
use simpoll_store::{Db, PlacedOrder};
use tracing::warn;
use utoipa::ToSchema;

use super::{check_length, pools::check_pool_name};
use crate::{Engine, Error, PackageView, Result, books::Books};

const LONGEST_REFERENCE: usize = 200;

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Order {
    /// Give this or `pool`.
    pub iccid: Option<Iccid>,
    /// The pool's name. A new name makes a new pool.
    pub pool: Option<String>,
    /// Your order id. Sent again it answers with the same package, or with 409 if the rest differs.
    #[schema(min_length = 1, max_length = 200)]
    pub reference: Option<String>,
    #[serde(flatten)]
    pub terms: Terms,
    #[serde(flatten, skip_serializing)]
    #[schema(ignore)]
    pub unknown_fields: BTreeMap<String, IgnoredAny>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct BulkOrder {
    pub filter: CardFilter,
    /// Each card's package gets this, a colon and the ICCID as its reference. So a call that was
    /// cut off can be repeated, and gives no card a second package.
    #[schema(min_length = 1, max_length = 170)]
    pub reference: String,
    #[serde(flatten)]
    pub terms: Terms,
    #[serde(flatten, skip_serializing)]
    #[schema(ignore)]
    unknown_fields: BTreeMap<String, IgnoredAny>,
}

#[derive(Debug, Default, Serialize, ToSchema)]
pub struct BulkSale {
    pub created: u64,
    /// Cards that already had this package.
    pub unchanged: u64,
    pub rejected: u64,
    pub first_error: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sale {
    Created(PackageId),
    /// The reference was known.
    Repeated(PackageId),
    /// It waits for its card to be imported.
    Parked,
}

#[derive(Clone, Copy, PartialEq)]
enum Channel {
    /// One order that somebody waits for. It is audited.
    Shop,
    Bulk,
    /// Orders for unknown cards are parked.
    Import {
        dry_run: bool,
    },
}

impl Engine {
    /// Also answers whether the package is new.
    pub async fn create_package(
        &self,
        caller: &Caller,
        order: Order,
    ) -> Result<(PackageView, bool)> {
        let sale = self.sell(caller, &[order], Channel::Shop).await?.remove(0)?;
        match sale {
            Sale::Created(id) => Ok((self.package(id).await?, true)),
            Sale::Repeated(id) => Ok((self.package(id).await?, false)),
            Sale::Parked => Err(Error::NotFound("card")),
        }
    }

    pub async fn create_packages(&self, caller: &Caller, bulk: BulkOrder) -> Result<BulkSale> {
        refuse_unknown(&bulk.unknown_fields)?;
        check_reference(&bulk.reference, LONGEST_REFERENCE - 30)?;
        bulk.terms.check(self.now())?;
        self.audit_alone(caller, "package.bulk_create", &bulk.reference, json!({ "after": bulk }))
            .await?;
        let mut tally = BulkSale::default();
        let mut next = Some(CardId(0));
        while let Some(after) = next {
            let found = self.find_step(&bulk.filter, after).await?;
            let order = |iccid: &Iccid| Order {
                iccid: Some(iccid.clone()),
                reference: Some(format!("{}:{iccid}", bulk.reference)),
                terms: bulk.terms.clone(),
                ..Order::default()
            };
            let orders: Vec<Order> = found.cards.iter().map(|card| order(&card.iccid)).collect();
            for sale in self.sell(caller, &orders, Channel::Bulk).await? {
                match sale {
                    Ok(Sale::Created(_)) => tally.created += 1,
                    Ok(_) => tally.unchanged += 1,
                    Err(error) => {
                        tally.rejected += 1;
                        tally.first_error.get_or_insert(error.to_string());
                    }
                }
            }
            next = found.next;
        }
        Ok(tally)
    }

    /// One transaction, with a result for each order. Each needs a reference.
    pub async fn import_orders(
        &self,
        caller: &Caller,
        orders: &[Order],
        dry_run: bool,
    ) -> Result<Vec<Result<Sale>>> {
        let sales = self.sell(caller, orders, Channel::Import { dry_run }).await?;
        // A card may have arrived while its order was being parked.
        let parked = orders.iter().zip(&sales).filter(|(_, sale)| matches!(sale, Ok(Sale::Parked)));
        let cards: Vec<Iccid> = parked.filter_map(|(order, _)| order.iccid.clone()).collect();
        if !dry_run && !self.store.read().await?.cards_named(&cards).await?.is_empty() {
            self.deliver_parked(caller, &cards).await?;
        }
        Ok(sales)
    }

    /// Sells what was imported for these cards before they existed. Call it after they are committed.
    pub async fn deliver_parked(&self, caller: &Caller, cards: &[Iccid]) -> Result<()> {
        let parked = self.store.read().await?.parked_orders(cards).await?;
        if parked.is_empty() {
            return Ok(());
        }
        let orders: Vec<Order> = parked.into_iter().map(Order::from).collect();
        let sales = self.sell(caller, &orders, Channel::Import { dry_run: false }).await?;
        for (order, error) in
            orders.iter().zip(sales).filter_map(|(order, sale)| Some((order, sale.err()?)))
        {
            warn!(reference = order.reference, %error, "a parked package could not be given to its card");
        }
        Ok(())
    }

    async fn sell(
        &self,
        caller: &Caller,
        orders: &[Order],
        channel: Channel,
    ) -> Result<Vec<Result<Sale>>> {
        let mut attempts = 0;
        loop {
            use simpoll_store::Error::{Contention, Duplicate};
            attempts += 1;
            match self.try_to_sell(caller, orders, channel).await {
                // Another request took a reference first, and the next attempt will find it.
                Err(Duplicate(_) | Contention(_)) if attempts < 5 => {}
                outcome => return Ok(outcome?),
            }
        }
    }

    async fn try_to_sell(
        &self,
        caller: &Caller,
        orders: &[Order],
        channel: Channel,
    ) -> simpoll_store::Result<Vec<Result<Sale>>> {
        let mut db = self.store.begin().await?;
        let iccids: Vec<Iccid> = orders.iter().filter_map(|order| order.iccid.clone()).collect();
        let cards = db.lock_cards_named(&iccids).await?;
        let card_ids: HashMap<Iccid, CardId> =
            cards.iter().map(|card| (card.iccid.clone(), card.id)).collect();
        let (mut known, parked) = known_orders(&mut db, orders).await?;
        let checks: Vec<Result<()>> =
            orders.iter().map(|order| order.check(&known, self.now())).collect();
        let sound = || {
            orders.iter().zip(&checks).filter(|(_, check)| check.is_ok()).map(|(order, _)| order)
        };
        let fresh = sound().filter(|order| order.placed_in(&known).is_none());
        let names = fresh.filter_map(|order| Some((order.pool.as_deref()?, self.usual_account())));
        let pool_ids = self.ensure_pools(&mut db, names.collect()).await?;
        let pools: Vec<_> = pool_ids.values().copied().collect();
        let mut books = Books::open(self, &mut db, cards, &pools).await?;
        books.sign(caller, None);

        let mut placed = Vec::new();
        let mut packages = Vec::new();
        let mut plans = Vec::with_capacity(orders.len());
        for (index, (order, check)) in orders.iter().zip(checks).enumerate() {
            let card = order
                .iccid
                .as_ref()
                .and_then(|iccid| card_ids.get(iccid))
                .copied()
                .map(Owner::Card);
            let pool =
                order.pool.as_ref().and_then(|name| pool_ids.get(name)).copied().map(Owner::Pool);
            plans.push(check.and_then(|()| {
                order.check(&known, books.now)?;
                match order.placed_in(&known).map(|earlier| earlier.plan) {
                    Some(Plan::Done(Sale::Parked)) | None => {}
                    Some(Plan::New(at)) => return Ok(Plan::Same(at)),
                    Some(plan) => return Ok(plan),
                }
                let (now, owner) = (books.now, card.or(pool));
                let plan = match owner.and_then(|owner| Some((owner, books.wallet(owner)?))) {
                    Some((owner, wallet)) => {
                        wallet.admits(&order.terms, now)?;
                        packages.push(Package::new(PackageId::default(), owner, &order.terms, now));
                        Plan::New(packages.len() - 1)
                    }
                    None if channel.parks(order) => Plan::Done(Sale::Parked),
                    None => {
                        return Err(Error::NotFound(if order.pool.is_some() {
                            "pool"
                        } else {
                            "card"
                        }));
                    }
                };
                if let Some(reference) = &order.reference {
                    let earlier =
                        known.insert(reference.clone(), Known { order: order.clone(), plan });
                    if earlier.is_none() || matches!(plan, Plan::New(_)) {
                        placed.push((now.timestamp_micros() + index as i64, order, plan));
                    }
                }
                Ok(plan)
            }));
        }
        books.add_packages(&mut db, &mut packages).await?;
        let sale = |plan| match plan {
            Plan::New(at) => Sale::Created(packages[at].id),
            Plan::Same(at) => Sale::Repeated(packages[at].id),
            Plan::Done(sale) => sale,
        };
        let rows: Vec<PlacedOrder> = placed
            .iter()
            .filter_map(|&(position, order, plan)| order.placed(position, sale(plan)))
            .collect();
        let references = rows.iter().map(|row| row.reference.as_str());
        db.delete_orders(
            &references.filter(|it| parked.iter().any(|other| other == it)).collect::<Vec<_>>(),
        )
        .await?;
        db.insert_orders(&rows).await?;
        if let (Channel::Shop, [package]) = (channel, &packages[..]) {
            self.audit(
                &mut db,
                caller,
                "package.create",
                package.id,
                json!({ "after": orders[0] }),
            )
            .await?;
        }
        books.judge_all(if channel == Channel::Shop { Urgency::Prompt } else { Urgency::Bulk });
        if channel != (Channel::Import { dry_run: true }) && plans.iter().any(Result::is_ok) {
            books.commit(db).await?;
        }
        Ok(plans.into_iter().map(|plan| plan.map(sale)).collect())
    }
}

/// What becomes of an order. The numbers are indices of new packages.
#[derive(Clone, Copy)]
enum Plan {
    New(usize),
    /// It repeats an earlier order of the same transaction.
    Same(usize),
    Done(Sale),
}

struct Known {
    order: Order,
    plan: Plan,
}

/// The earlier orders with the same references, and those of the references that are parked.
async fn known_orders(
    db: &mut Db,
    orders: &[Order],
) -> simpoll_store::Result<(HashMap<String, Known>, Vec<String>)> {
    let references = orders.iter().filter_map(|order| order.reference.as_deref());
    let references: Vec<&str> = references.filter(|it| !it.contains('\0')).collect();
    let (mut known, mut parked) = (HashMap::new(), Vec::new());
    for placed in db.orders(&references).await? {
        let plan = Plan::Done(placed.package_id.map_or(Sale::Parked, Sale::Repeated));
        parked.extend(placed.package_id.is_none().then(|| placed.reference.clone()));
        known.insert(placed.reference.clone(), Known { order: placed.into(), plan });
    }
    Ok((known, parked))
}

impl Order {
    /// A repeated order is not held to the clock again.
    fn check(&self, known: &HashMap<String, Known>, now: simpoll_core::Time) -> Result<()> {
        refuse_unknown(&self.unknown_fields)?;
        if self.iccid.is_some() == self.pool.is_some() {
            return Err(Error::Invalid("give either iccid or pool".into()));
        }
        self.pool.as_deref().map_or(Ok(()), check_pool_name)?;
        self.reference.iter().try_for_each(|it| check_reference(it, LONGEST_REFERENCE))?;
        match self.placed_in(known).map(|earlier| &earlier.order) {
            None => Ok(self.terms.check(now)?),
            Some(Order { iccid, pool, terms, .. })
                if (iccid, pool, terms) == (&self.iccid, &self.pool, &self.terms) =>
            {
                Ok(())
            }
            Some(_) => Err(Error::Conflict {
                code: "reference_conflict",
                message: "this reference was used for a different order".into(),
            }),
        }
    }

    fn placed_in<'a>(&self, known: &'a HashMap<String, Known>) -> Option<&'a Known> {
        known.get(self.reference.as_ref()?)
    }

    fn placed(&self, position: i64, sale: Sale) -> Option<PlacedOrder> {
        let Order { iccid, pool, reference, terms, .. } = self.clone();
        let package_id = if let Sale::Created(id) = sale { Some(id) } else { None };
        Some(PlacedOrder { reference: reference?, package_id, position, iccid, pool, terms })
    }
}

impl From<PlacedOrder> for Order {
    fn from(PlacedOrder { reference, iccid, pool, terms, .. }: PlacedOrder) -> Self {
        Self { iccid, pool, reference: Some(reference), terms, ..Self::default() }
    }
}

impl Channel {
    fn parks(self, order: &Order) -> bool {
        matches!(self, Self::Import { .. }) && order.iccid.is_some() && order.reference.is_some()
    }
}

fn check_reference(reference: &str, longest: usize) -> Result<()> {
    if reference.is_empty() || reference.contains('\0') {
        return Err(Error::Invalid("reference must not be empty, or hold a NUL character".into()));
    }
    check_length("reference", Some(reference), longest)
}

/// A misspelt field must not sell something else than was meant.
fn refuse_unknown(fields: &BTreeMap<String, IgnoredAny>) -> Result<()> {
    fields
        .keys()
        .next()
        .map_or(Ok(()), |field| Err(Error::Invalid(format!("unknown field `{field}`"))))
}
