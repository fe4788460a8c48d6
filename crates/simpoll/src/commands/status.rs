use anyhow::Result;
use serde_json::Value;

use crate::client::Client;

#[derive(clap::Args)]
pub struct Status {
    #[command(flatten)]
    client: Client,
}

const HEADINGS: [&str; 6] = ["FRESH", "CHECKS/S", "SUCCESS", "P95", "BACKLOG", "LAG"];

impl Status {
    pub async fn run(self) -> Result<()> {
        let mut stats = self.client.get("/stats").await?;
        stats["concurrency"] = self.client.get("/concurrency").await?["items"].take();
        if self.client.json {
            println!("{stats:#}");
        } else {
            print_headline(&stats);
            print_tables(&stats);
            print_warnings(&stats);
        }
        Ok(())
    }
}

fn print_headline(stats: &Value) {
    let [cards, verified, stopped, failing] =
        ["cards", "verified", "stopped", "failing"].map(|count| &stats["fleet"][count]);
    println!("Cards: {cards} ({verified} verified, {stopped} stopped, {failing} failing)");
    println!("Fresh: {}", percent(&stats["total"]["freshness"]));
    let workers = list(&stats["workers"]).filter(|process| process["polls"] == true).count();
    println!("Workers: {workers}{}", if workers == 0 { ", so nothing is polled" } else { "" });
    if stats["fill_progress"] != 100.0 {
        println!("Queues are being filled: {}", percent(&stats["fill_progress"]));
    }
}

fn print_tables(stats: &Value) {
    let names = list(&stats["accounts"]).map(|item| text(&item["account"]).chars().count());
    let width = names.fold("stoprestart".len(), usize::max);
    let row = |name: &str, cells: [String; 6]| {
        format!("{name:<width$}{}", cells.map(|cell| format!(" {cell:>9}")).concat())
    };
    println!("\n{} {:>9}", row("TASK TYPE", HEADINGS.map(String::from)), "SLOTS");
    for (item, slots) in list(&stats["task_types"]).zip(list(&stats["concurrency"])) {
        let slots = format!("{}/{}", slots["current_concurrency"], slots["max_concurrency"]);
        println!("{} {slots:>9}", row(text(&item["task_type"]), cells(item)));
    }
    println!("\n{}", row("ACCOUNT", HEADINGS.map(String::from)));
    for item in list(&stats["accounts"]) {
        println!("{}", row(text(&item["account"]), cells(item)));
    }
}

fn print_warnings(stats: &Value) {
    for item in list(&stats["concurrency"]) {
        for warning in list(&item["warnings"]) {
            println!("\nWarning, {}: {}", text(&item["task_type"]), text(warning));
        }
    }
}

fn cells(measures: &Value) -> [String; 6] {
    [
        percent(&measures["freshness"]),
        figure(&measures["checks_per_second"], 1, ""),
        percent(&measures["success_rate"]),
        figure(&measures["latency_ms"]["p95"], 0, " ms"),
        figure(&measures["backlog"], 0, ""),
        figure(&measures["lag_seconds"], 0, " s"),
    ]
}

/// Rounded down, so that 100 means all.
fn percent(value: &Value) -> String {
    figure(&value.as_f64().map(|percent| (percent * 10.0).floor() / 10.0).into(), 1, "%")
}

fn figure(value: &Value, decimals: usize, unit: &str) -> String {
    value.as_f64().map_or("-".into(), |number| format!("{number:.decimals$}{unit}"))
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
