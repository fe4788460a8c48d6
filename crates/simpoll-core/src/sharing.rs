//! How lanes and workers share slots.
//!
//! Every worker applies these rules to the same picture, so they agree without talking. The hard
//! limits do not rest on that: the coordinator enforces them.

use crate::{Job, TaskType};

/// A lane's wish for slots, over all workers.
#[derive(Clone, Copy, Debug)]
pub struct Demand {
    pub job: Job,
    /// An index into the account limits.
    pub account: usize,
    /// Calls in flight, and calls that could start now.
    pub calls: u32,
}

/// The slots that each lane should have. Commands go first; the other lanes get equal shares,
/// and what one does not need goes to the rest.
pub fn share_among_lanes(
    demands: &[Demand],
    type_limit: impl Fn(TaskType) -> u32,
    account_limits: &[Option<u32>],
) -> Vec<u32> {
    let mut shares: Vec<u32> =
        demands.iter().map(|demand| demand.calls.min(type_limit(demand.job.task_type()))).collect();
    for (account, limit) in account_limits.iter().enumerate() {
        let Some(limit) = *limit else { continue };
        cut_to(limit, demands, &mut shares, |demand| {
            demand.account == account && demand.job.calls_carrier()
        });
    }
    for &task_type in <TaskType as strum::VariantArray>::VARIANTS {
        cut_to(type_limit(task_type), demands, &mut shares, |demand| {
            demand.job.task_type() == task_type
        });
    }
    shares
}

/// One worker's part of a lane's `share`. While the lane has to queue, each worker that wants a
/// part gets an equal one; otherwise whoever comes first takes what is there.
pub fn share_among_workers(share: u32, calls: u32, held_by_others: u32, rivals: u32) -> u32 {
    if calls > share { share.div_ceil(rivals + 1) } else { share.saturating_sub(held_by_others) }
}

fn cut_to(limit: u32, demands: &[Demand], shares: &mut [u32], member: impl Fn(&Demand) -> bool) {
    let mut left = limit;
    for commands in [true, false] {
        let mut lanes: Vec<usize> = (0..demands.len())
            .filter(|&lane| shares[lane] > 0 && member(&demands[lane]))
            .filter(|&lane| (demands[lane].job == Job::Command) == commands)
            .collect();
        lanes.sort_by_key(|&lane| shares[lane]);
        for (served, &lane) in lanes.iter().enumerate() {
            // With more lanes than slots each may have one, and they take turns at the limit.
            let least = u32::from(left > 0);
            let equal_part = left / (lanes.len() - served) as u32;
            shares[lane] = shares[lane].min(equal_part.max(least));
            left -= shares[lane].min(equal_part);
        }
        if commands && lanes.len() >= limit as usize {
            left = 0;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn share(demands: &[(Job, usize, u32)], limit: u32, accounts: &[Option<u32>]) -> Vec<u32> {
        let demands: Vec<_> =
            demands.iter().map(|&(job, account, calls)| Demand { job, account, calls }).collect();
        share_among_lanes(&demands, |_| limit, accounts)
    }

    #[test]
    fn what_a_lane_does_not_need_goes_to_the_others() {
        let lanes = [(Job::RealName, 0, 900), (Job::RealName, 1, 4), (Job::RealName, 2, 900)];
        assert_eq!(share(&lanes, 50, &[None; 3]), [23, 4, 23]);
    }

    #[test]
    fn commands_go_ahead_of_checks_and_status_reads() {
        let lanes = [(Job::RealName, 0, 99), (Job::CardData, 0, 99), (Job::Command, 0, 6)];
        assert_eq!(share(&lanes, 50, &[Some(10)]), [2, 2, 6]);
        assert_eq!(share(&[(Job::Status, 0, 99), (Job::Command, 1, 99)], 10, &[None; 2]), [0, 10]);
    }

    #[test]
    fn a_package_check_does_not_count_against_its_account() {
        let lanes = [(Job::RealName, 0, 99), (Job::Package, 0, 99)];
        assert_eq!(share(&lanes, 30, &[Some(10)]), [10, 30]);
    }

    #[test]
    fn no_lane_starves_when_there_are_more_lanes_than_slots() {
        let lanes = [(Job::RealName, 0, 9), (Job::RealName, 1, 9), (Job::RealName, 2, 9)];
        assert_eq!(share(&lanes, 2, &[None; 3]), [1, 1, 1]);
    }

    #[test]
    fn workers_split_a_backlog_and_race_for_anything_less() {
        assert_eq!(share_among_workers(50, 900, 50, 2), 17);
        assert_eq!(share_among_workers(40, 40, 3, 2), 37);
    }
}
