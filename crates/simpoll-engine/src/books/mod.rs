//! The books of some cards, open for one transaction.
//!
//! Whatever touches usage, packages or stops goes this one way: lock the cards, open their books,
//! make the change, judge each card, close. So a reading, a sale and a command can never cross.

mod changes;
mod close;
mod facts;
mod outlook;

use std::{collections::BTreeMap, mem, time::Duration};

use serde_json::{Value, json};
use simpoll_core::{
    AccountName, Calendar, Caller, Card, CardId, Command, Enforcement, Event, EventKind, Happening,
    HistoryChange, Ledger, Owner, Package, Policies, PoolId, RealName, Step, StopRules, Switch,
    Time, Urgency, Wallet,
};
use simpoll_store::{Db, Pool, Result};

pub(crate) use close::Closed;

use crate::Engine;

pub(crate) struct Books<'e> {
    /// Taken once all locks are held.
    pub now: Time,
    /// In the order of their ids. Other methods take an index into this.
    pub cards: Vec<Card>,
    engine: &'e Engine,
    locked: Vec<Card>,
    cases: Vec<Case>,
    pools: BTreeMap<PoolId, PoolBook>,
    /// As they are in the database, in the order of their ids.
    stored_packages: Vec<Package>,
    policies: Policies,
    /// Who is acting, and why.
    author: Option<(String, Option<String>)>,
    events: Vec<Event>,
    history: Vec<(CardId, HistoryChange)>,
}

/// What belongs to a card besides its row.
struct Case {
    wallet: Wallet,
    stored_command: Option<Command>,
    command: Option<Command>,
    log: Vec<Happening>,
    wants_status: bool,
    usage_asked_at: Option<Time>,
    reading_due: Option<Time>,
}

struct PoolBook {
    locked: Pool,
    pool: Pool,
    wallet: Wallet,
    /// Set when its packages have changed in a way that concerns all members.
    review: Option<Urgency>,
}

impl<'e> Books<'e> {
    /// The cards must be locked, and in the order of their ids. Their pools get locked, and `pools`.
    pub async fn open(
        engine: &'e Engine,
        db: &mut Db,
        cards: Vec<Card>,
        pools: &[PoolId],
    ) -> Result<Self> {
        let ids: Vec<CardId> = cards.iter().map(|card| card.id).collect();
        let policies = db.policies().await?;
        let commands = db.commands_of(&ids).await?;
        let mut pool_ids: Vec<PoolId> = cards.iter().filter_map(|card| card.pool_id).collect();
        pool_ids.extend(pools);
        let pools = db.lock_pools(&pool_ids).await?;
        let stored_packages = db.packages_of(&ids, &pool_ids).await?;

        let wallet = |account: &_| Wallet::new(Vec::new(), engine.calendar(account));
        let case = |card: &Card| Case {
            wallet: wallet(&card.profile.account),
            stored_command: None,
            command: None,
            log: Vec::new(),
            wants_status: false,
            usage_asked_at: card.checks.last_card_data_check_at,
            reading_due: None,
        };
        let pool_book = |pool: &Pool| {
            let (locked, wallet) = (pool.clone(), wallet(&pool.account));
            (pool.id, PoolBook { pool: locked.clone(), locked, wallet, review: None })
        };
        let mut books = Self {
            now: engine.now(),
            cases: cards.iter().map(case).collect(),
            pools: pools.iter().map(pool_book).collect(),
            cards: cards.clone(),
            locked: cards,
            engine,
            policies,
            stored_packages: Vec::new(),
            author: None,
            events: Vec::new(),
            history: Vec::new(),
        };
        for package in stored_packages {
            if let Some(wallet) = books.wallet(package.owner()) {
                wallet.packages.push(package.clone());
                books.stored_packages.push(package);
            }
        }
        for command in commands {
            if let Some(case) = books.find(command.card_id).map(|at| &mut books.cases[at]) {
                (case.stored_command, case.command) = (Some(command.clone()), Some(command));
            }
        }
        Ok(books)
    }

    /// Puts all that follows down to the caller, but not what time alone has brought.
    pub fn sign(&mut self, caller: &Caller, note: Option<&str>) {
        self.advance_pools(Urgency::Soon);
        for at in 0..self.cards.len() {
            self.ledger(at).settle();
            self.write_log(at, Urgency::Soon);
        }
        self.author = Some((caller.name.clone(), note.map(String::from)));
    }

    pub fn find(&self, card: CardId) -> Option<usize> {
        self.cards.binary_search_by_key(&card, |card| card.id).ok()
    }

    /// `None` if the owner is not in these books.
    pub fn wallet(&mut self, owner: Owner) -> Option<&mut Wallet> {
        match owner {
            Owner::Card(card) => self.find(card).map(|at| &mut self.cases[at].wallet),
            Owner::Pool(pool) => self.pools.get_mut(&pool).map(|book| &mut book.wallet),
        }
    }

    pub fn switch(&mut self, at: usize) -> Switch<'_> {
        self.parts(at).1
    }

    /// Draws the consequences of whatever has changed: the card's reasons, and its command.
    pub fn judge(&mut self, at: usize, urgency: Urgency) {
        let real_name = self.cards[at].profile.real_name_status;
        let mut ledger = self.ledger(at);
        if real_name == RealName::Verified {
            ledger.card_is_verified();
        }
        ledger.settle();
        self.write_log(at, urgency);
        let (ledger, mut switch) = self.parts(at);
        switch.judge(&ledger, real_name, urgency);
        let due = ledger.reading_due();
        let case = &mut self.cases[at];
        case.reading_due = due.filter(|&due| Some(due) >= case.usage_asked_at);
        self.write_log(at, urgency);
    }

    pub fn judge_all(&mut self, urgency: Urgency) {
        self.advance_pools(urgency);
        (0..self.cards.len()).for_each(|at| self.judge(at, urgency));
    }

    pub fn begin_step(&mut self, at: usize) -> Option<Step> {
        let step = self.switch(at).begin_step();
        self.write_log(at, Urgency::Bulk);
        step
    }

    /// Adds an event to a card's timeline.
    pub fn record(&mut self, at: usize, kind: EventKind, detail: Value) {
        self.push_event(Event::about(&self.cards[at], kind, self.now, detail));
    }

    fn ledger(&mut self, at: usize) -> Ledger<'_> {
        self.parts(at).0
    }

    fn parts(&mut self, at: usize) -> (Ledger<'_>, Switch<'_>) {
        let (card, now) = (&mut self.cards[at], self.now);
        let Case { wallet, command, log, wants_status, .. } = &mut self.cases[at];
        let rules =
            self.policies.apply(&card.profile, self.engine.stop_rules(&card.profile.account));
        let pool = card.pool_id.and_then(|id| self.pools.get_mut(&id)).map(|book| &mut book.wallet);
        let (status, standing) = (&mut card.profile.network_status, &mut card.standing);
        (
            Ledger { meter: &mut card.meter, own: wallet, pool, now },
            Switch { card: card.id, status, standing, command, rules, now, log, wants_status },
        )
    }

    fn advance_pools(&mut self, urgency: Urgency) {
        for pool in self.pools.keys().copied().collect::<Vec<_>>() {
            self.pools.entry(pool).and_modify(|book| book.wallet.advance(self.now));
            self.write_pool_log(pool, urgency);
        }
    }

    /// Turns what core has logged about a card and its pool into events.
    fn write_log(&mut self, at: usize, urgency: Urgency) {
        if let Some(pool) = self.cards[at].pool_id {
            self.write_pool_log(pool, urgency);
        }
        let case = &mut self.cases[at];
        for happening in mem::take(&mut case.log).into_iter().chain(mem::take(&mut case.wallet.log))
        {
            self.record(at, happening.kind(), detail_of(&happening));
        }
    }

    fn write_pool_log(&mut self, pool: PoolId, urgency: Urgency) {
        let Some(book) = self.pools.get_mut(&pool).filter(|book| !book.wallet.log.is_empty())
        else {
            return;
        };
        let (name, log) = (book.pool.name.clone(), mem::take(&mut book.wallet.log));
        let mere_notice = |happening: &Happening| {
            matches!(
                happening,
                Happening::ThresholdCrossed { .. } | Happening::PackageExpiring { .. }
            )
        };
        if !log.iter().all(mere_notice) {
            book.review = Some(book.review.map_or(urgency, |other| other.min(urgency)));
        }
        for happening in log {
            let mut detail = detail_of(&happening);
            detail["pool"] = json!(name);
            self.push_event(Event::about_pool(pool, happening.kind(), self.now, detail));
        }
    }

    fn push_event(&mut self, mut event: Event) {
        if let Some((operator, note)) = &self.author {
            event.operator = Some(operator.clone());
            note.iter().for_each(|note| event.detail["note"] = json!(note));
        }
        self.events.push(event);
    }
}

impl Engine {
    /// An account that is not configured is never read, so its packages need only some calendar.
    pub(crate) fn calendar(&self, account: &AccountName) -> Calendar {
        let (timezone, none) = (Default::default(), Duration::ZERO);
        let plain =
            Calendar { timezone, cycle_start_day: 1, rollover_grace: none, usage_refresh: none };
        self.carriers.get(account).map_or(plain, |carrier| carrier.account.calendar)
    }

    fn stop_rules(&self, account: &AccountName) -> StopRules {
        let Some(account) = self.carriers.get(account).map(|carrier| &carrier.account) else {
            return StopRules { enforcement: Enforcement::Observe, ..StopRules::default() };
        };
        StopRules {
            enforcement: account.enforcement,
            confirm_every: account.confirm_every,
            change_cooldown: account.change_cooldown,
            ..StopRules::default()
        }
    }
}

fn detail_of(happening: &Happening) -> Value {
    Some(json!(happening)).filter(Value::is_object).unwrap_or_else(|| json!({}))
}
