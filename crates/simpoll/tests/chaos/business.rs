//! What users and cards do meanwhile, and a ledger of every write that the API has acknowledged.

use std::{
    collections::BTreeMap,
    ops::Range,
    time::{Duration, Instant},
};

use fastrand::Rng;
use parking_lot::Mutex;
use reqwest::RequestBuilder;
use simpoll_core::{NetworkStatus, RealName, Time};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use crate::{
    stage::Stage,
    support::{Api, Value, eventually, iccid, json},
};

/// These cards use data, run out and are topped up.
const METERED: Range<usize> = 0..12;
/// These are stopped and resumed by hand.
const HELD_AT_TIMES: Range<usize> = 12..16;
const FIRST_IMPORTED: usize = 1000;
const PACED: Range<usize> = 100..106;
const PACKAGE_BYTES: i64 = 1000;
pub const USAGE_LIMIT: usize = 8;

pub struct Business {
    pub ledger: Mutex<Ledger>,
    random: Mutex<Rng>,
}

#[derive(Default)]
pub struct Ledger {
    /// By number. The cards of the account `paced` are not in it.
    pub cards: BTreeMap<usize, Promised>,
    /// The real-name limits, oldest first.
    pub limits: Vec<Limit>,
    pub writes: usize,
    /// Requests that got no answer, or 503, and were sent again.
    pub repeats: usize,
}

#[derive(Clone, Debug, Default)]
pub struct Promised {
    pub sales: Vec<Sale>,
    /// `None` if it was never stopped by hand.
    pub held: Option<bool>,
}

#[derive(Clone, Debug)]
pub struct Sale {
    pub reference: String,
    pub bytes: i64,
    /// The carrier's total when the order was first sent. The package pays for none of it.
    pub used_before: i64,
    pub acknowledged_at: Time,
    /// Whether a stop for the package before may have been on its way.
    pub may_race_a_stop: bool,
}

pub struct Limit {
    pub value: usize,
    /// When the next change was acknowledged.
    pub replaced_at: Option<Instant>,
}

impl Business {
    pub async fn open(stage: &Stage, seed: u64) -> Self {
        let business = Self { ledger: Mutex::default(), random: Rng::with_seed(!seed).into() };
        let api = stage.api();
        api.only_check(&[("real_name", 1), ("card_data", 1), ("package", 10)]).await;
        let paced = json!({
            "name": "paced", "priority": 0, "account": "paced",
            "card_data_check_enabled": true, "card_data_check_interval": 1,
        });
        api.post("/configs", paced).await;
        api.put("/policies/account/default", json!({ "brake_budget": 5000 })).await;
        api.set_limit("carddata", USAGE_LIMIT as i64).await;
        business.change_limit(stage).await;
        for number in PACED {
            api.post("/cards", json!({ "iccid": iccid(number), "account": "paced" })).await;
        }
        for number in METERED.chain(HELD_AT_TIMES) {
            api.add_card(number).await;
            business.ledger.lock().cards.insert(number, Promised::default());
        }
        for number in METERED {
            business.sell(stage, number).await;
        }
        // Usage from before a card's first package has its baseline is charged to nobody.
        let sold_at = stage.carrier().now();
        let has_baseline = |card: &Value| {
            card["usage_as_of"].is_string() && crate::support::time(&card["usage_as_of"]) > sold_at
        };
        for number in METERED {
            api.wait_for_card(number, has_baseline).await;
        }
        business
    }

    /// Goes on until `closing`, and then until the writes under way are acknowledged.
    pub async fn run(&self, stage: &Stage, closing: &CancellationToken) {
        tokio::join!(
            every(300, closing, async || self.use_data(stage)),
            every(2000, closing, async || self.flip_real_name(stage)),
            every(1000, closing, async || self.top_up(stage).await),
            every(3000, closing, async || self.flip_hold(stage).await),
            every(6000, closing, async || self.import(stage).await),
            every(10_000, closing, async || self.change_limit(stage).await),
        );
    }

    /// Keeps the fleet small, once the imported cards have been judged.
    pub async fn delete_imported_cards(&self, stage: &Stage) {
        let imported = self.ledger.lock().cards.split_off(&FIRST_IMPORTED);
        for number in imported.into_keys() {
            stage.api().delete(&format!("/cards/{}", iccid(number))).await;
        }
    }

    fn use_data(&self, stage: &Stage) {
        let number = self.pick(METERED);
        if is_active(stage, number) {
            stage.carrier().card(iccid(number)).add_usage(self.pick(1..400) as i64);
        }
    }

    fn flip_real_name(&self, stage: &Stage) {
        let card = stage.carrier().card(iccid(self.pick(0..HELD_AT_TIMES.end)));
        card.set_real_name([RealName::Unverified, RealName::Verified][self.pick(0..2)]);
    }

    /// Most buyers wait until they are cut off. Some buy at any moment, and so race the stop.
    async fn top_up(&self, stage: &Stage) {
        let mut passers_by = (0..3).map(|_| self.pick(METERED));
        let buyer = passers_by.find(|&number| !is_active(stage, number) || self.pick(0..15) == 0);
        if let Some(number) = buyer {
            self.sell(stage, number).await;
        }
    }

    async fn sell(&self, stage: &Stage, number: usize) {
        let earlier_sales = self.ledger.lock().cards[&number].sales.len();
        let (reference, was_active) =
            (format!("{number}-{earlier_sales}"), is_active(stage, number));
        let used_before = stage.carrier().card(iccid(number)).used_bytes();
        let order = json!({
            "iccid": iccid(number), "reference": reference,
            "period": "once", "allowance_bytes": PACKAGE_BYTES,
        });
        self.write(stage, |api| api.request("POST", "/packages").json(&order)).await;
        let sale = Sale {
            reference,
            bytes: PACKAGE_BYTES,
            used_before,
            acknowledged_at: stage.carrier().now(),
            may_race_a_stop: earlier_sales > 0 && (was_active || is_active(stage, number)),
        };
        self.ledger.lock().cards.entry(number).or_default().sales.push(sale);
    }

    async fn flip_hold(&self, stage: &Stage) {
        let number = self.pick(HELD_AT_TIMES);
        let hold = self.ledger.lock().cards[&number].held != Some(true);
        let path = format!("/cards/{}/{}", iccid(number), if hold { "stop" } else { "resume" });
        self.write(stage, |api| api.request("POST", &path).json(&json!({ "reason": "chaos" })))
            .await;
        self.ledger.lock().cards.entry(number).or_default().held = Some(hold);
    }

    /// A new card, and an old one whose figures the import has to leave alone.
    async fn import(&self, stage: &Stage) {
        let number = FIRST_IMPORTED + self.ledger.lock().writes;
        let file = format!("iccid\n{}\n{}\n", iccid(number), iccid(self.pick(METERED)));
        self.write(stage, |api| api.request("POST", "/cards/import").body(file.clone())).await;
        self.ledger.lock().cards.insert(number, Promised::default());
    }

    async fn change_limit(&self, stage: &Stage) {
        let value = self.pick(3..10);
        self.ledger.lock().limits.push(Limit { value, replaced_at: None });
        let change = json!({ "max_concurrency": value });
        self.write(stage, |api| api.request("PUT", "/concurrency/realname").json(&change)).await;
        if let Some(before) = self.ledger.lock().limits.iter_mut().nth_back(1) {
            before.replaced_at = Some(Instant::now());
        }
    }

    /// Repeats a request until it is acknowledged. Only silence or 503 may come before that.
    async fn write(&self, stage: &Stage, request: impl Fn(&Api) -> RequestBuilder) {
        let attempt = async || {
            match request(&stage.api()).send().await {
                Ok(answer) if answer.status().is_success() => return Some(()),
                Ok(answer) if answer.status() != 503 => {
                    panic!("{} answered {:?}", answer.url().clone(), answer.text().await)
                }
                _ => self.ledger.lock().repeats += 1,
            }
            sleep(Duration::from_millis(200)).await;
            None
        };
        eventually("a write to be acknowledged", &attempt).await;
        self.ledger.lock().writes += 1;
    }

    fn pick(&self, range: Range<usize>) -> usize {
        self.random.lock().usize(range)
    }
}

fn is_active(stage: &Stage, number: usize) -> bool {
    stage.carrier().card(iccid(number)).status() == NetworkStatus::Active
}

async fn every(milliseconds: u64, closing: &CancellationToken, act: impl AsyncFn()) {
    while closing.run_until_cancelled(sleep(Duration::from_millis(milliseconds))).await.is_some() {
        act().await;
    }
}
