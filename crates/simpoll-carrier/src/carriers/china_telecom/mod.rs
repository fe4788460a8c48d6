//! China Telecom 5G CMP. It names cards by phone number, and answers in JSON, XML or plain text.

mod reply;

use std::time::Duration;

use async_trait::async_trait;
use http::{HeaderValue, header::CONTENT_TYPE};
use md5::{Digest, Md5};
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;
use simpoll_core::{Calendar, Change, Fact, Facts, NetworkStatus, Reading, RealName};

use self::reply::Reply;
use super::{BEIJING_MONTHS, Carrier};
use crate::{
    Answers, Call, CardFailure, CardRef, Connector, Failure, SettingsError, Traits,
    account::Setup,
    shared::{
        Unit, carrier_status, only_card, required, size_with_unit, text, unless_already_done,
    },
    transport::{Request, Transport, escape, header_value, query},
};

pub(super) const CARRIER: Carrier = Carrier {
    name: "china-telecom",
    connect,
    base_url: Some("https://cmp-api.ctwing.cn:20164"),
    batch_size: 1,
    max_batch_size: 1,
    max_rate: Some(5.0),
    max_concurrency: None,
    calendar: Calendar { usage_refresh: Duration::from_mins(15), ..BEIJING_MONTHS },
    change_cooldown: Duration::ZERO,
};

const UNITS: &[(&str, Unit)] = &[("KB", Unit::Kilo), ("MB", Unit::Mega), ("GB", Unit::Giga)];
/// "No real name was found".
const NO_REAL_NAME: &str = "未能查询到实名";
/// "Cut off from the network".
const DATA_BLOCKED: &str = "已断网";

struct ChinaTelecom {
    transport: Transport,
    traits: Traits,
    app_key: HeaderValue,
    secret_key: SecretString,
}

fn connect(mut setup: Setup<'_>) -> Result<Box<dyn Connector>, SettingsError> {
    Ok(Box::new(ChinaTelecom {
        app_key: header_value(setup.credential("app_key")?.expose_secret()),
        secret_key: setup.credential("secret_key")?,
        transport: setup.into_transport(),
        traits: Traits {
            signs_in: false,
            reads: vec![(Fact::RealName, 1), (Fact::Usage, 1), (Fact::Status, 1)],
            changes: vec![Change::Stop, Change::Resume],
        },
    }))
}

#[async_trait]
impl Connector for ChinaTelecom {
    fn traits(&self) -> &Traits {
        &self.traits
    }

    async fn read(
        &self,
        call: &Call<'_>,
        fact: Fact,
        cards: &[CardRef<'_>],
    ) -> Result<Answers, Failure> {
        let card = only_card(cards)?;
        let number = self.number(call, card).await?;
        let facts = match fact {
            Fact::RealName => self.real_name(call, &number).await?,
            Fact::Usage => self.usage(call, &number).await?,
            Fact::Status => self.status(call, &number).await?,
        };
        let msisdn = stored_number(card).is_none().then_some(number);
        Ok(vec![Ok(Facts { msisdn, ..facts })])
    }

    async fn change(
        &self,
        call: &Call<'_>,
        change: Change,
        card: CardRef<'_>,
        _idempotency_key: &str,
    ) -> Result<(), Failure> {
        let order_type = match change {
            Change::Stop => "19",
            Change::Resume => "20",
            Change::Activate => return Err(CardFailure::Unsupported.into()),
        };
        let number = self.number(call, card).await?;
        let path = "/5gcmp/openapi/v1/common/disabledNumberService";
        let parameters = [("access_number", &*number), ("acctCd", ""), ("orderTypeId", order_type)];
        let answer = self.request(call, path, &parameters).send(call).await?;
        let outcome = Reply::read(&answer)?.success(&["result"]).map(drop);
        let card = CardRef { msisdn: Some(&number), ..card };
        unless_already_done(self, call, change, card, outcome).await
    }
}

impl ChinaTelecom {
    async fn number(&self, call: &Call<'_>, card: CardRef<'_>) -> Result<String, Failure> {
        if let Some(number) = stored_number(card) {
            return Ok(number.to_owned());
        }
        let iccid = card.iccid.as_str();
        // Text that needs escaping may spoil the signature, which reads as the account's failure.
        if escape(iccid) != iccid {
            return Err(CardFailure::NotFound.into());
        }
        match (self.look_up(call, iccid).await, iccid.get(..19)) {
            // The carrier may know the card without its check digit.
            (Err(Failure::Card(CardFailure::NotFound)), Some(short)) if iccid.len() == 20 => {
                self.look_up(call, short).await
            }
            (outcome, _) => outcome,
        }
    }

    async fn look_up(&self, call: &Call<'_>, iccid: &str) -> Result<String, Failure> {
        let request = self.request(call, "/openapi/v1/prodinst/getTelephone", &[("iccid", iccid)]);
        let fields = Reply::read(&request.send(call).await?)?.success(&["RESULT"])?;
        let number = required(&fields, "SMSG")?;
        let number = national_number(&number)
            .ok_or_else(|| CardFailure::unreadable("`SMSG` is not a phone number"))?;
        Ok(number.to_owned())
    }

    /// The answer holds the holder's identity number, so none of its text may be repeated.
    async fn real_name(&self, call: &Call<'_>, number: &str) -> Result<Facts, Failure> {
        let path = "/openapi/v1/prodinst/realNameQueryIot";
        let request = self.request(call, path, &[("access_number", number)]).confidential();
        let answer = request.send(call).await?;
        let reply = Reply::read(&answer)?;
        let real_name = if reply.says(&["resultCode"], "-5", NO_REAL_NAME) {
            RealName::Unverified
        } else {
            reply.without_message().success(&["resultCode"])?;
            RealName::Verified
        };
        Ok(Facts { real_name: Some(real_name), ..Facts::default() })
    }

    async fn usage(&self, call: &Call<'_>, number: &str) -> Result<Facts, Failure> {
        let parameters = [("access_number", number), ("needDtl", "0")];
        let request = self.request(call, "/api/v1/openbill/queryTraffic", &parameters);
        let fields = Reply::read(&request.send(call).await?)?.success(&["IRESULT"])?;
        let used_bytes = size_with_unit(&required(&fields, "TOTAL_BYTES_CNT")?, UNITS)?;
        let reading = Reading { used_bytes, cycle_start: None, as_of: None };
        Ok(Facts { usage: Some(reading), ..Facts::default() })
    }

    async fn status(&self, call: &Call<'_>, number: &str) -> Result<Facts, Failure> {
        let parameters = [("access_number", number), ("queryDropCard", "true")];
        let request = self.request(call, "/openapi/v1/prodinst/queryCardMainStatus", &parameters);
        let answer = request.send(call).await?;
        let fields = Reply::read(&answer)?.success(&["result", "resultCode"])?;
        let code = deciding_status(&fields)?;
        let network = match code.as_str() {
            "1" | "3" => NetworkStatus::Inactive,
            "2" | "4" => NetworkStatus::Active,
            "5" | "6" => NetworkStatus::Stopped,
            "7" => NetworkStatus::Cancelled,
            _ => NetworkStatus::Unknown,
        };
        let mut status = carrier_status(&answer, network, &code);
        status.data_block =
            (fields["netBlockStatusName"] == DATA_BLOCKED).then(|| DATA_BLOCKED.to_owned());
        let real_name = match text(&fields, "authStatus").as_deref() {
            Some("0") => Some(RealName::Unverified),
            Some("1") => Some(RealName::Verified),
            _ => None,
        };
        Ok(Facts { status: Some(status), real_name, ..Facts::default() })
    }

    /// `parameters` are sorted by name.
    fn request(&self, call: &Call<'_>, path: &str, parameters: &[(&str, &str)]) -> Request<'_> {
        debug_assert!(parameters.is_sorted());
        let query = query(parameters.iter().copied());
        let timestamp = call.now.format("%Y%m%d%H%M%S").to_string();
        let signature = sign(&query, self.secret_key.expose_secret(), &timestamp);
        self.transport
            .get(&[path, "?", &query])
            .header(CONTENT_TYPE, HeaderValue::from_static("application/json"))
            .header("appkey", self.app_key.clone())
            .header("timestamp", header_value(&timestamp))
            .header("sign", header_value(&signature))
            .signed(signature)
    }
}

/// The hex digits of the MD5 are themselves written in hex.
fn sign(content: &str, secret: &str, timestamp: &str) -> String {
    hex::encode(hex::encode(Md5::digest(format!("{content}{secret}{timestamp}"))))
}

fn stored_number(card: CardRef<'_>) -> Option<&str> {
    national_number(card.msisdn?)
}

/// Chinese numbers begin with 1, so a leading 86 can only be the country code.
fn national_number(msisdn: &str) -> Option<&str> {
    let number = msisdn.trim_start_matches('+');
    let number = number.strip_prefix("86").unwrap_or(number);
    let plausible = (5..=15).contains(&number.len());
    (plausible && number.bytes().all(|byte| byte.is_ascii_digit())).then_some(number)
}

/// A card may have several products. A closed one decides, then a stopped one, then the first.
fn deciding_status(fields: &Value) -> Result<String, CardFailure> {
    let products = fields["productInfo"].as_array().into_iter().flatten();
    products
        .filter_map(|product| text(product, "productMainStatusCd"))
        .min_by_key(|code| match &**code {
            "7" => 0,
            "5" | "6" => 1,
            _ => 2,
        })
        .map(String::from)
        .ok_or_else(|| CardFailure::unreadable("`productMainStatusCd` is missing"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn signatures_match_the_worked_examples() {
        let sign = |content| super::sign(content, "demo-secret-not-real", "20260305060709");
        assert_eq!(
            sign("access_number=1410000000001&acctCd=&orderTypeId=19"),
            "3131333038323837313264313763633764393937623036343064623633366665"
        );
        assert_eq!(
            sign(r#"{"accessNumber":["1410000000001"]}"#),
            "3262343630626138326463396164393535616638663437323637663933383036"
        );
    }
}
