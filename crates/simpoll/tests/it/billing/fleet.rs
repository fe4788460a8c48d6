//! A whole fleet moves in, and is compared with a model that knows only the files and the usage.

use std::{collections::BTreeMap, fmt::Write};

use chrono::SecondsFormat;
use fastrand::Rng;
use simpoll_core::NetworkStatus;
use tokio::sync::Mutex;

use super::*;

const FLEET_SIZE: usize = 100_000;
const POOL_SIZE: usize = 20;

on_both!(a_fleet_moves_in_with_its_cards_first);
async fn a_fleet_moves_in_with_its_cards_first(on: Deployment) {
    move_in(on, ["cards", "packages"]).await;
}

on_both!(a_fleet_moves_in_with_its_packages_first);
async fn a_fleet_moves_in_with_its_packages_first(on: Deployment) {
    move_in(on, ["packages", "cards"]).await;
}

async fn move_in(on: Deployment, files: [&str; 2]) {
    // Each keeps a core busy, and together they would starve the other tests.
    static ONE_AT_A_TIME: Mutex<()> = Mutex::const_new(());
    let _turn = ONE_AT_A_TIME.lock().await;
    let app = shop_with(on, &format!("{ACCOUNT}batch_size = 200\nstatus_every = '0s'\n")).await;
    let (api, fleet) = (&app.api, Fleet::draw());
    api.remove_configs().await;
    api.put("/policies/account/default", json!({ "enforcement": "observe" })).await;
    for (number, card) in fleet.cards.iter().enumerate() {
        if card.stopped_for.is_some() {
            app.carrier.card(iccid(number)).set_status(NetworkStatus::Stopped);
        } else if card.uses.is_some() {
            app.carrier.card(iccid(number)).set_usage(5000);
        }
    }
    for file in files {
        let text = if file == "cards" { fleet.cards_file() } else { fleet.packages_file() };
        assert_eq!(api.import_bytes(&format!("/{file}/import"), text).await["rejected"], 0);
    }

    let busy =
        || fleet.cards.iter().enumerate().filter_map(|(number, card)| Some((number, card.uses?)));
    read_busy_cards(&app, busy().count()).await;
    for (number, bytes) in busy() {
        app.carrier.card(iccid(number)).add_usage(bytes);
    }
    read_busy_cards(&app, busy().count()).await;
    count_down(&app, "SELECT count(*) FROM reviews").await;
    let expected = fleet.expected_commands();
    let change = |command: Value| serde_json::from_value(command["change"].clone()).unwrap();
    let observed = all(api, "/commands?state=observed&").await.into_iter();
    let observed =
        observed.map(|command| (command["iccid"].as_str().unwrap().into(), change(command)));
    assert_eq!(observed.collect::<BTreeMap<_, _>>(), expected);
    for (name, change) in [("stop", Change::Stop), ("resume", Change::Resume)] {
        let list = api.csv_lines(&format!("/commands/export?state=observed&change={name}")).await;
        let mut exported: Vec<Vec<&str>> =
            list[1..].iter().map(|row| row.split(',').collect()).collect();
        exported.sort();
        let wanted = expected.iter().filter(|(_, it)| **it == change).map(|(iccid, _)| iccid);
        assert!(exported.iter().map(|row| row[0]).eq(wanted));
        assert!(exported.iter().all(|row| row[2..5] == [name, "observed", "exhausted"]));
    }
    assert_eq!(app.carrier.record().changes().len(), 0);

    api.delete("/policies/account/default").await;
    count_down(&app, "SELECT count(*) FROM card_commands").await;
    let record = app.carrier.record();
    let mut sent: Vec<_> =
        record.changes().iter().map(|it| (it.iccid.to_string(), it.change)).collect();
    sent.sort_by(|one, other| one.0.cmp(&other.0));
    assert_eq!(sent, expected.into_iter().collect::<Vec<_>>());
    assert!(
        [Change::Stop, Change::Resume].iter().all(|wanted| sent.iter().any(|(_, it)| it == wanted))
    );

    let cards = all(api, "/cards?").await;
    assert_eq!(cards.len(), FLEET_SIZE);
    for card in cards {
        let number = card["iccid"].as_str().unwrap()[5..].parse().unwrap();
        assert_eq!(card["remaining_bytes"].as_i64(), fleet.remaining(number), "{card}");
    }
}

async fn read_busy_cards(app: &App, count: usize) {
    let since = app.now().to_rfc3339_opts(SecondsFormat::Micros, true);
    app.api
        .post("/triggers", json!({ "task_type": "carddata", "filter": { "tag": "busy" } }))
        .await;
    count_down(
        app,
        &format!("SELECT {count} - count(*) FROM iot_cards WHERE usage_as_of >= '{since}'"),
    )
    .await;
}

/// Waits until the query answers 0, for however long its answer keeps changing.
async fn count_down(app: &App, sql: &str) {
    let mut last = Vec::new();
    while last != ["0"] {
        tokio::time::sleep(Duration::from_millis(200)).await;
        last =
            eventually(sql, || async { Some(app.sql(sql).await).filter(|now| *now != last) }).await;
    }
}

async fn all(api: &Api, path: &str) -> Vec<Value> {
    let (mut items, mut cursor) = (Vec::new(), Some(String::new()));
    while let Some(from) = cursor {
        let mut page = api.get(&format!("{path}limit=1000&cursor={from}")).await;
        items.append(page["items"].as_array_mut().unwrap());
        cursor = page["next_cursor"].as_str().map(String::from);
    }
    items
}

/// The old system's view. Every package has 1,000 bytes, and the first tenth of the cards is pooled.
struct Fleet {
    cards: Vec<OldCard>,
    /// What each pool has used.
    pools: Vec<i64>,
}

struct OldCard {
    /// What each of its packages has used.
    packages: Vec<i64>,
    /// The reason may be empty.
    stopped_for: Option<&'static str>,
    /// What it uses after moving in, if it is one of those that are polled.
    uses: Option<i64>,
}

impl Fleet {
    fn draw() -> Self {
        let mut rng = Rng::with_seed(100_000);
        let pools = (0..FLEET_SIZE / 10 / POOL_SIZE)
            .map(|pool| [1000, 990].get(pool % 100).copied().unwrap_or(300));
        let pools: Vec<i64> = pools.collect();
        let card = |number| {
            let pooled = number < pools.len() * POOL_SIZE;
            let reasons = ["", "unpaid", "exhausted", "exhausted"];
            let stopped_for = (rng.u8(..50) == 0).then(|| rng.choice(reasons).unwrap());
            let count = if pooled { 0 } else { rng.choice([0, 0, 0, 1, 1, 2]).unwrap() };
            let spent = rng.u8(..if stopped_for.is_some() { 2 } else { 200 }) == 0;
            let packages =
                (0..count).map(|_| if spent { 1000 } else { rng.i64(0..1000) }).collect();
            let uses = (stopped_for.is_none() && rng.u8(..10) == 0).then(|| rng.i64(0..40));
            OldCard { packages, stopped_for, uses }
        };
        Self { cards: (0..FLEET_SIZE).map(card).collect(), pools }
    }

    fn pool_of(&self, number: usize) -> Option<usize> {
        Some(number / POOL_SIZE).filter(|&pool| pool < self.pools.len())
    }

    fn cards_file(&self) -> String {
        let mut file = String::from("iccid,tags,pool,network_status,stop_reasons\n");
        for (number, card) in self.cards.iter().enumerate() {
            let tag = card.uses.map_or("", |_| "busy");
            let pool = self.pool_of(number).map(|pool| format!("pool {pool}")).unwrap_or_default();
            let (status, reason) = card.stopped_for.map_or(("active", ""), |it| ("stopped", it));
            writeln!(file, "{},{tag},{pool},{status},{reason}", iccid(number)).unwrap();
        }
        file
    }

    fn packages_file(&self) -> String {
        let mut file =
            String::from("reference,iccid,pool,period,allowance_bytes,opening_used_bytes\n");
        for (number, card) in self.cards.iter().enumerate() {
            for (order, used) in card.packages.iter().enumerate() {
                writeln!(file, "{number}-{order},{},,once,1000,{used}", iccid(number)).unwrap();
            }
        }
        for (pool, used) in self.pools.iter().enumerate() {
            writeln!(file, "p{pool},,pool {pool},once,1000,{used}").unwrap();
        }
        file
    }

    fn remaining(&self, number: usize) -> Option<i64> {
        let (packages, users) = match self.pool_of(number) {
            Some(pool) => (&self.pools[pool..=pool], &self.cards[pool * POOL_SIZE..][..POOL_SIZE]),
            None => (&self.cards[number].packages[..], &self.cards[number..=number]),
        };
        let left = packages.iter().map(|used| 1000 - used).reduce(|one, other| one + other)?;
        Some((left - users.iter().filter_map(|card| card.uses).sum::<i64>()).max(0))
    }

    fn expected_commands(&self) -> BTreeMap<String, Change> {
        let command =
            |(number, card): (usize, &OldCard)| match (card.stopped_for, self.remaining(number)) {
                (None, Some(0)) => Some((iccid(number), Change::Stop)),
                (Some("exhausted"), Some(1..)) => Some((iccid(number), Change::Resume)),
                _ => None,
            };
        self.cards.iter().enumerate().filter_map(command).collect()
    }
}
