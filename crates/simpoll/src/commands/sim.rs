use anyhow::Result;
use simpoll_sim::{Settings, Simulator};

use super::shutdown_signal;

pub async fn run(settings: Settings) -> Result<()> {
    let shutdown = shutdown_signal()?;
    let simulator = Simulator::try_start(settings).await?;
    println!("Simulating a carrier at {0}; its counts are at {0}/sim/stats", simulator.url());
    shutdown.cancelled().await;
    Ok(())
}
