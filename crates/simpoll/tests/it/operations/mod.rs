//! Alerts, the event feed and cleanup. These are the helpers; the tests are in the modules.

mod channels;
mod cleanup;
mod feed;
mod inbox;
mod rules;
mod subscriptions;

use std::time::Duration;

use inbox::{Inbox, SECRET};

use crate::support::*;

const MINUTE: Duration = Duration::from_mins(1);
const HOUR: Duration = Duration::from_hours(1);
const DAY: Duration = Duration::from_hours(24);
const EVENTS: &str = "card_events (at, kind, card_id, detail)";
const LONG_AGO: &str = "'2020-01-01T00:00:00.000000Z'";

/// A server that polls nothing and has no alert rules.
async fn quiet_app(on: Deployment) -> App {
    let app = App::start(on).await;
    app.api.remove_configs().await;
    app.api.remove_rules().await;
    app
}

impl Api {
    async fn remove_rules(&self) {
        for rule in self.items("/alerts/rules").await {
            self.delete(&format!("/alerts/rules/{}", rule["id"])).await;
        }
    }

    /// Answers with the new thing's path.
    async fn create(&self, path: &str, body: Value) -> String {
        format!("{path}/{}", self.post(path, body).await["id"])
    }

    async fn add_webhook(&self, inbox: &Inbox) -> String {
        let settings = json!({ "kind": "webhook", "url": inbox.url, "secret": SECRET });
        self.create("/alerts/channels", json!({ "name": "hook", "settings": settings })).await
    }

    async fn subscribe(&self, inbox: &Inbox, kinds: &[&str]) -> String {
        let terms = json!({ "name": "shop", "url": inbox.url, "secret": SECRET, "kinds": kinds });
        self.create("/events/subscriptions", terms).await
    }

    /// Makes a default rule fire without its wait.
    async fn hurry(&self, measure: &str) {
        let rules = self.items("/alerts/rules").await;
        let mut rule = rules.into_iter().find(|rule| rule["measure"] == measure).unwrap();
        rule["for_seconds"] = 0.into();
        self.put(&format!("/alerts/rules/{}", rule["id"]), rule.clone()).await;
    }

    async fn wait_for_alert(&self, state: &str, measure: &str) -> Value {
        eventually(&format!("a {state} alert on {measure}"), || async {
            let alerts = self.items(&format!("/alerts?state={state}")).await;
            alerts.into_iter().find(|alert| alert["measure"] == measure)
        })
        .await
    }

    /// Causes one `card_edited` event.
    async fn note(&self, number: usize, note: &str) {
        self.patch(&format!("/cards/{}", iccid(number)), json!({ "note": note })).await;
    }
}

impl Installation {
    /// Writes rows by SQL, to have many or old ones. `values` can use their number, `n`, from 1.
    async fn fill(&self, table: &str, rows: usize, values: &str) {
        self.sql(&format!(
            "WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {rows})
             INSERT INTO {table} SELECT {values} FROM numbers"
        ))
        .await;
    }

    /// Writes events from long ago, one for each of the card ids from 1.
    async fn add_events(&self, kind: &str, events: usize) {
        self.fill(EVENTS, events, &format!("{LONG_AGO}, '{kind}', n, '{{}}'")).await;
    }

    async fn count(&self, table: &str) -> usize {
        self.sql(&format!("SELECT count(*) FROM {table}")).await[0].parse().unwrap()
    }

    /// Ends when the rules have been judged afresh, and then again.
    async fn two_passes(&self) {
        for _ in 0..2 {
            let probe = "SELECT measured_at FROM alerting";
            let before = self.sql(probe).await;
            eventually("a pass", || async { (self.sql(probe).await != before).then_some(()) })
                .await;
        }
    }
}
