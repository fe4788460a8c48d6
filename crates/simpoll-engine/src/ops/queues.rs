//! How the service is doing: whether it can work, and how much waits.

use chrono::{DateTime, Utc};
use serde::Serialize;
use simpoll_core::{AccountName, Job, TaskType};
use utoipa::ToSchema;

use crate::{Engine, Result};

#[derive(Debug, Serialize, ToSchema)]
pub struct Queues {
    pub items: Vec<Queue>,
    /// In percent: how far the filling of queues, or the rematch after a config change, has come.
    pub fill_progress: f64,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Queue {
    pub queue: Job,
    pub task_type: TaskType,
    pub account: AccountName,
    pub queued: u64,
    pub due: u64,
    /// The due time of the card that has waited longest.
    pub oldest_due_at: Option<DateTime<Utc>>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Readiness {
    /// Whether it can be written.
    pub database: bool,
    /// Redis, in a cluster.
    pub coordinator: bool,
}

impl Engine {
    pub async fn queues(&self) -> Result<Queues> {
        let fill_progress = self.store.read().await?.sweep().await?.progress();
        let lanes = self.lanes();
        let backlogs = self.coordinator.backlogs(&lanes).await?;
        let items = lanes.into_iter().zip(backlogs).map(|(lane, backlog)| Queue {
            queue: lane.job,
            task_type: lane.job.task_type(),
            account: lane.account,
            queued: backlog.queued,
            due: backlog.due,
            oldest_due_at: backlog.oldest_due,
        });
        Ok(Queues { items: items.collect(), fill_progress })
    }

    pub fn readiness(&self) -> Readiness {
        Readiness {
            database: self.upkeep.database_is_up(),
            coordinator: self.upkeep.coordinator_is_up(),
        }
    }
}
