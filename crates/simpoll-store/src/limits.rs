//! The concurrency limit of each task type.

use simpoll_core::TaskType;

use crate::{Db, Result};

name_fields!(TaskType);

impl Db {
    pub async fn limit(&mut self, task_type: TaskType) -> Result<u32> {
        let sql = "SELECT max_concurrency FROM tb_polling_concurrency_config WHERE task_type = $1";
        Ok(self.optional(sql, &[&task_type]).await?.unwrap_or(task_type.default_limit()))
    }

    /// A missing row is created with the default, so that there is something to lock.
    pub async fn lock_limit(&mut self, task_type: TaskType) -> Result<u32> {
        let create = "INSERT INTO tb_polling_concurrency_config (task_type, max_concurrency)
            VALUES ($1, $2) ON CONFLICT DO NOTHING";
        self.execute(create, &[&task_type, &task_type.default_limit()]).await?;
        let lock = "SELECT max_concurrency FROM tb_polling_concurrency_config
            WHERE task_type = $1 FOR UPDATE";
        self.one(lock, &[&task_type]).await
    }

    pub async fn set_limit(&mut self, task_type: TaskType, limit: u32) -> Result<()> {
        let sql = "UPDATE tb_polling_concurrency_config SET max_concurrency = $2
            WHERE task_type = $1";
        self.execute(sql, &[&task_type, &limit]).await.map(drop)
    }
}
