use anyhow::Result;
use serde_json::{Value, json};

use crate::client::Client;

#[derive(clap::Args)]
pub struct Status {
    #[command(flatten)]
    client: Client,
}

impl Status {
    pub async fn run(self) -> Result<()> {
        let concurrency = self.client.get("/concurrency").await?;
        let queues = self.client.get("/queues").await?;
        if self.client.json {
            let (concurrency, progress) = (&concurrency["items"], &queues["fill_progress"]);
            let queues = &queues["items"];
            println!(
                "{:#}",
                json!({ "concurrency": concurrency, "queues": queues, "fill_progress": progress })
            );
            return Ok(());
        }
        let slots = [
            ("TASK TYPE", "task_type"),
            ("RUNNING", "current_concurrency"),
            ("LIMIT", "max_concurrency"),
            ("PEAK", "peak_concurrency"),
        ];
        print_table(&concurrency, slots);
        println!();
        print_table(
            &queues,
            [("QUEUE", "queue"), ("ACCOUNT", "account"), ("CARDS", "queued"), ("DUE", "due")],
        );
        if queues["fill_progress"] != 100.0 {
            println!("\nQueues are being filled: {}%", queues["fill_progress"]);
        }
        for item in list(&concurrency["items"]) {
            for warning in list(&item["warnings"]) {
                println!("\nWarning, {}: {}", text(&item["task_type"]), text(warning));
            }
        }
        Ok(())
    }
}

/// Each column is a heading and the field that it shows.
fn print_table(page: &Value, columns: [(&str, &str); 4]) {
    let print = |[first, second, third, fourth]: [String; 4]| {
        println!("{first:<12} {second:>12} {third:>10} {fourth:>10}");
    };
    print(columns.map(|(heading, _)| heading.into()));
    list(&page["items"]).for_each(|item| print(columns.map(|(_, field)| text(&item[field]))));
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}
