//! Alibaba Cloud's IoT cards (Linkcard, version 2021-05-20).

mod rpc;

use std::{collections::HashMap, time::Duration};

use async_trait::async_trait;
use chrono::NaiveDate;
use parking_lot::Mutex;
use serde_json::Value;
use simpoll_core::{CarrierStatus, Change, Fact, Facts, Iccid, NetworkStatus, Reading, RealName};

use self::rpc::Rpc;
use super::{BEIJING_MONTHS, Carrier};
use crate::{
    Answers, Call, CardFailure, CardRef, Connector, Failure, SettingsError, Statements, Traits,
    account::Setup,
    shared::{
        Unit, carrier_status, month_of, month_reading, only_card, required, size_with_unit, text,
        unless_already_done,
    },
    transport::Answer,
};

pub(super) const CARRIER: Carrier = Carrier {
    name: "aliyun",
    connect,
    base_url: Some("https://linkcard.aliyuncs.com"),
    batch_size: 1,
    max_batch_size: 1,
    max_rate: Some(20.0),
    max_concurrency: None,
    calendar: BEIJING_MONTHS,
    change_cooldown: Duration::ZERO,
};

const UNITS: &[(&str, Unit)] = &[
    ("B", Unit::Byte),
    ("KB", Unit::Kilo),
    ("MB", Unit::Mega),
    ("GB", Unit::Giga),
    ("TB", Unit::Tera),
];
const MONTHLY_PLAN: &str = "1101";
const CLOSED: &str = "50";
/// "Does not exist, or was closed".
const GONE: &str = "linkcard.common.CardDestroy";
const NO_PERSONAL_VERIFICATION: &str = "linkcard.common.VnoCardNotSupported";

struct Aliyun {
    rpc: Rpc,
    traits: Traits,
    statements: Option<Statements>,
    /// For each card, the month in which we asked whether its plan is monthly, and the answer.
    plans: Mutex<HashMap<Iccid, (NaiveDate, bool)>>,
}

fn connect(setup: Setup<'_>) -> Result<Box<dyn Connector>, SettingsError> {
    let by_month = setup.calendar.cycle_start_day == 1;
    Ok(Box::new(Aliyun {
        rpc: Rpc::new(setup)?,
        traits: Traits {
            signs_in: false,
            reads: vec![(Fact::RealName, 1), (Fact::Usage, 1), (Fact::Status, 1)],
            changes: vec![Change::Stop, Change::Resume],
        },
        statements: by_month.then_some(Statements { batch_size: 1, daily: false }),
        plans: Mutex::default(),
    }))
}

#[async_trait]
impl Connector for Aliyun {
    fn traits(&self) -> &Traits {
        &self.traits
    }

    async fn read(
        &self,
        call: &Call<'_>,
        fact: Fact,
        cards: &[CardRef<'_>],
    ) -> Result<Answers, Failure> {
        let iccid = only_card(cards)?.iccid;
        let mut facts = Facts::default();
        match fact {
            Fact::RealName => facts.real_name = Some(self.real_name(call, iccid).await?),
            Fact::Usage => facts = self.usage(call, iccid).await?,
            Fact::Status => facts.status = Some(self.status(call, iccid).await?),
        }
        Ok(vec![Ok(facts)])
    }

    async fn change(
        &self,
        call: &Call<'_>,
        change: Change,
        card: CardRef<'_>,
        _idempotency_key: &str,
    ) -> Result<(), Failure> {
        let action = match change {
            Change::Stop => "StopSingleCard",
            Change::Resume => "ResumeSingleCard",
            Change::Activate => return Err(CardFailure::Unsupported.into()),
        };
        let answered = self.rpc.ask(call, action, &[("Iccid", card.iccid.as_str())]).await;
        let outcome = answered.and_then(|(done, answer)| match done.as_bool() {
            Some(true) => Ok(()),
            Some(false) => Err(answer.refused("declined", "the carrier gave no reason").into()),
            None => Err(CardFailure::unreadable("`Data` is neither true nor false").into()),
        });
        unless_already_done(self, call, change, card, outcome).await
    }

    async fn check(&self, call: &Call<'_>) -> Result<(), Failure> {
        self.rpc.ask(call, "ListCardInfo", &[("PageNo", "1"), ("PageSize", "10")]).await.map(drop)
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
        let used_bytes = self.month_total(call, only_card(cards)?.iccid, month).await?;
        let reading = month_reading(used_bytes, month, call.now);
        Ok(vec![Ok(Facts { usage: Some(reading), ..Facts::default() })])
    }
}

impl Aliyun {
    async fn real_name(&self, call: &Call<'_>, iccid: &Iccid) -> Result<RealName, Failure> {
        let unlisted = || CardFailure::unreadable("the real-name status is none that we know");
        match self.rpc.ask(call, "GetRealNameStatus", &[("Iccid", iccid.as_str())]).await {
            Ok((data, _)) => match &*required(&data, "RealNameStatus")? {
                "NOT_CERTIFIED" | "APPROVING" => Ok(RealName::Unverified),
                "CERTIFIED" => Ok(RealName::Verified),
                _ => Err(unlisted().into()),
            },
            Err(failure) if has_code(&failure, NO_PERSONAL_VERIFICATION) => {
                let (card, _) = self.detail(call, iccid).await?;
                match &*required(&card, "CertifyStatus")? {
                    "1" => Ok(RealName::Unverified),
                    "2" => Ok(RealName::Verified),
                    _ => Err(unlisted().into()),
                }
            }
            Err(failure) => Err(failure),
        }
    }

    /// The live figure covers the plan's whole period, which may be a year. Taken for one month's
    /// it would exhaust packages, so cards on longer plans get the month's statement instead.
    async fn usage(&self, call: &Call<'_>, iccid: &Iccid) -> Result<Facts, Failure> {
        let month = month_of(call.now);
        let known = self.plans.lock().get(iccid).copied().filter(|(asked, _)| *asked == month);
        let (monthly, status) = match known {
            Some((_, monthly)) => (monthly, None),
            None => {
                let (card, answer) = self.detail(call, iccid).await?;
                let monthly = required(&card, "Period")? == MONTHLY_PLAN;
                self.plans.lock().insert(iccid.clone(), (month, monthly));
                (monthly, status_of(&card, &answer).ok())
            }
        };
        let (used_bytes, cycle_start) = if monthly {
            let (data, _) =
                self.rpc.ask(call, "GetCardLatestFlow", &[("Iccid", iccid.as_str())]).await?;
            (size_with_unit(data.as_str().unwrap_or_default(), UNITS)?, None)
        } else if self.statements.is_some() {
            (self.month_total(call, iccid, month).await?, Some(month))
        } else {
            let why = "a plan longer than a month needs an account with `cycle_start_day = 1`";
            return Err(CardFailure::unreadable(why).into());
        };
        let reading = Reading { used_bytes, cycle_start, as_of: None };
        Ok(Facts { usage: Some(reading), status, ..Facts::default() })
    }

    async fn month_total(
        &self,
        call: &Call<'_>,
        iccid: &Iccid,
        month: NaiveDate,
    ) -> Result<i64, Failure> {
        let month = month.format("%Y%m").to_string();
        let parameters = [("Iccid", iccid.as_str()), ("DateList.1", &month)];
        let (data, _) = self.rpc.ask(call, "GetCardFlowInfo", &parameters).await?;
        let row = find_row(&data["ListCardMonthFlow"], "Month", &month)
            .ok_or_else(|| CardFailure::unreadable("the month is missing"))?;
        Ok(size_with_unit(&required(row, "FlowCount")?, UNITS)?)
    }

    async fn status(&self, call: &Call<'_>, iccid: &Iccid) -> Result<CarrierStatus, Failure> {
        match self.detail(call, iccid).await {
            Ok((card, answer)) => Ok(status_of(&card, &answer)?),
            // Only the list of closed cards tells a closed card from one that never was.
            Err(failure) if has_code(&failure, GONE) => {
                let iccid = iccid.as_str();
                let filter =
                    [("Iccid", iccid), ("Status", CLOSED), ("PageNo", "1"), ("PageSize", "10")];
                let (page, answer) = self.rpc.ask(call, "ListCardInfo", &filter).await?;
                let card = find_row(&page["List"], "Iccid", iccid).ok_or(CardFailure::NotFound)?;
                Ok(status_of(card, &answer)?)
            }
            Err(failure) => Err(failure),
        }
    }

    async fn detail<'a>(
        &'a self,
        call: &Call<'a>,
        iccid: &Iccid,
    ) -> Result<(Value, Answer<'a>), Failure> {
        let (data, answer) =
            self.rpc.ask(call, "GetCardDetail", &[("Iccid", iccid.as_str())]).await?;
        Ok((data["VsimCardInfo"].clone(), answer))
    }
}

/// The code reads `35/300`, say: the status, and the detail that tells who stopped the card.
fn status_of(card: &Value, answer: &Answer<'_>) -> Result<CarrierStatus, CardFailure> {
    let code = required(card, "Status")?;
    let network = match &*code {
        "10" | "20" => NetworkStatus::Inactive,
        "30" => NetworkStatus::Active,
        "35" | "40" => NetworkStatus::Stopped,
        CLOSED => NetworkStatus::Cancelled,
        _ => NetworkStatus::Unknown,
    };
    let mut status = carrier_status(answer, network, &code);
    if let Some(detail) = text(card, "OsStatus") {
        status.code = format!("{}/{}", status.code, answer.quote(&detail));
    }
    Ok(status)
}

fn find_row<'a>(rows: &'a Value, field: &str, wanted: &str) -> Option<&'a Value> {
    let matches = |row: &&Value| text(row, field).is_some_and(|it| it.eq_ignore_ascii_case(wanted));
    rows.as_array()?.iter().find(matches)
}

fn has_code(failure: &Failure, wanted: &str) -> bool {
    matches!(failure, Failure::Card(CardFailure::Refused { code, .. }) if code == wanted)
}
