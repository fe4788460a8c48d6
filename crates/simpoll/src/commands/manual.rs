//! Shell completions and man pages, made from the command line's own definition.

use std::{
    fs,
    io::{Write, stdout},
    path::PathBuf,
};

use anyhow::{Context, Result};
use clap::CommandFactory;

use super::Cli;

#[derive(clap::Args)]
pub struct Completions {
    shell: clap_complete::Shell,
}

#[derive(clap::Args)]
pub struct Man {
    /// Such as /usr/local/share/man/man1
    folder: PathBuf,
}

impl Completions {
    pub fn run(self) -> Result<()> {
        // The generator would panic on a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "simpoll", &mut script);
        Ok(stdout().write_all(&script)?)
    }
}

impl Man {
    pub fn run(self) -> Result<()> {
        fs::create_dir_all(&self.folder)
            .and_then(|()| clap_mangen::generate_to(Cli::command(), &self.folder))
            .with_context(|| format!("cannot write to {}", self.folder.display()))
    }
}
