//! China Mobile OneLink, version 5.

use std::ops::Range;

use serde_json::{Value, json};
use simpoll_core::{Change, Iccid, Time};

use super::{
    Dialect, Params, Request, Trouble,
    text::{KB, beijing, in_units, is_digits},
};
use crate::{
    Kind, Outcome, Quirk, Settings,
    call::Call,
    model::{Carrier, Report},
    reply::Reply,
};

const LOGIN: &str = "/v5/ec/get/token";
const BATCH_LIMIT: usize = 100;
const CT_STATUSES: [&str; 5] = ["1", "2", "4", "9", "3"];
const PB_STATUSES: [&str; 5] = ["07", "00", "02", "04", "06"];

pub(super) struct ChinaMobile;

impl Dialect for ChinaMobile {
    fn authenticate(&self, request: &Request, carrier: &Carrier) -> Result<(), Reply> {
        let (params, settings) = (params(request)?, carrier.settings());
        let admitted = if request.path() == LOGIN {
            params.get("appid") == Some(&settings.key)
                && params.get("password") == Some(&settings.secret)
        } else {
            let current = carrier.tokens.current(carrier.now());
            current.is_some_and(|(token, _)| params.get("token") == Some(&token))
        };
        if !admitted {
            return Err(self.refuse(Trouble::BadCredentials, request, settings));
        }
        let serial = params.get("transid").and_then(|id| id.strip_prefix(&settings.key));
        if serial.is_some_and(|serial| is_digits(serial, 14 + 8)) {
            Ok(())
        } else {
            Err(bad_parameter("transid"))
        }
    }

    fn understand(&self, request: &Request, carrier: &Carrier) -> Result<Call, Reply> {
        let params = params(request)?;
        let card = || card(&params, carrier);
        Ok(match request.path() {
            LOGIN => login(&params),
            "/v5/ec/query/sim-real-name-status" => query(Kind::RealName, card()?, real_name),
            "/v5/ec/query/sim-data-usage" => query(Kind::Usage, card()?, usage),
            "/v5/ec/query/sim-status" => query(Kind::Status, card()?, status),
            "/v5/ec/query/sim-data-usage-monthly/batch" => batch(&params, carrier.settings())?,
            "/v5/ec/change/sim-status" => change(card()?, &params, carrier)?,
            _ => return Err(Reply::text(404, "Not Found")),
        })
    }

    fn refuse(&self, trouble: Trouble, request: &Request, _: &Settings) -> Reply {
        match trouble {
            Trouble::BadCredentials if request.path() == LOGIN => error("12022", "密码鉴权不通过"),
            Trouble::BadCredentials => error("12021", "TOKEN不存在或已过期"),
            Trouble::Throttled(_) => error("13000", "系统繁忙"),
            Trouble::Internal => Reply::text(500, "Internal Server Error"),
        }
    }
}

fn params(request: &Request) -> Result<Params, Reply> {
    match request.method() {
        "GET" => Ok(request.params()),
        "POST" => request.json().ok_or_else(|| bad_parameter("the body")),
        _ => Err(Reply::text(405, "Method Not Allowed")),
    }
}

fn card(params: &Params, carrier: &Carrier) -> Result<Iccid, Reply> {
    match ["iccid", "msisdn", "imsi"].map(|name| params.get(name)) {
        [Some(iccid), None, None] => Ok(Iccid::from_stored(iccid)),
        [None, Some(msisdn), None] => carrier.card_with_msisdn(msisdn).ok_or_else(no_such_card),
        [None, None, Some(_)] => Err(no_such_card()),
        _ => Err(bad_parameter("the choice of iccid, msisdn or imsi")),
    }
}

fn login(params: &Params) -> Call {
    let wants_current = params.get("refresh").is_some_and(|refresh| refresh == "0");
    Call::other(Kind::Login, move |carrier| {
        let (now, lifetime) = (carrier.now(), carrier.settings().token_lifetime);
        let keep = wants_current && !carrier.settings().has(Quirk::EveryLoginRenews);
        let current = carrier.tokens.current(now).filter(|_| keep);
        let (token, left) = current.unwrap_or_else(|| carrier.tokens.renew(now, lifetime));
        success(json!({ "token": token, "ttl": left.as_secs().to_string() }))
    })
}

fn query(kind: Kind, iccid: Iccid, result: fn(&Report, &Carrier) -> Value) -> Call {
    Call::query(kind, iccid, move |carrier, found| match found {
        Ok(card) => success(result(&card, carrier)),
        Err(_) if kind == Kind::Status && carrier.settings().has(Quirk::PbPlatform) => {
            success(json!({ "cardStatus": "99", "lastChangeDate": "" }))
        }
        Err(_) => no_such_card(),
    })
}

fn real_name(card: &Report, _: &Carrier) -> Value {
    let status = if card.verified { "1" } else { "0" };
    card.row(json!({ "realNameStatus": status }), json!({ "reason": "" }))
}

fn usage(card: &Report, carrier: &Carrier) -> Value {
    let amount = if carrier.settings().has(Quirk::PbPlatform) {
        amount_before_today(card, carrier.settings().cycle_at(carrier.now()), carrier)
    } else {
        in_units(card.usage.used_bytes, KB)
    };
    let by_apn = json!([{ "apnName": "CMIOT", "apnUseAmount": amount }]);
    card.row(json!({ "dataAmount": amount }), json!({ "apnUseAmountList": by_apn }))
}

fn status(card: &Report, carrier: &Carrier) -> Value {
    let codes = if carrier.settings().has(Quirk::PbPlatform) { PB_STATUSES } else { CT_STATUSES };
    let changed = json!({ "lastChangeDate": beijing(carrier.last_change_at(&card.iccid)) });
    card.row(json!({ "cardStatus": card.status_code(codes) }), changed)
}

fn batch(params: &Params, settings: &Settings) -> Result<Call, Reply> {
    let month = params.get("queryDate").and_then(|month| settings.month(month));
    let month = month.ok_or_else(|| bad_parameter("queryDate"))?;
    let iccids = params.get("iccids").ok_or_else(|| bad_parameter("iccids"))?;
    let cards: Vec<_> = iccids.split('_').map(Iccid::from_stored).collect();
    if cards.len() > settings.batch_limit.unwrap_or(BATCH_LIMIT) {
        return Err(bad_parameter("the number of iccids"));
    }
    Ok(Call::batch(Kind::Usage, cards, move |carrier, found| {
        let rows = found.iter().flatten().map(|card| {
            let amount = amount_before_today(card, month.clone(), carrier);
            card.row(json!({ "dataAmount": amount }), json!({ "iccid": card.iccid }))
        });
        success(json!({ "dataAmountList": rows.collect::<Value>() }))
    }))
}

fn amount_before_today(card: &Report, month: Range<Time>, carrier: &Carrier) -> String {
    let settings = carrier.settings();
    let midnight = settings.start_of(settings.date_at(carrier.now()));
    in_units(carrier.used_in(&card.iccid, month.start..month.end.min(midnight)), KB)
}

fn change(iccid: Iccid, params: &Params, carrier: &Carrier) -> Result<Call, Reply> {
    // Stock, test and pending cards each have their own way of being activated.
    let activation = match carrier.status_code(&iccid) {
        Some("7") => "2",
        Some("6") => "5",
        _ => "6",
    };
    let change = match params.get("operType").map(String::as_str) {
        Some("0") => Change::Stop,
        Some("1") => Change::Resume,
        Some(operation) if operation == activation => Change::Activate,
        Some("2" | "5" | "6") => return Err(wrong_status()),
        _ => return Err(bad_parameter("operType")),
    };
    Ok(Call::change(change, iccid.clone(), None, move |_, outcome| match outcome {
        Outcome::Applied | Outcome::Lost | Outcome::Repeated => {
            success(json!({ "iccid": iccid, "orderNum": "900000000001" }))
        }
        Outcome::TooSoon | Outcome::UnderWay => error("99002", "状态变更过于频繁"),
        Outcome::Refused if change == Change::Resume => error("12141", "非申请停机，不能复机"),
        Outcome::Refused | Outcome::AlreadySo | Outcome::WrongStatus => wrong_status(),
        Outcome::UnknownCard => no_such_card(),
    }))
}

fn success(result: Value) -> Reply {
    Reply::json(200, &json!({ "status": "0", "message": "正确", "result": [result] }))
}

fn no_such_card() -> Reply {
    error("11011", "卡号不存在")
}

fn wrong_status() -> Reply {
    error("99003", "当前状态不允许此变更")
}

fn bad_parameter(what: &str) -> Reply {
    error("99001", &format!("{what} is missing or wrong"))
}

fn error(status: &str, message: &str) -> Reply {
    Reply::json(200, &json!({ "status": status, "message": message, "result": [] }))
}
