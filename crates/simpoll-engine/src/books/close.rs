//! Writing the books, and telling the queues what follows from them.

use std::collections::BTreeMap;

use serde_json::json;
use simpoll_coord::{Due, Placement};
use simpoll_core::{
    AccountName, Brake, Card, CommandState, EventKind, Job, Package, StopReason, Time, Urgency,
};
use simpoll_store::{Db, Result, Subject};
use tracing::warn;

use super::{Books, Case};
use crate::{Engine, settling::Settling};

/// What the books wrote. It is to be placed once their transaction has committed.
pub(crate) struct Closed {
    /// In the order of their ids.
    pub before: Vec<Card>,
    pub after: Vec<Card>,
    /// For each card, when its command has its next step.
    pub command_due: Vec<Option<Due>>,
    follow_ups: Vec<(usize, Job, Due)>,
    requested_review: bool,
}

impl Books<'_> {
    /// Closes the books, commits, and brings the queues in line.
    pub async fn commit(self, mut db: Db) -> Result<Closed> {
        let engine = self.engine;
        let closed = self.close(&mut db).await?;
        engine.commit_closed(db, &closed).await?;
        Ok(closed)
    }

    /// Writes only what has changed: for a routine reading, the card's row and one package.
    pub async fn close(mut self, db: &mut Db) -> Result<Closed> {
        self.apply_brakes(db).await?;
        self.update_outlook(db).await?;
        self.save_packages(db).await?;
        let (now, mut follow_ups) = (self.now, Vec::new());
        let command_due: Vec<_> = self.cases.iter().map(|case| case.command_due(now)).collect();
        let mut commands = Vec::new();
        for (at, (card, case)) in self.cards.iter_mut().zip(&self.cases).enumerate() {
            follow_ups
                .extend(case.reading_due.map(|due| (at, Job::CardData, Due::At(due.max(now)))));
            follow_ups.extend(case.wants_status.then_some((at, Job::Status, Due::At(now))));
            let moved = card.profile.account != self.locked[at].profile.account;
            if case.command != case.stored_command || (moved && case.command.is_some()) {
                match case.command.as_ref().and_then(|command| command.last_error.as_ref()) {
                    Some(error) => card.note_failure(Job::Command, error),
                    None => card.note_success(Job::Command),
                }
                follow_ups.extend(command_due[at].map(|due| (at, Job::Command, due)));
                commands.push((card.id, &card.profile.account, case.command.as_ref()));
            }
        }
        db.save_commands(&commands).await?;
        db.save_cards(&self.locked.iter().zip(&self.cards).collect::<Vec<_>>()).await?;
        db.change_history(&self.history).await?;
        db.append_events(&self.events).await?;
        let requested_review = self.save_pools(db).await?;
        Ok(Closed {
            before: self.locked,
            after: self.cards,
            command_due,
            follow_ups,
            requested_review,
        })
    }

    /// Lets as many of the new automatic stops go as the budgets allow.
    async fn apply_brakes(&mut self, db: &mut Db) -> Result<()> {
        let mut waiting: BTreeMap<(AccountName, StopReason), Vec<usize>> = BTreeMap::new();
        for (at, case) in self.cases.iter().enumerate() {
            let was_held =
                case.stored_command.as_ref().is_some_and(|it| it.state == CommandState::Held);
            let reason = case.command.as_ref().and_then(|command| command.reason);
            if let Some(reason) = reason.filter(|_| case.is_held() && !was_held) {
                waiting
                    .entry((self.cards[at].profile.account.clone(), reason))
                    .or_default()
                    .push(at);
            }
        }
        for ((account, reason), cards) in waiting {
            let admitted = self.ask_brake(db, &account, reason, cards.len() as u32).await?;
            let (going, held) = cards.split_at(admitted as usize);
            going.iter().for_each(|&at| self.switch(at).release());
            held.iter().for_each(|&at| {
                self.record(at, EventKind::CommandHeld, json!({ "reason": reason }))
            });
        }
        Ok(())
    }

    async fn ask_brake(
        &self,
        db: &mut Db,
        account: &AccountName,
        reason: StopReason,
        wanted: u32,
    ) -> Result<u32> {
        let mut brake = db.lock_brake(account, reason).await?;
        // Otherwise a mistake would go on stopping a budget of cards every hour.
        if db.holds_stops(account, reason).await? {
            return Ok(0);
        }
        let budget = match self.policies.brake_budget(account) {
            Some(budget) => budget,
            // Counting the account's cards takes time, and could only raise the budget.
            None if brake.stops_in_last_hour(self.now) + wanted <= Brake::LEAST_BUDGET => {
                Brake::LEAST_BUDGET
            }
            None => Engine::default_brake_budget(db, account).await?,
        };
        let admitted = brake.admit(wanted, budget, self.now);
        db.save_brake(account, reason, &brake).await?;
        if admitted < wanted {
            warn!(%account, %reason, budget, "the brake is on; automatic stops wait to be released");
        }
        Ok(admitted)
    }

    async fn save_packages(&self, db: &mut Db) -> Result<()> {
        let of_pools = self.pools.values().map(|book| &book.wallet);
        let wallets = self.cases.iter().map(|case| &case.wallet).chain(of_pools);
        let mut packages: Vec<&Package> = wallets.flat_map(|wallet| &wallet.packages).collect();
        packages.sort_unstable_by_key(|package| package.id);
        let (mut pairs, mut deleted) = (Vec::with_capacity(packages.len()), Vec::new());
        for stored in &self.stored_packages {
            match packages.binary_search_by_key(&stored.id, |package| package.id) {
                Ok(at) if packages[at] == stored => {}
                Ok(at) => pairs.push((stored, packages[at])),
                Err(_) => deleted.push(stored.id),
            }
        }
        db.save_packages(&pairs).await?;
        db.delete_packages(&deleted).await
    }

    /// Answers whether the members of any pool have to be judged again.
    async fn save_pools(&self, db: &mut Db) -> Result<bool> {
        let pairs: Vec<_> = self.pools.values().map(|book| (&book.locked, &book.pool)).collect();
        db.save_pools(&pairs).await?;
        let mut requested = false;
        for urgent in [true, false] {
            let pools = self.pools.values().filter(|book| {
                book.pool.members > 0
                    && book.review.is_some_and(|it| (it != Urgency::Bulk) == urgent)
            });
            let subjects: Vec<_> = pools.map(|book| Subject::Pool(book.pool.id)).collect();
            db.request_reviews(&subjects, urgent).await?;
            requested |= !subjects.is_empty();
        }
        Ok(requested)
    }
}

impl Closed {
    /// Follows every change of the cards in their queues and in the cache.
    pub fn place(&self, settling: &mut Settling<'_>) {
        for (before, after) in self.before.iter().zip(&self.after) {
            settling.reschedule(before, after, None);
            if before.profile != after.profile {
                settling.cache(after.id, &after.profile, &after.checks);
            }
        }
        self.place_follow_ups(settling, None);
    }

    /// Queues the commands, readings and status reads that the books call for.
    pub fn place_follow_ups(&self, settling: &mut Settling<'_>, except: Option<Job>) {
        for &(at, job, due) in self.follow_ups.iter().filter(|(_, job, _)| Some(*job) != except) {
            let card = &self.after[at];
            settling.place(job, card.id, &card.profile, Placement::NoLaterThan(due));
        }
        if self.requested_review {
            settling.engine.upkeep.review_soon();
        }
    }
}

impl Case {
    pub(super) fn is_held(&self) -> bool {
        self.command.as_ref().is_some_and(|command| command.state == CommandState::Held)
    }

    fn command_due(&self, now: Time) -> Option<Due> {
        let command = self.command.as_ref()?;
        command.rank(now).map(Due::Urgent).or(command.due_at.map(Due::At))
    }
}

impl Engine {
    pub(crate) async fn commit_closed(&self, mut db: Db, closed: &Closed) -> Result<()> {
        let configs = self.fresh_configs(&mut db).await?;
        db.commit().await?;
        let mut settling = Settling::new(self, &configs);
        closed.place(&mut settling);
        settling.send().await;
        Ok(())
    }

    pub(crate) async fn default_brake_budget(db: &mut Db, account: &AccountName) -> Result<u32> {
        let enough = Brake::LARGEST_BUDGET * Brake::CARDS_PER_STOP;
        db.count_cards(account, enough).await.map(Brake::default_budget)
    }
}
