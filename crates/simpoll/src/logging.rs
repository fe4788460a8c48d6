//! Logs: JSON lines, or readable text on a terminal.

use std::io::{IsTerminal, stderr};

use tracing_subscriber::{EnvFilter, filter::LevelFilter, fmt::MakeWriter};

pub fn to_stderr() {
    if stderr().is_terminal() {
        tracing_subscriber::fmt().with_env_filter(filter()).with_writer(stderr).init();
    } else {
        as_json(stderr);
    }
}

pub fn as_json(writer: impl for<'a> MakeWriter<'a> + Send + Sync + 'static) {
    let format = tracing_subscriber::fmt().json().flatten_event(true).log_internal_errors(false);
    format.with_env_filter(filter()).with_writer(writer).init();
}

fn filter() -> EnvFilter {
    EnvFilter::builder().with_default_directive(LevelFilter::INFO.into()).from_env_lossy()
}
