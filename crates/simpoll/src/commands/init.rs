use std::{fs::OpenOptions, io::Write, os::unix::fs::OpenOptionsExt};

use anyhow::{Result, anyhow};

use super::ConfigFile;
use crate::config::DEFAULT_FILE;

#[derive(clap::Args)]
pub struct Init {
    #[command(flatten)]
    file: ConfigFile,
}

impl Init {
    pub fn run(self) -> Result<()> {
        let path = self.file.config.unwrap_or(DEFAULT_FILE.into());
        // It will hold secrets.
        (OpenOptions::new().write(true).create_new(true).mode(0o600).open(&path))
            .and_then(|mut file| file.write_all(include_bytes!("../../simpoll.example.toml")))
            .map_err(|error| {
                anyhow!("cannot write {}: {error}. Name another file with --config", path.display())
            })?;
        println!("Wrote {}. Fill in your account, then run `simpoll doctor`.", path.display());
        Ok(())
    }
}
