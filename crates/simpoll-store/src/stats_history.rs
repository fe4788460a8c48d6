//! The activity of all workers, step by step, for the current measures and for charts.

use simpoll_core::{Activities, Time};

use crate::{Db, Result, sql::Table};

#[derive(Clone, Debug)]
pub struct HistoryStep {
    pub step_seconds: u32,
    pub starts_at: Time,
    /// Later than the start if no worker ran until then.
    pub since: Time,
    pub activities: Activities,
}

json_fields!(Activities);
record!(HistoryStep in "stats_history" { step_seconds, starts_at, since, activities });

impl Db {
    /// The oldest first.
    pub async fn history(&mut self, step_seconds: u32, from: Time) -> Result<Vec<HistoryStep>> {
        let clauses = "WHERE step_seconds = $1 AND starts_at >= $2 ORDER BY starts_at";
        self.all(&HistoryStep::select(clauses), &[&step_seconds, &from]).await
    }

    /// Adds to the step. Whoever begins one removes those of its length from before `keep_from`.
    pub async fn add_to_history(&mut self, step: HistoryStep, keep_from: Time) -> Result<()> {
        let (seconds, starts_at) = (step.step_seconds, step.starts_at);
        let clauses = "ON CONFLICT DO NOTHING RETURNING step_seconds";
        let begun: Vec<u32> =
            self.insert_rows_returning(std::slice::from_ref(&step), clauses).await?;
        if !begun.is_empty() {
            let sql = "DELETE FROM stats_history WHERE step_seconds = $1 AND starts_at < $2";
            return self.execute(sql, &[&seconds, &keep_from]).await.map(drop);
        }
        let key = "WHERE step_seconds = $1 AND starts_at = $2";
        let sql = format!("SELECT activities FROM stats_history {key} FOR UPDATE");
        let mut activities: Activities = self.one(&sql, &[&seconds, &starts_at]).await?;
        activities.add(&step.activities);
        let sql = format!("UPDATE stats_history SET activities = $3 {key}");
        self.execute(&sql, &[&seconds, &starts_at, &activities]).await.map(drop)
    }
}
