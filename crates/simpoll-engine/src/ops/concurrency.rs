//! Reading and changing the concurrency limits.

use chrono::TimeDelta;
use serde::Serialize;
use serde_json::json;
use simpoll_coord::SlotStatus;
use simpoll_core::{Caller, TaskType};
use tracing::{error, info};
use utoipa::ToSchema;

use super::check_length;
use crate::{Engine, Error, Result};

const HIGHEST_LIMIT: u32 = 100_000;
const RISKY_ABOVE: u32 = 200;
const SATURATED_TOO_LONG: TimeDelta = TimeDelta::minutes(5);

#[derive(Debug, Serialize, ToSchema)]
pub struct Concurrency {
    pub task_type: TaskType,
    pub max_concurrency: u32,
    pub current_concurrency: u32,
    /// In percent.
    pub usage_rate: f64,
    pub peak_concurrency: u32,
    /// Scheduling passes in this hour that found due cards and no free slot.
    pub reject_count_1h: u64,
    pub warnings: Vec<String>,
    /// The kind of each warning, in the same order.
    pub warning_codes: Vec<Warning>,
}

#[derive(Clone, Copy, Debug, Serialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[schema(as = ConcurrencyWarning)]
pub enum Warning {
    #[strum(to_string = "A limit above 200 may overload the gateway; 10-100 is advised.")]
    HighLimit,
    #[strum(to_string = "Possible leak: more slots are counted than tasks are running. Reset it.")]
    PossibleLeak,
    #[strum(to_string = "At 100% for 5 minutes or more. Consider a higher limit, or faster tasks.")]
    Saturated,
    #[strum(to_string = "Redis cannot be reached, so no task runs and the counts are unknown.")]
    CoordinatorDown,
}

impl Engine {
    pub async fn concurrency(&self, task_type: TaskType) -> Result<Concurrency> {
        let found = self.coordinator.slot_status(task_type).await.ok();
        let SlotStatus { limit, current, leased, peak, rejections, saturated_since } =
            found.unwrap_or_default();
        let limit = match limit {
            Some(limit) => limit,
            None => self.store.read().await?.limit(task_type).await?,
        };
        let saturated =
            saturated_since.is_some_and(|since| self.now() - since >= SATURATED_TOO_LONG);
        let conditions = [
            (Warning::HighLimit, limit > RISKY_ABOVE),
            // Tasks that outlast a lowered limit have leases, and so are no leak.
            (Warning::PossibleLeak, current > leased),
            (Warning::Saturated, saturated),
            (Warning::CoordinatorDown, found.is_none()),
        ];
        let warning_codes: Vec<Warning> = conditions
            .into_iter()
            .filter_map(|(warning, holds)| holds.then_some(warning))
            .collect();
        Ok(Concurrency {
            task_type,
            max_concurrency: limit,
            current_concurrency: current,
            usage_rate: (f64::from(current) * 1000.0 / f64::from(limit.max(1))).round() / 10.0,
            peak_concurrency: peak,
            reject_count_1h: rejections,
            warnings: warning_codes.iter().map(Warning::to_string).collect(),
            warning_codes,
        })
    }

    /// Writes the coordinator and then the table, with the table's row locked throughout.
    pub async fn set_limit(
        &self,
        caller: &Caller,
        task_type: TaskType,
        limit: i64,
    ) -> Result<Concurrency> {
        let valid = u32::try_from(limit).ok().filter(|limit| (1..=HIGHEST_LIMIT).contains(limit));
        let new_value = valid.ok_or_else(|| {
            Error::Invalid(format!(
                "max_concurrency must be greater than 0, and at most {HIGHEST_LIMIT}"
            ))
        })?;
        let mut db = self.store.begin().await?;
        let old_value = db.lock_limit(task_type).await?;
        let changed = async {
            self.coordinator.set_limit(task_type, new_value).await?;
            db.set_limit(task_type, new_value).await?;
            let detail = json!({ "before": old_value, "after": new_value });
            self.audit(&mut db, caller, "concurrency.update", task_type, detail).await?;
            Ok::<(), Error>(db.commit().await?)
        };
        if let Err(failure) = changed.await {
            // Another change may have come since the lock was lost, so the table is asked first.
            if self.restore_limits().await.is_err()
                && let Err(error) = self.coordinator.set_limit(task_type, old_value).await
            {
                error!(%task_type, %error, "a limit could not be put back; healing will do it");
            }
            return Err(failure);
        }
        info!(%task_type, old_value, new_value, operator = caller.name, "concurrency limit changed");
        self.concurrency(task_type).await
    }

    /// Drops from the count whatever no live lease backs, so it cannot cause an overload.
    pub async fn reset_slots(
        &self,
        caller: &Caller,
        task_type: TaskType,
        reason: &str,
    ) -> Result<Concurrency> {
        check_length("reason", Some(reason), 1000)?;
        let mut db = self.store.begin().await?;
        let reset = self.coordinator.reset_slots(task_type).await?;
        let detail = json!({ "before": reset.before, "after": reset.after, "reason": reason });
        self.audit(&mut db, caller, "concurrency.reset", task_type, detail).await?;
        db.commit().await?;
        if reset.before != i64::from(reset.after) {
            let (before, after, operator) = (reset.before, reset.after, &caller.name);
            error!(%task_type, before, after, operator, "a wrong slot count was reset");
        }
        self.concurrency(task_type).await
    }
}
