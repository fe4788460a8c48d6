//! Usage, packages, stops and a card's life. These are the helpers; the tests are in the modules.

mod brake;
mod commands;
mod crashes;
mod fleet;
mod life;
mod moving_in;
mod packages;
mod pools;
mod usage;

use std::time::Duration;

use simpoll_core::Change;

use crate::support::*;

/// With no grace, the tests do not depend on the day that they run on.
const ACCOUNT: &str = "confirm_every = '200ms'\nrollover_grace = '0s'\n";
const DAY: Duration = Duration::from_secs(24 * 3600);

/// A server that reads every card's usage each second.
async fn shop(on: Deployment) -> App {
    shop_with(on, ACCOUNT).await
}

async fn shop_with(on: Deployment, config: &str) -> App {
    let app = App::start_in(Installation::new(on).await.with_config(config)).await;
    app.api.only_check(&[("card_data", 1)]).await;
    app
}

fn once(allowance_bytes: i64) -> Value {
    json!({ "period": "once", "allowance_bytes": allowance_bytes })
}

fn monthly(allowance_bytes: i64) -> Value {
    json!({ "period": "cycle", "allowance_bytes": allowance_bytes })
}

/// The first object with the fields of the second.
fn with(mut object: Value, more: Value) -> Value {
    object.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    object
}

fn card_path(number: usize, rest: &str) -> String {
    format!("/cards/{}{rest}", iccid(number))
}

impl Api {
    /// Answers with the package's path.
    async fn sell(&self, number: usize, terms: Value) -> String {
        let order = with(terms, json!({ "iccid": iccid(number) }));
        format!("/packages/{}", self.post("/packages", order).await["id"])
    }

    /// Waits until the card has the status, and no command is open.
    async fn wait_for_status(&self, number: usize, status: &str) -> Value {
        let settled = |card: &Value| card["network_status"] == status && card["command"].is_null();
        self.wait_for_card(number, settled).await
    }

    async fn wait_for_command(&self, number: usize, state: &str) -> Value {
        self.wait_for_card(number, |card| card["command"]["state"] == state).await
    }

    /// The oldest first.
    async fn timeline(&self, number: usize) -> Vec<Value> {
        self.items(&card_path(number, "/timeline")).await.into_iter().rev().collect()
    }

    async fn event(&self, number: usize, kind: &str) -> Value {
        let timeline = self.timeline(number).await;
        let found = timeline.iter().rfind(|event| event["kind"] == kind);
        found.unwrap_or_else(|| panic!("no {kind} in {timeline:#?}")).clone()
    }

    async fn refusal(&self, method: &str, path: &str, body: Value) -> (u16, String) {
        let (status, problem) = self.call(method, path, body).await;
        (status, problem["code"].as_str().unwrap_or_default().into())
    }
}

impl App {
    /// Adds a card, and waits until its usage and its status are known.
    async fn live_card(&self, number: usize) {
        self.api.add_card(number).await;
        self.api.wait_for_card(number, |card| card["last_status_check_at"].is_string()).await;
    }

    /// Waits for a reading that is taken from now on.
    async fn next_reading(&self, number: usize) -> Value {
        let now = self.now();
        let fresh =
            |card: &Value| card["usage_as_of"].is_string() && time(&card["usage_as_of"]) > now;
        self.api.wait_for_card(number, fresh).await
    }

    /// Sets the carrier's total once every package has its baseline, and waits until it is booked.
    async fn reads(&self, number: usize, total: i64) -> Value {
        self.next_reading(number).await;
        self.carrier.card(iccid(number)).set_usage(total);
        self.api.wait_for_card(number, |card| card["cycle_used_bytes"] == total).await
    }

    /// A live card that has just used up its monthly package. Answers with the package's path.
    async fn exhausted_card(&self, number: usize) -> String {
        self.live_card(number).await;
        let package = self.api.sell(number, monthly(100)).await;
        self.carrier.card(iccid(number)).set_usage(100);
        self.api.wait_for_card(number, |card| card["cycle_used_bytes"] == 100).await;
        package
    }
}

impl Installation {
    /// The calls that reached the carrier to change this card.
    fn changes(&self, number: usize) -> Vec<Change> {
        let changes = self.carrier.record().changes_for(iccid(number));
        changes.iter().map(|record| record.change).collect()
    }

    fn keys(&self, number: usize) -> Vec<String> {
        let changes = self.carrier.record().changes_for(iccid(number));
        changes.into_iter().map(|record| record.idempotency_key.unwrap()).collect()
    }
}
