//! A service of the user's own that stands in front of their carriers.
//!
//! The read of a single card runs tens of thousands of times a second, so answers are parsed
//! straight into small types that borrow from the body.

use std::{borrow::Cow, time::Duration};

use async_trait::async_trait;
use chrono::NaiveDate;
use http::{HeaderValue, StatusCode, header::AUTHORIZATION};
use secrecy::ExposeSecret;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use simpoll_core::{Change, Fact, Facts, Iccid, NetworkStatus, Reading, RealName, Time};

use super::{BEIJING_MONTHS, Carrier};
use crate::{
    Answers, Call, CardFailure, CardRef, Connector, Failure, SettingsError, Traits,
    account::Setup,
    shared::{carrier_status, match_rows},
    transport::{Answer, Request, Transport, escape, header_value},
};

pub(super) const CARRIER: Carrier = Carrier {
    name: "gateway",
    connect,
    base_url: None,
    batch_size: 1,
    max_batch_size: 5000,
    max_rate: None,
    max_concurrency: None,
    calendar: BEIJING_MONTHS,
    change_cooldown: Duration::ZERO,
};

struct Gateway {
    transport: Transport,
    traits: Traits,
    authorization: Option<HeaderValue>,
    batches: bool,
}

fn connect(mut setup: Setup<'_>) -> Result<Box<dyn Connector>, SettingsError> {
    let token = setup.optional_credential("token")?;
    let size = setup.batch_size;
    Ok(Box::new(Gateway {
        transport: setup.into_transport(),
        traits: Traits {
            signs_in: false,
            reads: vec![(Fact::RealName, size), (Fact::Usage, size), (Fact::Status, size)],
            changes: vec![Change::Stop, Change::Resume, Change::Activate],
        },
        authorization: token
            .map(|token| header_value(&format!("Bearer {}", token.expose_secret()))),
        batches: size > 1,
    }))
}

#[async_trait]
impl Connector for Gateway {
    fn traits(&self) -> &Traits {
        &self.traits
    }

    async fn read(
        &self,
        call: &Call<'_>,
        fact: Fact,
        cards: &[CardRef<'_>],
    ) -> Result<Answers, Failure> {
        match cards {
            [card] if !self.batches => {
                let iccid = escape(card.iccid.as_str());
                let request = self.transport.get(&["/v1/cards/", &iccid, "/", path_of(fact)]);
                let answer = self.send(call, request).await?;
                Ok(vec![Ok(understand(fact, answer.body(), &answer)?)])
            }
            _ => self.read_batch(call, fact, cards).await,
        }
    }

    async fn change(
        &self,
        call: &Call<'_>,
        change: Change,
        card: CardRef<'_>,
        idempotency_key: &str,
    ) -> Result<(), Failure> {
        let request = self
            .transport
            .post(&["/v1/cards/", &escape(card.iccid.as_str()), "/", change.into()])
            .header("idempotency-key", header_value(idempotency_key));
        self.send(call, request).await.map(drop)
    }
}

impl Gateway {
    async fn read_batch(
        &self,
        call: &Call<'_>,
        fact: Fact,
        cards: &[CardRef<'_>],
    ) -> Result<Answers, Failure> {
        let question = BatchQuestion { iccids: cards.iter().map(|card| card.iccid).collect() };
        let request = self.transport.post(&["/v1/batch/", path_of(fact)]).json(&question);
        let answer =
            self.send(call, request).await.map_err(|failure| failure.of_batch(cards.len()))?;
        let batch: BatchAnswer<'_> = answer.parse(answer.body())?;
        let rows = batch.results.iter().filter_map(|row| {
            let row = row.get().as_bytes();
            let RowHead { iccid, error } = answer.parse(row).ok()?;
            let facts = match error {
                Some(code) => Err(refusal(&code, "the gateway refused this card", &answer)),
                None => understand(fact, row, &answer),
            };
            Some((iccid, facts))
        });
        Ok(match_rows(cards, rows))
    }

    async fn send<'a>(
        &'a self,
        call: &Call<'a>,
        mut request: Request<'a>,
    ) -> Result<Answer<'a>, Failure> {
        if let Some(authorization) = &self.authorization {
            request = request.header(AUTHORIZATION, authorization.clone());
        }
        let answer = request.send(call).await?;
        if answer.status.is_success() {
            return Ok(answer);
        }
        // A gateway that trips over one card answers 500, so only 502 to 504 mean that it is down.
        let account_wide =
            !answer.status.is_server_error() || matches!(answer.status.as_u16(), 502..=504);
        if account_wide && let Some(failure) = answer.account_failure() {
            return Err(failure);
        }
        Err(match answer.parse::<Problem<'_>>(answer.body()) {
            Ok(problem) => refusal(&problem.code, &problem.message, &answer),
            Err(_) if answer.status == StatusCode::NOT_FOUND => {
                CardFailure::unreadable("HTTP 404 without a `code`; check `base_url`")
            }
            Err(_) => CardFailure::unreadable(answer.summary()),
        }
        .into())
    }
}

fn path_of(fact: Fact) -> &'static str {
    match fact {
        Fact::RealName => "realname",
        Fact::Usage => "usage",
        Fact::Status => "status",
    }
}

fn understand(fact: Fact, json: &[u8], answer: &Answer<'_>) -> Result<Facts, CardFailure> {
    let mut facts = Facts::default();
    match fact {
        Fact::RealName => facts.real_name = Some(answer.parse::<Status<RealName>>(json)?.status),
        Fact::Usage => {
            let Usage { used_bytes, cycle_start, as_of } = answer.parse(json)?;
            if used_bytes < 0 {
                return Err(CardFailure::unreadable("`used_bytes` is negative"));
            }
            facts.usage = Some(Reading { used_bytes, cycle_start, as_of });
        }
        Fact::Status => {
            let code = answer.parse::<Status<String>>(json)?.status;
            if code.is_empty() {
                return Err(CardFailure::unreadable("`status` is empty"));
            }
            let network = code.parse().unwrap_or(NetworkStatus::Unknown);
            facts.status = Some(carrier_status(answer, network, &code));
        }
    }
    Ok(facts)
}

fn refusal(code: &str, message: &str, answer: &Answer<'_>) -> CardFailure {
    match code {
        "card_not_found" => CardFailure::NotFound,
        "change_too_soon" => CardFailure::TooSoon,
        _ => answer.refused(code, message),
    }
}

#[derive(Serialize)]
struct BatchQuestion<'a> {
    iccids: Vec<&'a Iccid>,
}

/// Rows stay unparsed here, so that a bad one fails its own card only.
#[derive(Deserialize)]
struct BatchAnswer<'a> {
    #[serde(borrow)]
    results: Vec<&'a RawValue>,
}

#[derive(Deserialize)]
struct RowHead<'a> {
    #[serde(borrow)]
    iccid: Cow<'a, str>,
    error: Option<String>,
}

#[derive(Deserialize)]
struct Status<T> {
    status: T,
}

#[derive(Deserialize)]
struct Usage {
    used_bytes: i64,
    cycle_start: Option<NaiveDate>,
    as_of: Option<Time>,
}

#[derive(Deserialize)]
struct Problem<'a> {
    #[serde(borrow)]
    code: Cow<'a, str>,
    #[serde(borrow, default)]
    message: Cow<'a, str>,
}
