//! Cisco IoT Control Center (Jasper), REST API v1. It knows nothing of real names.

use std::time::Duration;

use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine};
use chrono_tz::UTC;
use http::{
    HeaderValue, Method,
    header::{ACCEPT, AUTHORIZATION},
};
use secrecy::ExposeSecret;
use serde_json::{Value, json};
use simpoll_core::{Calendar, CarrierStatus, Change, Fact, Facts, NetworkStatus, Reading};

use super::{BEIJING_MONTHS, Carrier};
use crate::{
    Answers, Call, CardFailure, CardRef, Connector, Failure, SettingsError, Traits,
    account::Setup,
    shared::{
        Unit, carrier_status, guard_activation, only_card, required, text, unless_already_done,
    },
    transport::{Answer, Request, Transport, escape, header_value},
};

pub(super) const CARRIER: Carrier = Carrier {
    name: "cisco",
    connect,
    base_url: None,
    batch_size: 1,
    max_batch_size: 1,
    max_rate: Some(1.0),
    max_concurrency: Some(1),
    calendar: Calendar { timezone: UTC, usage_refresh: Duration::from_hours(1), ..BEIJING_MONTHS },
    change_cooldown: Duration::ZERO,
};

const ALREADY_ACTIVATED: &str = "10030000";

struct Cisco {
    transport: Transport,
    traits: Traits,
    authorization: HeaderValue,
}

fn connect(mut setup: Setup<'_>) -> Result<Box<dyn Connector>, SettingsError> {
    let (username, api_key) = (setup.credential("username")?, setup.credential("api_key")?);
    let pair = format!("{}:{}", username.expose_secret(), api_key.expose_secret());
    let encoded = BASE64_STANDARD.encode(pair);
    setup.hide(&encoded);
    setup.base_url.end_with("/rws/api/v1");
    Ok(Box::new(Cisco {
        transport: setup.into_transport(),
        traits: Traits {
            signs_in: false,
            reads: vec![(Fact::Usage, 1), (Fact::Status, 1)],
            changes: vec![Change::Stop, Change::Resume, Change::Activate],
        },
        authorization: header_value(&format!("Basic {encoded}")),
    }))
}

#[async_trait]
impl Connector for Cisco {
    fn traits(&self) -> &Traits {
        &self.traits
    }

    /// Calls are scarce here, so the one that tells both usage and status serves for either.
    async fn read(
        &self,
        call: &Call<'_>,
        fact: Fact,
        cards: &[CardRef<'_>],
    ) -> Result<Answers, Failure> {
        if fact == Fact::RealName {
            return Err(CardFailure::Unsupported.into());
        }
        let iccid = escape(only_card(cards)?.iccid.as_str());
        let request = self.transport.get(&["/devices/", &iccid, "/ctdUsages"]);
        let answer = self.send(call, request).await?;
        let device = answer.json()?;
        let (usage, status) = match (usage(&device), status(&device, &answer)) {
            (usage, status) if fact == Fact::Usage => (Some(usage?), status.ok()),
            (usage, status) => (usage.ok(), Some(status?)),
        };
        Ok(vec![Ok(Facts { usage, status, ..Facts::default() })])
    }

    async fn change(
        &self,
        call: &Call<'_>,
        change: Change,
        card: CardRef<'_>,
        _idempotency_key: &str,
    ) -> Result<(), Failure> {
        guard_activation(self, call, change, card).await?;
        let status = if change == Change::Stop { "DEACTIVATED" } else { "ACTIVATED" };
        let request = self
            .transport
            .request(Method::PUT, &["/devices/", &escape(card.iccid.as_str())])
            .json(&json!({ "status": status }));
        match self.send(call, request).await.map(drop) {
            Err(Failure::Card(CardFailure::Refused { code, .. }))
                if code == ALREADY_ACTIVATED && change != Change::Stop =>
            {
                Ok(())
            }
            outcome => unless_already_done(self, call, change, card, outcome).await,
        }
    }

    async fn check(&self, call: &Call<'_>) -> Result<(), Failure> {
        self.send(call, self.transport.get(&["/echo/hello"])).await?.json().map(drop)
    }
}

impl Cisco {
    async fn send<'a>(&self, call: &Call<'a>, request: Request<'a>) -> Result<Answer<'a>, Failure> {
        let answer = request
            .header(AUTHORIZATION, self.authorization.clone())
            .header(ACCEPT, HeaderValue::from_static("application/json"))
            .send(call)
            .await?;
        // The code decides first: a 400 may be about the account, and a 202 may be a refusal.
        let body = answer.json().unwrap_or_default();
        let Some(code) = text(&body, "errorCode") else {
            return if answer.status.is_success() { Ok(answer) } else { Err(answer.unexpected()) };
        };
        let refusal = answer.refused(&code, &text(&body, "errorMessage").unwrap_or_default());
        Err(match &*code {
            "20000001" => CardFailure::NotFound.into(),
            "10000001" | "10000030" => Failure::Credentials(refusal.to_string()),
            "10000024" | "30000001" => Failure::Unavailable(refusal.to_string()),
            "40000029" => answer.slow_down(refusal.to_string()),
            _ => answer.account_failure().unwrap_or(refusal.into()),
        })
    }
}

fn usage(device: &Value) -> Result<Reading, CardFailure> {
    let used_bytes = Unit::Byte.bytes(&required(device, "ctdDataUsage")?)?;
    Ok(Reading { used_bytes, cycle_start: None, as_of: None })
}

fn status(device: &Value, answer: &Answer<'_>) -> Result<CarrierStatus, CardFailure> {
    let code = required(device, "status")?;
    let network = match &*code {
        "INVENTORY" | "TEST_READY" | "ACTIVATION_READY" => NetworkStatus::Inactive,
        "ACTIVATED" => NetworkStatus::Active,
        "DEACTIVATED" => NetworkStatus::Stopped,
        "RETIRED" | "PURGED" | "REPLACED" => NetworkStatus::Cancelled,
        _ => NetworkStatus::Unknown,
    };
    let capped =
        device["overageLimitReached"] == true && device["overageLimitOverride"] == "DEFAULT";
    let data_block = capped.then(|| "overageLimitReached".to_owned());
    Ok(CarrierStatus { data_block, ..carrier_status(answer, network, &code) })
}
