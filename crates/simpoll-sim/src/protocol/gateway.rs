//! simpoll's own gateway protocol.

use serde::Deserialize;
use serde_json::{Value, json};
use simpoll_core::{Change, Iccid};

use super::{Dialect, Request, Trouble};
use crate::{
    Kind, Outcome, Settings,
    call::Call,
    model::{Carrier, Lookup, Report},
    reply::Reply,
};

const BATCH_LIMIT: usize = 1000;
const STATUSES: [&str; 5] = ["inactive", "active", "stopped", "cancelled", "dormant"];

pub(super) struct Gateway;

impl Dialect for Gateway {
    fn authenticate(&self, request: &Request, carrier: &Carrier) -> Result<(), Reply> {
        let Some(token) = &carrier.settings().token else { return Ok(()) };
        let given = request.header("authorization").and_then(|value| value.strip_prefix("Bearer "));
        if given == Some(token) { Ok(()) } else { Err(unauthorized()) }
    }

    fn understand(&self, request: &Request, carrier: &Carrier) -> Result<Call, Reply> {
        let no_such_call = || error(404, "not_found", "The gateway has no such call");
        if let Some(fact) = request.path().strip_prefix("/v1/batch/") {
            let kind = kind_of(fact).filter(|_| request.method() == "POST");
            return batch(kind.ok_or_else(no_such_call)?, request, carrier.settings());
        }
        let path = request.path().strip_prefix("/v1/cards/").and_then(|rest| rest.split_once('/'));
        let (iccid, action) = path.ok_or_else(no_such_call)?;
        let iccid = Iccid::from_stored(iccid);
        match request.method() {
            "GET" => kind_of(action).map(|kind| query(kind, iccid)).ok_or_else(no_such_call),
            "POST" => change(action.parse().map_err(|_| no_such_call())?, iccid, request),
            _ => Err(no_such_call()),
        }
    }

    fn refuse(&self, trouble: Trouble, _: &Request, _: &Settings) -> Reply {
        match trouble {
            Trouble::BadCredentials => unauthorized(),
            Trouble::Throttled(wait) => {
                error(429, "rate_limited", "Too many calls").with_retry_after(wait)
            }
            Trouble::Internal => error(500, "internal_error", "The gateway failed"),
        }
    }
}

fn kind_of(fact: &str) -> Option<Kind> {
    match fact {
        "realname" => Some(Kind::RealName),
        "usage" => Some(Kind::Usage),
        "status" => Some(Kind::Status),
        _ => None,
    }
}

fn query(kind: Kind, iccid: Iccid) -> Call {
    Call::query(kind, iccid, move |carrier, found| match found {
        Ok(card) => Reply::json(200, &row(kind, &card, carrier.settings(), json!({}))),
        Err(_) => card_not_found(),
    })
}

fn batch(kind: Kind, request: &Request, settings: &Settings) -> Result<Call, Reply> {
    #[derive(Deserialize)]
    struct Batch {
        iccids: Vec<String>,
    }

    let Batch { iccids } = serde_json::from_slice(&request.body)
        .map_err(|cause| error(400, "bad_request", &cause.to_string()))?;
    let limit = settings.batch_limit.unwrap_or(BATCH_LIMIT);
    if iccids.len() > limit {
        return Err(error(400, "batch_too_large", &format!("A batch has at most {limit} cards")));
    }
    let cards = iccids.iter().map(|iccid| Iccid::from_stored(iccid)).collect();
    Ok(Call::batch(kind, cards, move |carrier, found| {
        let result = |found: Lookup| match found {
            Ok(card) => row(kind, &card, carrier.settings(), json!({ "iccid": card.iccid })),
            Err(iccid) => json!({ "iccid": iccid, "error": "card_not_found" }),
        };
        Reply::json(200, &json!({ "results": found.into_iter().map(result).collect::<Value>() }))
    }))
}

fn row(kind: Kind, card: &Report, settings: &Settings, mut rest: Value) -> Value {
    let facts = match kind {
        Kind::RealName => json!({ "status": u8::from(card.verified) }),
        Kind::Usage => json!({ "used_bytes": card.usage.used_bytes }),
        _ => json!({ "status": card.status_code(STATUSES) }),
    };
    if kind == Kind::Usage && settings.dated_usage {
        rest["cycle_start"] = json!(settings.date_at(card.usage.cycle_start));
        rest["as_of"] = json!(card.usage.as_of);
    }
    card.row(facts, rest)
}

fn change(change: Change, iccid: Iccid, request: &Request) -> Result<Call, Reply> {
    let Some(key) = request.header("idempotency-key").filter(|key| !key.is_empty()) else {
        return Err(error(400, "bad_request", "A change needs an Idempotency-Key header"));
    };
    Ok(Call::change(change, iccid, Some(key.into()), |_, outcome| match outcome {
        Outcome::Applied
        | Outcome::Lost
        | Outcome::Repeated
        | Outcome::UnderWay
        | Outcome::AlreadySo => Reply::json(202, &json!({})),
        Outcome::TooSoon => error(409, "change_too_soon", "The card was changed a moment ago"),
        Outcome::WrongStatus => error(422, "wrong_status", "The card's status does not allow it"),
        Outcome::Refused => error(422, "change_refused", "The carrier refused the change"),
        Outcome::UnknownCard => card_not_found(),
    }))
}

fn card_not_found() -> Reply {
    error(404, "card_not_found", "No such card")
}

fn unauthorized() -> Reply {
    error(401, "unauthorized", "The bearer token is missing or wrong")
}

fn error(status: u16, code: &str, message: &str) -> Reply {
    Reply::json(status, &json!({ "code": code, "message": message }))
}
