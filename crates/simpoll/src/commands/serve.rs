use anyhow::Result;

use super::{ConfigFile, shutdown_signal};
use crate::{ProcessRole, Wiring, logging};

#[derive(clap::Args)]
pub struct Serve {
    #[command(flatten)]
    file: ConfigFile,
    /// What this process does in a cluster
    #[arg(long, value_enum, default_value = "all")]
    role: ProcessRole,
}

impl Serve {
    pub async fn run(self) -> Result<()> {
        let config = self.file.load()?;
        let _log = logging::to_stderr();
        let shutdown = shutdown_signal()?;
        let service = Wiring::connect(&config, self.role).await?.start().await?;
        if self.role != ProcessRole::Worker {
            service.ensure_admin_token(&config).await?;
        }
        service.run(shutdown).await;
        Ok(())
    }
}
