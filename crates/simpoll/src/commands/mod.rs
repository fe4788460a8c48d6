//! The command line, one command to a file.

mod backup;
mod copy_db;
mod demo;
mod doctor;
mod export;
mod import;
mod init;
mod manual;
mod openapi;
mod serve;
mod sim;
mod status;
mod token;

use std::path::PathBuf;

use anyhow::Result;
use clap::{Parser, Subcommand};
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use crate::Config;

/// Watches IoT SIM fleets: real-name status, data usage, stop and resume
#[derive(Parser)]
#[command(name = "simpoll", version)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Try simpoll on a simulated carrier and a sample fleet; no real data is touched
    Demo(demo::Demo),
    /// Write a commented config file
    Init(init::Init),
    /// Run the service
    Serve(serve::Serve),
    /// Check the config, the database, Redis and each account
    Doctor(doctor::Doctor),
    /// Show a running server's slots and queues
    Status(status::Status),
    /// Import a file into a running server
    Import(import::Import),
    /// Export a list or a usage report from a running server
    Export(export::Export),
    /// Manage API tokens, directly in the database
    Token(token::Token),
    /// Print the OpenAPI document of the admin API
    Openapi,
    /// Copy an embedded installation's database, even while it runs
    Backup(backup::Backup),
    /// Move an embedded installation to PostgreSQL
    CopyDb(copy_db::CopyDb),
    /// Run the carrier simulator
    Sim(Box<simpoll_sim::Settings>),
    /// Print a completion script for a shell
    Completions(manual::Completions),
    /// Write the man pages into a folder
    Man(manual::Man),
}

#[derive(clap::Args)]
struct ConfigFile {
    /// The config file [default: simpoll.toml, if there is one]
    #[arg(long, short, value_name = "FILE", env = "SIMPOLL_CONFIG", global = true)]
    config: Option<PathBuf>,
}

impl Cli {
    pub async fn run(self) -> Result<()> {
        match self.command {
            Command::Demo(command) => command.run().await,
            Command::Init(command) => command.run(),
            Command::Serve(command) => command.run().await,
            Command::Doctor(command) => command.run().await,
            Command::Status(command) => command.run().await,
            Command::Import(command) => command.run().await,
            Command::Export(command) => command.run().await,
            Command::Token(command) => command.run().await,
            Command::Openapi => openapi::run(),
            Command::Backup(command) => command.run(),
            Command::CopyDb(command) => command.run().await,
            Command::Sim(settings) => sim::run(*settings).await,
            Command::Completions(command) => command.run(),
            Command::Man(command) => command.run(),
        }
    }
}

impl ConfigFile {
    fn load(&self) -> Result<Config> {
        Config::load(self.config.as_deref())
    }
}

/// Cancelled by SIGTERM or Ctrl-C.
fn shutdown_signal() -> Result<CancellationToken> {
    let shutdown = CancellationToken::new();
    for kind in [SignalKind::terminate(), SignalKind::interrupt()] {
        let (mut signals, shutdown) = (signal(kind)?, shutdown.clone());
        tokio::spawn(async move {
            signals.recv().await;
            shutdown.cancel();
        });
    }
    Ok(shutdown)
}
