use anyhow::Result;
use simpoll_engine::{Engine, LaneForecast, Settings};

use crate::Config;

/// A fleet that outgrows its limits is still polled, so this warns and never fails the check-up.
pub(super) async fn show(config: &Config) -> Result<()> {
    let settings = Settings {
        store: config.open_store().await?,
        coordinator: config.open_coordinator("doctor").await?,
        accounts: config.accounts()?,
        process_name: "doctor".into(),
        polls: false,
        alone: false,
        admin_token: None,
    };
    for lane in Engine::look_on(settings).await?.forecast().await?.items {
        let LaneForecast { account, task_type, cards, demanded_rate, .. } = &lane;
        let allowed = match lane.capacity {
            Some(capacity) => format!("the limits allow {capacity:.1}"),
            None => "no latency is measured yet".into(),
        };
        let line = format!(
            "capacity of {account} for {task_type}: {cards} cards need {demanded_rate:.1} calls a \
             second, and {allowed}"
        );
        match &lane.advice {
            None => println!("ok      {line}"),
            Some(advice) => println!(
                "WARNING {line}, so they are checked every {:.0} s instead of {:.0} s. {advice}",
                lane.expected_interval, lane.interval
            ),
        }
    }
    Ok(())
}
