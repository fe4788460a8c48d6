//! A few cards and one pool, kept the way the engine keeps them, with no database.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use simpoll_core::*;

pub struct Books {
    pub now: Time,
    pub cards: Vec<BookedCard>,
    pub pool: Wallet,
    packages_sold: i64,
}

pub struct BookedCard {
    pub meter: Meter,
    pub wallet: Wallet,
    pub pooled: bool,
    pub verified: bool,
    closed_days: BTreeMap<NaiveDate, i64>,
}

pub const POOL: Owner = Owner::Pool(PoolId(1));

pub fn card(index: usize) -> Owner {
    Owner::Card(CardId(index as i64))
}

impl Books {
    pub fn new(calendar: Calendar, now: Time, cards: usize) -> Self {
        let wallet = || Wallet::new(Vec::new(), calendar);
        let card = |_| BookedCard {
            meter: Meter::default(),
            wallet: wallet(),
            pooled: false,
            verified: false,
            closed_days: BTreeMap::new(),
        };
        Self { now, cards: (0..cards).map(card).collect(), pool: wallet(), packages_sold: 0 }
    }

    pub fn ledger(&mut self, card: usize) -> Ledger<'_> {
        let card = &mut self.cards[card];
        let pool = card.pooled.then_some(&mut self.pool);
        Ledger { meter: &mut card.meter, own: &mut card.wallet, pool, now: self.now }
    }

    pub fn wallet(&mut self, owner: Owner) -> &mut Wallet {
        match owner {
            Owner::Card(card) => &mut self.cards[card.0 as usize].wallet,
            Owner::Pool(_) => &mut self.pool,
        }
    }

    pub fn package(&self, id: PackageId) -> &Package {
        let mut wallets = self.cards.iter().map(|card| &card.wallet).chain([&self.pool]);
        wallets.find_map(|wallet| wallet.get(id)).unwrap()
    }

    pub fn settle(&mut self) {
        self.pool.advance(self.now);
        for card in 0..self.cards.len() {
            self.ledger(card).settle();
            if self.cards[card].verified {
                self.ledger(card).card_is_verified();
                self.ledger(card).settle();
            }
        }
    }

    pub fn sell(&mut self, owner: Owner, terms: &Terms) -> Result<PackageId, InvalidPackage> {
        self.packages_sold += 1;
        let (id, now) = (PackageId(self.packages_sold), self.now);
        self.wallet(owner).admits(terms, now)?;
        self.wallet(owner).add(Package::new(id, owner, terms, now), now);
        self.settle();
        Ok(id)
    }

    pub fn read(&mut self, card: usize, reading: Reading, asked_at: Time) {
        let booking = self.ledger(card).read(reading, asked_at);
        let days = &mut self.cards[card].closed_days;
        match booking.history {
            Some(HistoryChange::Add(usage)) => {
                *days.entry(usage.day).or_default() += usage.used_bytes
            }
            Some(HistoryChange::TakeBack(mut bytes)) => {
                for used in days.values_mut().rev() {
                    let taken = bytes.min(*used);
                    (*used, bytes) = (*used - taken, bytes - taken);
                }
            }
            None => {}
        }
        self.settle();
    }

    pub fn set_pooled(&mut self, card: usize, pooled: bool) {
        self.ledger(card).change_pool(pooled);
        self.cards[card].pooled = pooled;
        self.settle();
    }

    pub fn replace(&mut self, old: usize, new: usize) {
        let id = CardId(new as i64);
        let [old, new] = self.cards.get_disjoint_mut([old, new]).unwrap();
        let pool = old.pooled.then_some(&mut self.pool);
        let mut ledger =
            Ledger { meter: &mut old.meter, own: &mut old.wallet, pool, now: self.now };
        ledger.hand_over(id, &mut new.meter, &mut new.wallet);
        self.settle();
    }

    /// The days with usage.
    pub fn history(&self, card: usize) -> BTreeMap<NaiveDate, i64> {
        let mut days = self.cards[card].closed_days.clone();
        if let Some(open) = self.cards[card].meter.open_day() {
            *days.entry(open.day).or_default() += open.used_bytes;
        }
        days.retain(|_, bytes| *bytes > 0);
        days
    }
}
