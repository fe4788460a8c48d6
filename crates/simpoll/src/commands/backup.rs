use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use tokio::task::block_in_place;

use super::ConfigFile;
use crate::output::NewFile;

#[derive(clap::Args)]
pub struct Backup {
    #[command(flatten)]
    config: ConfigFile,
    /// The file to write, which must not exist
    file: PathBuf,
}

impl Backup {
    pub fn run(self) -> Result<()> {
        let database = self.config.load()?.embedded_database()?;
        let name = self.file.display();
        ensure!(!self.file.exists(), "{name} exists already; give another name");
        let copy = NewFile::at(&self.file)?;
        block_in_place(|| simpoll_store::back_up_sqlite(&database, copy.draft().path()))
            .with_context(|| format!("cannot back up {}", database.display()))?;
        copy.finish()?;
        println!("Wrote {name}. To restore it, put it into an empty `data_dir` as simpoll.db.");
        Ok(())
    }
}
