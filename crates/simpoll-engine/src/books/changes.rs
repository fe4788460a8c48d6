//! Changes that reach across a card's row, its packages and its pool. The caller judges afterwards.

use serde_json::json;
use simpoll_core::{
    AccountName, Card, EventKind, Happening, Hold, Ledger, Package, PoolId, StopReason,
};
use simpoll_store::{Db, Pool, Result};

use super::Books;

impl Books<'_> {
    /// Edits a card's row. On another account its usage gets a new baseline.
    pub fn revise(&mut self, at: usize, edit: impl FnOnce(&mut Card)) {
        let before = self.cards[at].profile.clone();
        edit(&mut self.cards[at]);
        let card = &mut self.cards[at];
        let real_name = card.profile.real_name_status;
        if card.profile.account != before.account {
            card.meter.restart();
            let calendar = self.engine.calendar(&card.profile.account);
            self.cases[at].wallet.change_calendar(calendar, self.now);
            self.cases[at].usage_asked_at = None;
            self.switch(at).reroute();
        }
        if real_name != before.real_name_status {
            self.switch(at).real_name_changed(real_name);
        }
    }

    /// The pool must have been named when the books were opened.
    pub fn set_pool(&mut self, at: usize, pool: Option<PoolId>) {
        let (old, new) = (self.cards[at].pool_id, pool.filter(|id| self.pools.contains_key(id)));
        if old == new {
            return;
        }
        self.ledger(at).change_pool(new.is_some());
        self.cards[at].pool_id = new;
        let [from, to] = [(old, -1), (new, 1)].map(|(id, change)| {
            let pool = &mut self.pools.get_mut(&id?)?.pool;
            pool.members += change;
            Some(pool.name.clone())
        });
        self.cases[at].log.push(Happening::PoolChanged { from, to });
    }

    pub fn pool(&mut self, id: PoolId) -> Option<&mut Pool> {
        self.pools.get_mut(&id).map(|book| &mut book.pool)
    }

    pub fn move_pool(&mut self, id: PoolId, account: AccountName) {
        if let Some(book) = self.pools.get_mut(&id) {
            book.wallet.change_calendar(self.engine.calendar(&account), self.now);
            book.pool.account = account;
        }
    }

    /// Gives the packages their ids, and puts each into its owner's wallet.
    pub async fn add_packages(&mut self, db: &mut Db, packages: &mut [Package]) -> Result<()> {
        db.insert_packages(packages).await?;
        for package in packages {
            let now = self.now;
            if let Some(wallet) = self.wallet(package.owner()) {
                wallet.add(package.clone(), now);
                self.stored_packages.push(package.clone());
            }
        }
        self.stored_packages.sort_by_key(|package| package.id);
        Ok(())
    }

    /// Moves the old card's packages and pool to the new one, and places `hold` on the old.
    pub fn replace(&mut self, old: usize, new: usize, hold: Hold) {
        let (Ok([old_card, new_card]), Ok([old_case, new_case])) =
            (self.cards.get_disjoint_mut([old, new]), self.cases.get_disjoint_mut([old, new]))
        else {
            return;
        };
        let replaced =
            Happening::CardReplaced { old: old_card.iccid.clone(), new: new_card.iccid.clone() };
        old_case.log.push(replaced.clone());
        new_case.log.push(replaced);
        let pool_id = old_card.pool_id;
        let pool = pool_id.and_then(|id| self.pools.get_mut(&id)).map(|book| &mut book.wallet);
        Ledger { meter: &mut old_card.meter, own: &mut old_case.wallet, pool, now: self.now }
            .hand_over(new_card.id, &mut new_card.meter, &mut new_case.wallet);
        // These are about the customer, so a new card must not be a way around them.
        let mut kept = old_card.standing.holds().to_vec();
        kept.retain(|hold| matches!(hold.reason, StopReason::Fraud | StopReason::Unpaid));
        kept.into_iter().for_each(|hold| self.switch(new).place_hold(hold));
        if pool_id.is_some() {
            self.set_pool(new, pool_id);
            self.set_pool(old, None);
        }
        self.switch(old).place_hold(hold);
    }

    /// Lets a card's held stop go, whatever the brake says. Answers whether there was one.
    pub fn release(&mut self, at: usize) -> bool {
        let held = self.cases[at].is_held();
        if held {
            self.switch(at).release();
            self.record(at, EventKind::CommandReleased, json!({}));
        }
        held
    }
}
