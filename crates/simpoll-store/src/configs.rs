//! Polling configs.

use simpoll_core::{ConfigId, Configs, PollingConfig, PollingRule};

use crate::{Db, Result, sql::Table};

id_fields!(ConfigId);
record!(PollingRule {
    name,
    priority,
    enabled,
    real_name_status,
    card_category,
    account,
    network_status,
    tag,
    real_name_check_enabled,
    real_name_check_interval,
    real_name_check_max_interval,
    card_data_check_enabled,
    card_data_check_interval,
    card_data_check_min_interval,
    package_check_enabled,
    package_check_interval,
});
record!(PollingConfig in "tb_polling_config" { id, rule });

impl Db {
    pub async fn configs(&mut self) -> Result<Configs> {
        self.all(&PollingConfig::select(""), &[]).await.map(Configs::new)
    }

    pub async fn config_revision(&mut self) -> Result<i64> {
        self.one("SELECT revision FROM config_revision", &[]).await
    }

    /// Comes before any change of a config. It also makes such changes take turns.
    pub async fn advance_config_revision(&mut self) -> Result<()> {
        self.execute("UPDATE config_revision SET revision = revision + 1", &[]).await.map(drop)
    }

    pub async fn insert_config(&mut self, rule: PollingRule) -> Result<PollingConfig> {
        let mut config = PollingConfig { id: ConfigId::default(), rule };
        config.id = self.insert(&config).await?;
        Ok(config)
    }

    pub async fn update_config(&mut self, config: &PollingConfig) -> Result<()> {
        self.update_rows(std::slice::from_ref(config)).await.map(drop)
    }

    pub async fn delete_config(&mut self, id: ConfigId) -> Result<()> {
        self.execute("DELETE FROM tb_polling_config WHERE id = $1", &[&id]).await.map(drop)
    }
}
