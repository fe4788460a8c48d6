use std::io::{Write, stdout};

use anyhow::Result;

pub fn run() -> Result<()> {
    Ok(writeln!(stdout(), "{}", simpoll_api::document().to_pretty_json()?)?)
}
