//! How many calls a second the limits leave to each lane, once lanes have shared them fairly.

use serde::Serialize;
use strum::VariantArray;
use utoipa::ToSchema;

use crate::TaskType;

/// What a lane would do if nothing held it back.
#[derive(Clone, Copy, Debug)]
pub struct Workload {
    pub task_type: TaskType,
    /// An index into the accounts' limits.
    pub account: usize,
    /// Calls a second.
    pub rate: f64,
    /// The seconds that a call holds its slot. While that is unknown, slots limit nothing.
    pub latency: Option<f64>,
}

#[derive(Clone, Debug, Default)]
pub struct Limits {
    pub accounts: Vec<AccountLimits>,
    /// Indexed by `TaskType as usize`.
    pub slots: [u32; 4],
}

#[derive(Clone, Copy, Debug, Default)]
pub struct AccountLimits {
    /// The calls a second that are really made under its `max_rate`.
    pub rate: Option<f64>,
    pub concurrency: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Bottleneck {
    /// The account's.
    MaxRate,
    /// The account's.
    MaxConcurrency,
    /// The task type's concurrency limit.
    Slots,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Capacity {
    /// Calls a second.
    pub rate: f64,
    pub bottleneck: Bottleneck,
    /// The factor by which the bottleneck must grow to serve all lanes that share it.
    pub shortfall: f64,
}

/// Waiting for a turn counts as latency, so under `max_rate` the slots always look just as tight.
/// A later limit is the bottleneck only if it leaves less than this share.
const CLEARLY_TIGHTER: f64 = 0.9;

impl Limits {
    /// What lane `at` gets if it wants all that it can have. `None` if nothing is known to limit it.
    pub fn capacity(&self, lanes: &[Workload], at: usize) -> Option<Capacity> {
        let mut rates: Vec<f64> = lanes.iter().map(|lane| lane.rate).collect();
        rates[at] = f64::INFINITY;
        // Slots that a lane can never have must not hold back its account's other lanes.
        for (rate, lane) in rates.iter_mut().zip(lanes) {
            let slots = f64::from(self.slots[lane.task_type as usize]);
            *rate = lane.latency.map_or(*rate, |latency| rate.min(slots / latency));
        }
        let own = lanes[at];
        let mut found = own.latency.map(|_| self.shared(Bottleneck::Slots, own.task_type as usize));
        let mut to_beat = rates[at] / CLEARLY_TIGHTER;
        for limit in self.all() {
            limit.cut(lanes, &mut rates);
            if limit.cost(&own).is_some() && rates[at] < to_beat {
                (found, to_beat) = (Some(limit), rates[at] * CLEARLY_TIGHTER);
            }
        }
        let limit = found?;
        let wanted: f64 = lanes.iter().filter_map(|lane| Some(lane.rate * limit.cost(lane)?)).sum();
        Some(Capacity { rate: rates[at], bottleneck: limit.kind, shortfall: wanted / limit.size })
    }

    fn all(&self) -> impl Iterator<Item = Shared> {
        let of_accounts = |kind| (0..self.accounts.len()).map(move |at| self.shared(kind, at));
        let of_types = (0..TaskType::VARIANTS.len()).map(|at| self.shared(Bottleneck::Slots, at));
        (of_accounts(Bottleneck::MaxRate).chain(of_accounts(Bottleneck::MaxConcurrency)))
            .chain(of_types)
            .filter(|limit| limit.size.is_finite())
    }

    fn shared(&self, kind: Bottleneck, owner: usize) -> Shared {
        let size = match kind {
            Bottleneck::MaxRate => self.accounts[owner].rate,
            Bottleneck::MaxConcurrency => self.accounts[owner].concurrency.map(f64::from),
            Bottleneck::Slots => Some(self.slots[owner].into()),
        };
        Shared { kind, owner, size: size.unwrap_or(f64::INFINITY) }
    }
}

/// One limit of an account or a task type.
#[derive(Clone, Copy)]
struct Shared {
    kind: Bottleneck,
    owner: usize,
    size: f64,
}

impl Shared {
    /// How much of the limit one call a second takes, if the lane is under it.
    fn cost(&self, lane: &Workload) -> Option<f64> {
        let on_account = lane.account == self.owner && lane.task_type != TaskType::Package;
        match self.kind {
            Bottleneck::MaxRate => on_account.then_some(1.0),
            Bottleneck::MaxConcurrency => lane.latency.filter(|_| on_account),
            Bottleneck::Slots => lane.latency.filter(|_| lane.task_type as usize == self.owner),
        }
    }

    /// Gives the lanes equal parts. What one does not need goes to the rest.
    fn cut(&self, lanes: &[Workload], rates: &mut [f64]) {
        let mut members: Vec<(usize, f64)> =
            (0..lanes.len()).filter_map(|at| Some((at, self.cost(&lanes[at])?))).collect();
        members.sort_by(|a, b| (rates[a.0] * a.1).total_cmp(&(rates[b.0] * b.1)));
        let mut left = self.size;
        for (served, &(at, cost)) in members.iter().enumerate() {
            rates[at] = rates[at].min(left / (members.len() - served) as f64 / cost);
            left -= rates[at] * cost;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Takes each lane's task type, account and rate. Answers for the first.
    fn check(
        limits: AccountLimits,
        latency: Option<f64>,
        lanes: &[(TaskType, usize, f64)],
    ) -> Option<(f64, Bottleneck, f64)> {
        let workload = |&(task_type, account, rate)| Workload { task_type, account, rate, latency };
        let limits = Limits { accounts: vec![limits; 2], slots: [50; 4] };
        let found = limits.capacity(&lanes.iter().map(workload).collect::<Vec<_>>(), 0)?;
        Some((found.rate, found.bottleneck, found.shortfall))
    }

    #[test]
    fn a_lane_gets_the_rate_that_the_others_leave_and_at_least_an_equal_part() {
        let paced = AccountLimits { rate: Some(20.0), concurrency: None };
        let beside = |other| [(TaskType::RealName, 0, 35.0), (TaskType::CardData, 0, other)];
        assert_eq!(check(paced, None, &beside(5.0)), Some((15.0, Bottleneck::MaxRate, 2.0)));
        assert_eq!(check(paced, Some(0.25), &beside(45.0)), Some((10.0, Bottleneck::MaxRate, 4.0)));
    }

    #[test]
    fn accounts_share_the_slots_of_a_task_type() {
        let lanes = [(TaskType::RealName, 0, 760.0), (TaskType::RealName, 1, 40.0)];
        let found = check(AccountLimits::default(), Some(0.25), &lanes);
        assert_eq!(found, Some((160.0, Bottleneck::Slots, 4.0)));
    }

    #[test]
    fn the_tightest_limit_is_the_bottleneck() {
        let both = AccountLimits { rate: Some(100.0), concurrency: Some(5) };
        let found = check(both, Some(0.25), &[(TaskType::RealName, 0, 60.0)]);
        assert_eq!(found, Some((20.0, Bottleneck::MaxConcurrency, 3.0)));
        assert_eq!(check(AccountLimits::default(), None, &[(TaskType::RealName, 0, 60.0)]), None);
    }
}
