//! Real carriers' accounts: their limits, their troubles, and what operators see of them.

mod calls;
mod doctor;
mod limits;
mod operating;
mod secrets;
mod statements;
mod stopping;

use std::ops::Range;

use futures_util::future::join_all;
use simpoll_sim::{Protocol, Settings, Simulator};

use crate::{support::*, workers::more_calls};

const CONNECTORS: [&str; 6] =
    ["gateway", "china-mobile", "china-unicom", "china-telecom", "aliyun", "cisco"];
const KEY: &str = "planted-key";
const SECRET: &str = "planted#secret";
const CUSTOMER: &str = "planted-customer";

/// A simulated carrier, with an account that is named after its connector.
struct Carrier {
    name: &'static str,
    simulator: Simulator,
}

impl Carrier {
    async fn start(name: &'static str) -> Self {
        let protocol: Protocol = serde_json::from_value(name.into()).unwrap();
        let (key, secret, customer) = (KEY.into(), SECRET.into(), CUSTOMER.into());
        let token = Some(SECRET.into());
        let settings = Settings { protocol, token, key, secret, customer, ..Settings::default() };
        Self { name, simulator: Simulator::start(settings).await }
    }

    /// Its table for the config file, ending in `more` keys.
    fn account(&self, more: &str) -> String {
        let credentials = match self.name {
            "gateway" => format!("token = '{SECRET}'"),
            "china-mobile" => format!("app_id = '{KEY}'\npassword = '{SECRET}'"),
            "china-unicom" => {
                format!("app_id = '{KEY}'\napp_secret = '{SECRET}'\nopen_id = '{CUSTOMER}'")
            }
            "china-telecom" => format!("app_key = '{KEY}'\nsecret_key = '{SECRET}'"),
            "aliyun" => format!("access_key_id = '{KEY}'\naccess_key_secret = '{SECRET}'"),
            _ => format!("username = '{KEY}'\napi_key = '{SECRET}'"),
        };
        let (name, url) = (self.name, self.url());
        format!(
            "[accounts.{name}]\nconnector = '{name}'\nbase_url = '{url}'\n{credentials}\n{more}\n"
        )
    }

    async fn installation(&self, on: Deployment, more: &str) -> Installation {
        Installation::new(on).await.with_config(&self.account(more))
    }
}

impl std::ops::Deref for Carrier {
    type Target = Simulator;

    fn deref(&self) -> &Simulator {
        &self.simulator
    }
}

async fn import(api: &Api, account: &str, numbers: Range<usize>) {
    let rows: String =
        numbers.clone().map(|number| format!("{},{account}\n", iccid(number))).collect();
    let summary = api.import_bytes("/cards/import", format!("iccid,account\n{rows}")).await;
    assert_eq!(summary["created"], numbers.len(), "{summary}");
}

async fn wait_for_state(api: &Api, account: &str, state: &str) -> Value {
    api.wait_for(&format!("/accounts/{account}"), |account| account["state"] == state).await
}

async fn wait_for_count(installation: &Installation, condition: &str, count: usize) {
    let sql = format!("SELECT count(*) FROM iot_cards WHERE {condition}");
    let reached = || async { (installation.sql(&sql).await == [count.to_string()]).then_some(()) };
    eventually(&sql, reached).await;
}

/// Two more workers beside `app`, if it is a cluster.
async fn more_workers(app: &App) -> Vec<Process> {
    let mut workers = Vec::new();
    for _ in 0..if app.cluster.is_some() { 2 } else { 0 } {
        workers.push(Process::start(app, "worker").await);
    }
    workers
}
