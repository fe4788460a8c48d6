//! This worker's count of an account's recent requests and failures.

use std::{
    collections::VecDeque,
    fmt::Display,
    time::{Duration, Instant},
};

use simpoll_core::Time;
use simpoll_store::Traffic;

use super::Blame;

/// The span over which the current rate is taken.
pub(crate) const RATE_SPAN: Duration = Duration::from_secs(10);
const MINUTE: Duration = Duration::from_mins(1);

#[derive(Default)]
pub(super) struct TrafficLog {
    current: Counts,
    /// What was counted up to each report of the last minute.
    earlier: VecDeque<(Instant, Counts)>,
    last_error: Option<(String, Time)>,
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Counts {
    requests: i64,
    account_errors: i64,
    card_errors: i64,
}

impl TrafficLog {
    pub fn request(&mut self) {
        self.current.requests += 1;
    }

    pub fn failure(&mut self, blame: Blame, failure: &impl Display, now: Time) {
        match blame {
            Blame::Card => self.current.card_errors += 1,
            Blame::Account(_) => self.current.account_errors += 1,
        }
        self.last_error = Some((failure.to_string(), now));
    }

    /// To be called every second or so. `None` after a minute of silence.
    pub fn report(&mut self, now: Instant) -> Option<Traffic> {
        self.earlier.retain(|(at, _)| now - *at < MINUTE);
        if self.current != Counts::default() {
            self.earlier.push_back((now, std::mem::take(&mut self.current)));
        }
        self.earlier.front()?;
        let (last_error, last_error_at) = self.last_error.clone().unzip();
        let mut traffic = Traffic { last_error, last_error_at, ..Traffic::default() };
        for (at, counts) in &self.earlier {
            traffic.requests_10s += if now - *at < RATE_SPAN { counts.requests } else { 0 };
            traffic.requests_1m += counts.requests;
            traffic.account_errors_1m += counts.account_errors;
            traffic.card_errors_1m += counts.card_errors;
        }
        Some(traffic)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn requests_leave_the_rate_after_ten_seconds_and_the_report_after_a_minute() {
        let (mut log, start) = (TrafficLog::default(), Instant::now());
        log.request();
        let counts = [0, 9, 10, 59, 60].map(|seconds| {
            let traffic = log.report(start + Duration::from_secs(seconds))?;
            Some((traffic.requests_10s, traffic.requests_1m))
        });
        assert_eq!(counts, [Some((1, 1)), Some((1, 1)), Some((0, 1)), Some((0, 1)), None]);
    }
}
