//! The product, driven through its API and its command line against the simulator.

#[macro_use]
mod support;

mod access;
mod accounts;
mod adaptive;
mod audit;
mod billing;
mod bulk;
mod cards;
mod command_line;
mod concurrency;
mod config_file;
mod configs;
mod databases;
mod exports;
mod faults;
mod forecast;
mod imports;
mod layering;
mod limits;
mod metrics;
mod openapi;
mod operations;
mod package_imports;
mod packaging;
mod realname;
mod releases;
mod request_limits;
mod stats;
mod tls;
mod triggers;
mod workers;
