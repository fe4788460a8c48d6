//! Polling configs. A card's config is derived, so a change writes no card: a sweep moves them.

use serde_json::json;
use simpoll_core::{Caller, ConfigId, Configs, PollingConfig, PollingRule};
use simpoll_store::Db;

use super::check_tag;
use crate::{Engine, Error, Result};

const MOST_CONFIGS: usize = 1000;

impl Engine {
    /// In the order in which they are tried.
    pub async fn polling_configs(&self) -> Result<Vec<PollingConfig>> {
        Ok(self.store.read().await?.configs().await?.all().to_vec())
    }

    pub async fn polling_config(&self, id: ConfigId) -> Result<PollingConfig> {
        find(&self.store.read().await?.configs().await?, id)
    }

    pub async fn create_config(&self, caller: &Caller, rule: PollingRule) -> Result<PollingConfig> {
        self.check_rule(&rule)?;
        let (mut db, configs) = self.begin_config_change().await?;
        if configs.all().len() >= MOST_CONFIGS {
            return Err(Error::Invalid(format!("there can be at most {MOST_CONFIGS} configs")));
        }
        let config = db.insert_config(rule).await?;
        self.audit(&mut db, caller, "config.create", config.id, json!({ "after": config })).await?;
        self.commit_config_change(db).await?;
        Ok(config)
    }

    pub async fn replace_config(
        &self,
        caller: &Caller,
        config: PollingConfig,
    ) -> Result<PollingConfig> {
        self.check_rule(&config.rule)?;
        let (mut db, configs) = self.begin_config_change().await?;
        let detail = json!({ "before": find(&configs, config.id)?, "after": config });
        db.update_config(&config).await?;
        self.audit(&mut db, caller, "config.update", config.id, detail).await?;
        self.commit_config_change(db).await?;
        Ok(config)
    }

    pub async fn delete_config(&self, caller: &Caller, id: ConfigId) -> Result<()> {
        let (mut db, configs) = self.begin_config_change().await?;
        let detail = json!({ "before": find(&configs, id)? });
        db.delete_config(id).await?;
        self.audit(&mut db, caller, "config.delete", id, detail).await?;
        self.commit_config_change(db).await
    }

    pub(crate) fn check_rule(&self, rule: &PollingRule) -> Result<()> {
        rule.validate().map_err(Error::Invalid)?;
        rule.tag.as_deref().map_or(Ok(()), check_tag)?;
        rule.account.iter().try_for_each(|account| self.check_account(account))
    }

    async fn begin_config_change(&self) -> Result<(Db, Configs)> {
        let mut db = self.store.begin().await?;
        db.advance_config_revision().await?;
        let configs = db.configs().await?;
        Ok((db, configs))
    }

    async fn commit_config_change(&self, mut db: Db) -> Result<()> {
        db.request_sweep().await?;
        db.commit().await?;
        self.fresh_configs(&mut self.store.read().await?).await?;
        self.upkeep.sweep_soon();
        Ok(())
    }
}

fn find(configs: &Configs, id: ConfigId) -> Result<PollingConfig> {
    configs.all().iter().find(|config| config.id == id).cloned().ok_or(Error::NotFound("config"))
}
