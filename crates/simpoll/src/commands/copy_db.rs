use anyhow::{Context, Result, anyhow};
use simpoll_store::Store;

use super::ConfigFile;
use crate::progress;

#[derive(clap::Args)]
pub struct CopyDb {
    #[command(flatten)]
    file: ConfigFile,
    /// The URL of an empty PostgreSQL database
    #[arg(long, value_name = "URL", env = "SIMPOLL_COPY_TO", hide_env_values = true)]
    to: String,
    /// The schema to put the tables in [default: the database's own]
    #[arg(long)]
    schema: Option<String>,
}

impl CopyDb {
    pub async fn run(self) -> Result<()> {
        let config = self.file.load()?;
        config.embedded_database()?;
        // Whatever a running server wrote after the copy would be lost.
        let _lock = config.lock_data_dir().map_err(|_| {
            anyhow!("stop the server first; it is using {}", config.data_dir.display())
        })?;
        let source = config.open_store().await?;
        let target = Store::postgres(&self.to, self.schema.as_deref()).await;
        let target =
            target.map_err(|error| anyhow!("cannot use PostgreSQL: {error}. Check --to"))?;

        let bar = progress::bar(0, "{spinner} Copying {msg}: {human_pos} rows");
        let show = move |table: &str, rows| {
            bar.set_message(table.to_owned());
            bar.set_position(rows);
        };
        for (table, rows) in source.copy_to(&target, show).await.context("nothing was copied")? {
            println!("{table:<32} {rows:>12}");
        }
        let schema = if self.schema.is_some() { ", `database_schema`" } else { "" };
        println!(
            "\nCopied and verified. Set `database_url`{schema} and `redis_url`, and start simpoll."
        );
        Ok(())
    }
}
