//! The gate that every HTTP request to a carrier passes.

use std::time::Duration;

use async_trait::async_trait;
use simpoll_carrier::{Failure, Pacer};
use simpoll_coord::SLOT_LEASE;
use tokio::time::{Instant, sleep_until};

use super::{Carrier, Standing};

/// A request that is later than this for its turn would crowd the next ones, so it books anew.
const LATE: Duration = Duration::from_millis(30);
/// How long before its lease lapses a call is given up.
const HANG_UP_MARGIN: Duration = Duration::from_secs(2);

#[async_trait]
impl Pacer for Carrier {
    async fn admit(&self) -> Result<(), Failure> {
        if let Some(spacing) = self.spacing() {
            self.wait_for_turn(spacing).await?;
        }
        let mut standing = self.standing.lock();
        self.check(&standing)?;
        standing.traffic.request();
        Ok(())
    }
}

impl Carrier {
    /// Ends when this worker, cut off from Redis, is about to lose its slots. A call that went on
    /// after that would count against no limit.
    pub async fn lease_runs_out(&self) {
        let end = || Some(self.standing.lock().renewed? + SLOT_LEASE - HANG_UP_MARGIN);
        while let Some(end) = end().map(Instant::from).filter(|end| *end > Instant::now()) {
            sleep_until(end).await;
        }
    }

    async fn wait_for_turn(&self, spacing: Duration) -> Result<(), Failure> {
        loop {
            self.check(&self.standing.lock())?;
            let asked = Instant::now();
            let booked = self.coordinator.reserve_turn(&self.account.name, spacing).await;
            let wait = booked.map_err(|_| Failure::HeldBack)?;
            let round_trip = asked.elapsed();
            sleep_until(asked + wait).await;
            if asked.elapsed() <= wait.max(round_trip) + LATE {
                return Ok(());
            }
        }
    }

    /// A worker that was frozen may have lost its slots, and must hear that it has them first.
    fn check(&self, standing: &Standing) -> Result<(), Failure> {
        let leased = standing.renewed.is_some_and(|renewed| renewed.elapsed() < SLOT_LEASE / 2);
        let held = (standing.hold.as_ref())
            .is_some_and(|hold| hold.until > self.coordinator.clock().now());
        if leased && !held && !standing.paused { Ok(()) } else { Err(Failure::HeldBack) }
    }
}
