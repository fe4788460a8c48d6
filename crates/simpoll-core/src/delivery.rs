//! When a message that did not get through is tried again.

use std::time::Duration;

use chrono::{DateTime, Utc};
use serde::Serialize;
use utoipa::ToSchema;

use crate::Time;

const LONGEST_REST: Duration = Duration::from_mins(1);
const LONGEST_RETRY_WAIT: Duration = Duration::from_hours(1);

crate::id_type!(
    /// An alert channel or an event subscription.
    ReceiverId
);

/// How deliveries to a channel or a subscription are going.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, ToSchema)]
pub struct ReceiverHealth {
    pub last_delivered_at: Option<DateTime<Utc>>,
    /// Null while messages get through.
    pub failing_since: Option<DateTime<Utc>>,
    pub last_error: Option<String>,
    /// Rounds in a row in which nothing got through.
    #[serde(skip)]
    pub strikes: u32,
}

impl ReceiverHealth {
    pub fn note_delivery(&mut self, now: Time) {
        *self = Self { last_delivered_at: Some(now), ..Self::default() };
    }

    /// Answers with how long to leave the receiver alone.
    pub fn note_failure(&mut self, error: &str, now: Time) -> Duration {
        self.failing_since.get_or_insert(now);
        self.last_error = Some(error.into());
        self.strikes = self.strikes.saturating_add(1);
        Duration::from_secs(2u64.saturating_pow(self.strikes - 1)).min(LONGEST_REST)
    }
}

/// The wait for an event that has failed this often: 5 s, 20 s, 80 s and so on, up to an hour.
/// `jitter`, from 0 to 1, takes up to a fifth off, so that failures do not return in a bunch.
pub fn retry_wait(attempts: u32, jitter: f64) -> Duration {
    let seconds = 4u64.saturating_pow(attempts.saturating_sub(1)).saturating_mul(5);
    Duration::from_secs(seconds).min(LONGEST_RETRY_WAIT).mul_f64(1.0 - jitter / 5.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waits_grow_up_to_a_limit_and_one_delivery_ends_them() {
        let waits = [1, 2, 3, 6, u32::MAX].map(|attempts| retry_wait(attempts, 0.0).as_secs());
        assert_eq!(waits, [5, 20, 80, 3600, 3600]);

        let (mut health, now) = (ReceiverHealth::default(), Time::default());
        let rests: Vec<u64> = (0..100).map(|_| health.note_failure("no", now).as_secs()).collect();
        assert_eq!((&rests[..8], rests[99]), (&[1, 2, 4, 8, 16, 32, 60, 60][..], 60));
        health.note_delivery(now);
        assert_eq!(health.note_failure("no", now).as_secs(), 1);
    }
}
