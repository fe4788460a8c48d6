//! The `simpoll` program: its command line, its config, and the wiring of the other crates.

mod client;
mod commands;
mod config;
mod logging;
mod output;
mod progress;
mod resources;
mod service;

pub use commands::Cli;
pub use config::Config;
pub use service::{ProcessRole, Service, Wiring};
