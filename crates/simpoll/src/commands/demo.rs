//! A whole installation in one process and a temporary folder, with a shop that keeps it lively.

use std::{
    fs::File,
    io::{BufWriter, Write},
    sync::Arc,
    time::Duration,
};

use anyhow::Result;
use indicatif::ProgressBar;
use serde_json::{from_value, json};
use simpoll_core::{Caller, CardFilter, NetworkStatus, Policy, PolicyScope, Role, StopReason};
use simpoll_engine::{Engine, Paging};
use simpoll_sim::{Kind, Settings, Simulator};
use tempfile::NamedTempFile;
use tokio::time::sleep;

use super::shutdown_signal;
use crate::{Config, ProcessRole, Wiring, logging};

/// The first cards are trackers, whose small packages run out within minutes.
const TRACKERS: u32 = 60;
const TRACKER_BYTES: i64 = 8 << 20;
const TOP_UP_EVERY: Duration = Duration::from_secs(15);

#[derive(clap::Args)]
pub struct Demo {
    /// The size of the sample fleet
    #[arg(long, default_value = "1000", value_parser = clap::value_parser!(u32).range(1..=10_000_000))]
    cards: u32,
    /// The console's address [default: 127.0.0.1:8080, or a free port if that is taken]
    #[arg(long, env = "SIMPOLL_LISTEN")]
    listen: Option<String>,
}

impl Demo {
    pub async fn run(self) -> Result<()> {
        let shutdown = shutdown_signal()?;
        let folder = tempfile::Builder::new().prefix("simpoll-demo-").tempdir()?;
        let log = folder.path().join("simpoll.log");
        let _log = logging::as_json(File::create(&log)?);

        let carrier = Simulator::try_start(Settings {
            latency: Duration::from_millis(60),
            jitter: Duration::from_millis(60),
            verified_share: 0.4,
            verify_within: Some(Duration::from_mins(10)),
            usage_rate: 100 << 10,
            change_delay: Duration::from_secs(2),
            dated_usage: true,
            record_cards: false,
            ..Settings::default()
        })
        .await?;
        let account =
            [("connector", "gateway"), ("base_url", &carrier.url()), ("confirm_every", "2s")];
        let mut config = Config {
            data_dir: folder.path().into(),
            accounts: [(Default::default(), account.into_iter().collect())].into(),
            ..Config::default()
        };
        match self.listen.filter(|listen| !listen.is_empty()) {
            Some(listen) => config.listen = listen,
            None if config.bind().await.is_err() => config.listen = "127.0.0.1:0".into(),
            None => {}
        }
        let service = Wiring::connect(&config, ProcessRole::All).await?.start().await?;
        let engine = service.engine.clone();
        let token = engine.tokens("simpoll").create("demo", Role::Admin).await?.token;
        service.address.inspect(|address| println!("Console  http://{address}"));
        println!("Token    {token}\nLog      {}\n", log.display());

        let shop = Shop { engine, caller: Caller { name: "demo shop".into(), role: Role::Admin } };
        let show = async {
            let shown = shutdown.run_until_cancelled(shop.run(self.cards, &carrier)).await;
            shutdown.cancel();
            shown.unwrap_or(Ok(()))
        };
        tokio::join!(service.run(shutdown.clone()), show).1
    }
}

struct Shop {
    engine: Arc<Engine>,
    caller: Caller,
}

impl Shop {
    async fn run(&self, cards: u32, carrier: &Simulator) -> Result<()> {
        self.stock(cards).await?;
        let line = ProgressBar::new_spinner();
        if line.is_hidden() {
            println!("Polling {cards} simulated cards. Ctrl-C ends the demo and deletes its data.");
        }
        let mut top_ups = 0;
        loop {
            let opened = std::time::Instant::now();
            while opened.elapsed() < TOP_UP_EVERY {
                let record = carrier.record();
                line.set_message(format!(
                    "{cards} cards, {} calls, {} stops, {top_ups} top-ups, {} resumes. Ctrl-C ends it.",
                    record.calls(),
                    record.calls_of(Kind::Stop),
                    record.calls_of(Kind::Resume),
                ));
                sleep(Duration::from_millis(250)).await;
            }
            top_ups += self.top_up().await?;
        }
    }

    async fn stock(&self, cards: u32) -> Result<()> {
        let trackers = json!({
            "name": "Trackers", "priority": 10, "tag": "tracker",
            "real_name_check_enabled": true, "real_name_check_interval": 30,
            "real_name_check_max_interval": 600, "card_data_check_min_interval": 2,
            "card_data_check_enabled": true, "card_data_check_interval": 10,
        });
        self.engine.create_config(&self.caller, from_value(trackers)?).await?;

        // So many trackers run out that the usual budget would soon hold their stops.
        let policy = Some(Policy { brake_budget: Some(100_000), ..Policy::default() });
        self.engine.set_policy(&self.caller, PolicyScope::Account, "default", policy).await?;

        let file = NamedTempFile::new()?;
        let mut csv = BufWriter::new(file.as_file());
        writeln!(csv, "iccid,msisdn,tags,card_category")?;
        for number in 0..cards {
            let (tag, category) = match number {
                ..TRACKERS => ("tracker", "normal"),
                _ if number % 10 == 0 => ("meter", "industry"),
                _ => ("", "normal"),
            };
            writeln!(csv, "898604{number:014},14400{number:08},{tag},{category}")?;
        }
        csv.into_inner().map_err(|error| error.into_error())?;
        let import = self.engine.clone().start_import(
            self.caller.clone(),
            simpoll_engine::ImportKind::Cards,
            file.into_temp_path(),
            false,
        );
        import.await?.finish().await?;

        let starter = json!({
            "filter": { "tag": "tracker" }, "reference": "starter",
            "name": "Starter 8 MB", "period": "once", "allowance_bytes": TRACKER_BYTES,
        });
        self.engine.create_packages(&self.caller, from_value(starter)?).await?;
        Ok(())
    }

    /// Buys more data for cards that ran out, but not for those that the user stopped.
    async fn top_up(&self) -> Result<usize> {
        let exhausted = CardFilter {
            network_status: Some(NetworkStatus::Stopped),
            stop_reason: Some(StopReason::Exhausted),
            tag: Some("tracker".into()),
            ..CardFilter::default()
        };
        let cards = self.engine.cards(&exhausted, &Paging::default()).await?.items;
        for view in &cards {
            let order = json!({
                "iccid": view.card.iccid,
                "name": "Top-up 8 MB", "period": "once", "allowance_bytes": TRACKER_BYTES,
            });
            self.engine.create_package(&self.caller, from_value(order)?).await?;
        }
        Ok(cards.len())
    }
}
