//! China Mobile OneLink, API v5.
//!
//! Its cards live on one of two platforms. CT has one-digit status codes and live usage; PB has
//! two-digit codes, and its usage ends at the last midnight.

use std::time::Duration;

use async_trait::async_trait;
use chrono::NaiveDate;
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Value, json};
use simpoll_core::{CarrierStatus, Change, Fact, Facts, NetworkStatus, Reading, RealName, Time};

use super::{BEIJING_MONTHS, Carrier};
use crate::{
    Answers, Call, CardFailure, CardRef, Connector, Failure, SettingsError, Statements, Token,
    Traits,
    account::Setup,
    shared::{
        Unit, beijing_midnight, beijing_time, carrier_status, match_rows, month_reading, only_card,
        required, text, unless_already_done,
    },
    transport::{Answer, Transport, query},
};

pub(super) const CARRIER: Carrier = Carrier {
    name: "china-mobile",
    connect,
    base_url: Some("https://api.iot.10086.cn"),
    batch_size: 1,
    max_batch_size: 1,
    max_rate: Some(10.0),
    max_concurrency: None,
    calendar: BEIJING_MONTHS,
    change_cooldown: Duration::from_mins(3),
};

const STATEMENTS: Statements = Statements { batch_size: 100, daily: true };
const DEFAULT_TOKEN_LIFE: Duration = Duration::from_mins(50);
const LONGEST_TOKEN_LIFE: Duration = Duration::from_hours(24);

struct ChinaMobile {
    transport: Transport,
    traits: Traits,
    statements: Option<Statements>,
    app_id: SecretString,
    password: SecretString,
}

fn connect(mut setup: Setup<'_>) -> Result<Box<dyn Connector>, SettingsError> {
    setup.base_url.end_with("/v5/ec");
    Ok(Box::new(ChinaMobile {
        app_id: setup.credential("app_id")?,
        password: setup.credential("password")?,
        statements: (setup.calendar.cycle_start_day == 1).then_some(STATEMENTS),
        transport: setup.into_transport(),
        traits: Traits {
            signs_in: true,
            reads: vec![(Fact::RealName, 1), (Fact::Usage, 1), (Fact::Status, 1)],
            changes: vec![Change::Stop, Change::Resume, Change::Activate],
        },
    }))
}

#[async_trait]
impl Connector for ChinaMobile {
    fn traits(&self) -> &Traits {
        &self.traits
    }

    async fn sign_in(&self, call: &Call<'_>) -> Result<Token, Failure> {
        let query = query([
            ("appid", self.app_id.expose_secret()),
            ("password", self.password.expose_secret()),
            ("transid", &self.transaction_id(call.now)),
            // A renewal would kill the token that the user's other systems hold.
            ("refresh", "0"),
        ]);
        let answer = self.transport.get(&["/get/token?", &query]).confidential().send(call).await?;
        let token = open(&answer).and_then(|result| {
            let life = text(&result, "ttl").and_then(|seconds| seconds.parse().ok());
            let valid_for = life.map_or(DEFAULT_TOKEN_LIFE, Duration::from_secs);
            let secret = required(&result, "token")?.as_ref().into();
            Ok(Token { secret, valid_for: valid_for.min(LONGEST_TOKEN_LIFE) })
        });
        token.map_err(|failure| match failure {
            Failure::Card(CardFailure::Unreadable(why)) => Failure::Unavailable(why),
            Failure::Card(_) | Failure::TokenExpired => Failure::Credentials(failure.to_string()),
            other => other,
        })
    }

    async fn read(
        &self,
        call: &Call<'_>,
        fact: Fact,
        cards: &[CardRef<'_>],
    ) -> Result<Answers, Failure> {
        let card = only_card(cards)?;
        Ok(vec![Ok(match fact {
            Fact::RealName => {
                Facts { real_name: Some(self.real_name(call, card).await?), ..Facts::default() }
            }
            Fact::Usage => self.usage(call, card).await?,
            Fact::Status => {
                Facts { status: Some(self.status(call, card).await?), ..Facts::default() }
            }
        })])
    }

    async fn change(
        &self,
        call: &Call<'_>,
        change: Change,
        card: CardRef<'_>,
        _idempotency_key: &str,
    ) -> Result<(), Failure> {
        let operation = match change {
            Change::Stop => "0",
            Change::Resume => "1",
            Change::Activate => {
                let status = self.status(call, card).await?;
                match status.code.as_str() {
                    "7" => "2",
                    "6" => "5",
                    "1" | "07" => "6",
                    _ if status.network == NetworkStatus::Active => return Ok(()),
                    _ => return Err(CardFailure::wrong_status(change, &status).into()),
                }
            }
        };
        let parameters = json!({ "iccid": card.iccid, "operType": operation });
        let outcome = self.ask(call, "/change/sim-status", parameters).await.map(drop);
        unless_already_done(self, call, change, card, outcome).await
    }

    fn statements(&self) -> Option<Statements> {
        self.statements
    }

    async fn read_statement(
        &self,
        call: &Call<'_>,
        month: NaiveDate,
        cards: &[CardRef<'_>],
    ) -> Result<Answers, Failure> {
        let iccids: Vec<_> = cards.iter().map(|card| card.iccid.as_str()).collect();
        let parameters =
            json!({ "iccids": iccids.join("_"), "queryDate": month.format("%Y%m").to_string() });
        let (result, _) = self
            .ask(call, "/query/sim-data-usage-monthly/batch", parameters)
            .await
            .map_err(|failure| failure.of_batch(cards.len()))?;
        let rows = result["dataAmountList"]
            .as_array()
            .ok_or_else(|| CardFailure::unreadable("`dataAmountList` is missing"))?;
        let understand = |row| {
            let reading = month_reading(used_bytes(row)?, month, last_midnight(call.now));
            Ok(Facts { usage: Some(reading), ..Facts::default() })
        };
        let rows = rows.iter().filter_map(|row| Some((text(row, "iccid")?, understand(row))));
        Ok(match_rows(cards, rows))
    }
}

impl ChinaMobile {
    async fn real_name(&self, call: &Call<'_>, card: CardRef<'_>) -> Result<RealName, Failure> {
        let parameters = json!({ "iccid": card.iccid });
        let (result, _) = self.ask(call, "/query/sim-real-name-status", parameters).await?;
        match &*required(&result, "realNameStatus")? {
            "0" => Ok(RealName::Unverified),
            "1" => Ok(RealName::Verified),
            _ => Err(CardFailure::unreadable("`realNameStatus` is neither 0 nor 1").into()),
        }
    }

    /// The age of the figure depends on the card's platform, which only its status code reveals.
    async fn usage(&self, call: &Call<'_>, card: CardRef<'_>) -> Result<Facts, Failure> {
        let status = match card.carrier_status {
            Some(_) => None,
            None => Some(self.status(call, card).await?),
        };
        let code = card.carrier_status.or(status.as_ref().map(|status| status.code.as_str()));
        let live = code.is_some_and(|code| code.len() == 1);
        let parameters = json!({ "iccid": card.iccid });
        let (result, _) = self.ask(call, "/query/sim-data-usage", parameters).await?;
        let reading = Reading {
            used_bytes: used_bytes(&result)?,
            cycle_start: None,
            as_of: (!live).then(|| last_midnight(call.now)),
        };
        Ok(Facts { usage: Some(reading), status, ..Facts::default() })
    }

    async fn status(&self, call: &Call<'_>, card: CardRef<'_>) -> Result<CarrierStatus, Failure> {
        let (result, answer) =
            self.ask(call, "/query/sim-status", json!({ "iccid": card.iccid })).await?;
        // As a number, `02` (stopped) could not be told from `2` (active).
        let code = result["cardStatus"].as_str().filter(|code| !code.is_empty());
        let code = code.ok_or_else(|| CardFailure::unreadable("`cardStatus` is missing"))?;
        let network = match code {
            "1" | "6" | "7" | "07" => NetworkStatus::Inactive,
            "2" | "00" => NetworkStatus::Active,
            "4" | "01" | "02" => NetworkStatus::Stopped,
            "8" | "9" | "03" | "04" => NetworkStatus::Cancelled,
            "99" => return Err(CardFailure::NotFound.into()),
            _ => NetworkStatus::Unknown,
        };
        Ok(carrier_status(&answer, network, code))
    }

    /// Posts the parameters, which keeps the token out of the URL, and returns the first result.
    async fn ask<'a>(
        &'a self,
        call: &Call<'a>,
        path: &str,
        mut parameters: Value,
    ) -> Result<(Value, Answer<'a>), Failure> {
        parameters["token"] = call.token.ok_or(Failure::TokenExpired)?.expose_secret().into();
        parameters["transid"] = self.transaction_id(call.now).into();
        let answer = self.transport.post(&[path]).json(&parameters).send(call).await?;
        Ok((open(&answer)?, answer))
    }

    fn transaction_id(&self, now: Time) -> String {
        let time = beijing_time(now).format("%Y%m%d%H%M%S");
        format!("{}{time}{:08}", self.app_id.expose_secret(), fastrand::u32(..100_000_000))
    }
}

/// Judges the envelope, and returns the first result inside it.
fn open(answer: &Answer<'_>) -> Result<Value, Failure> {
    let envelope = answer.json()?;
    let code = text(&envelope, "status").ok_or_else(|| answer.unexpected())?;
    let refusal = || answer.refused(&code, &text(&envelope, "message").unwrap_or_default());
    Err(match &*code {
        "0" if answer.status.is_success() => return Ok(envelope["result"][0].clone()),
        "11011" => CardFailure::NotFound.into(),
        "12021" => Failure::TokenExpired,
        "13000" => answer.slow_down(refusal().to_string()),
        _ => answer.account_failure().unwrap_or_else(|| refusal().into()),
    })
}

fn used_bytes(result: &Value) -> Result<i64, CardFailure> {
    Unit::Kilo.bytes(&required(result, "dataAmount")?)
}

fn last_midnight(now: Time) -> Time {
    beijing_midnight(beijing_time(now).date())
}
