use std::process::ExitCode;

use clap::Parser;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[tokio::main]
async fn main() -> ExitCode {
    // Each slot is a socket, and a shell allows only 1,024 files. Where that cannot be raised, it
    // still does for the default limits.
    let _ = rlimit::increase_nofile_limit(u64::MAX);
    match simpoll::Cli::parse().run().await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
