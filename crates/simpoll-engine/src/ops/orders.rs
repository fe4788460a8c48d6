//! Selling packages: one, one for each card of a filter, or a file of them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize, de::IgnoredAny};
use serde_json::json;
use simpoll_core::{Caller, CardFilter, CardId, Iccid, PackageId, Terms};
use simpoll_store::PlacedOrder;
use tracing::warn;
use utoipa::ToSchema;

use super::{check_length, pools::check_pool_name, sales::Channel};
use crate::{Engine, Error, PackageView, Page, Paging, Result};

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

    /// The orders whose cards have not been imported, the oldest first.
    pub async fn parked_orders(&self, paging: &Paging) -> Result<Page<Order>> {
        let (after, limit) = (paging.key()?.unwrap_or(0), paging.limit()?);
        let parked = self.store.read().await?.parked_orders_after(after, limit + 1).await?;
        let Page { items, next_cursor } = Page::cut(parked, limit, |order| order.position);
        Ok(Page { items: items.into_iter().map(Order::from).collect(), next_cursor })
    }

    pub async fn drop_parked_orders(&self, caller: &Caller) -> Result<()> {
        let mut db = self.store.begin().await?;
        let dropped = db.drop_parked_orders().await?;
        self.audit(&mut db, caller, "package.drop_parked", "parked", json!({ "dropped": dropped }))
            .await?;
        Ok(db.commit().await?)
    }
}

impl Order {
    /// Checks all but the terms, which depend on the time and on the owner's other packages.
    pub(super) fn check(&self) -> Result<()> {
        refuse_unknown(&self.unknown_fields)?;
        if self.iccid.is_some() == self.pool.is_some() {
            return Err(Error::Invalid("give either iccid or pool".into()));
        }
        self.pool.as_deref().map_or(Ok(()), check_pool_name)?;
        self.reference.iter().try_for_each(|it| check_reference(it, LONGEST_REFERENCE))
    }
}

impl From<PlacedOrder> for Order {
    fn from(PlacedOrder { reference, iccid, pool, terms, .. }: PlacedOrder) -> Self {
        Self { iccid, pool, reference: Some(reference), terms, ..Self::default() }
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
