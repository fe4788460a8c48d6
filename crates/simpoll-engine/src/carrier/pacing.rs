//! The gate that every HTTP request to a carrier passes.

use std::time::Duration;

use async_trait::async_trait;
use simpoll_carrier::{Failure, Pacer};
use simpoll_coord::SLOT_LEASE;
use tokio::time::{Instant, sleep_until};

use super::Carrier;

/// A request that is later than this for its turn would crowd the next ones, so it books anew.
const LATE: Duration = Duration::from_millis(30);

#[async_trait]
impl Pacer for Carrier {
    async fn admit(&self) -> Result<(), Failure> {
        self.check_standing()?;
        let Some(spacing) = self.spacing() else { return Ok(()) };
        loop {
            let asked = Instant::now();
            let booked = self.coordinator.reserve_turn(&self.account.name, spacing).await;
            let wait = booked.map_err(|_| Failure::HeldBack)?;
            let round_trip = asked.elapsed();
            sleep_until(asked + wait).await;
            self.check_standing()?;
            if asked.elapsed() <= wait.max(round_trip) + LATE {
                return Ok(());
            }
        }
    }
}

impl Carrier {
    /// A worker that was frozen may have lost its slots, and must hear that it has them first.
    fn check_standing(&self) -> Result<(), Failure> {
        let standing = self.standing.lock();
        let leased = standing.renewed.is_some_and(|renewed| renewed.elapsed() < SLOT_LEASE / 2);
        let held = (standing.hold.as_ref())
            .is_some_and(|hold| hold.until > self.coordinator.clock().now());
        if leased && !held { Ok(()) } else { Err(Failure::HeldBack) }
    }
}
