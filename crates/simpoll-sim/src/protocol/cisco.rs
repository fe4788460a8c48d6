//! Cisco IoT Control Center, REST API version 1. It has no real-name call.

use base64::{Engine, prelude::BASE64_STANDARD};
use chrono::DateTime;
use serde_json::{Map, Value, json};
use simpoll_core::{Change, Iccid};

use super::{Dialect, Params, Request, Trouble};
use crate::{
    Kind, Outcome, Quirk, Settings,
    call::Call,
    model::{Carrier, Report},
    reply::Reply,
};

const MAX_PAGE_SIZE: usize = 50;
const STATUSES: [&str; 5] = ["ACTIVATION_READY", "ACTIVATED", "DEACTIVATED", "RETIRED", "DORMANT"];

pub(super) struct Cisco;

impl Dialect for Cisco {
    fn authenticate(&self, request: &Request, carrier: &Carrier) -> Result<(), Reply> {
        let settings = carrier.settings();
        match request.header("authorization") {
            Some(given) if given == basic(&settings.key, &settings.secret) => Ok(()),
            Some(_) => Err(self.refuse(Trouble::BadCredentials, request, settings)),
            None => Err(Reply::json(401, &json!({ "errorMessage": "Authentication is required" }))
                .with_header("www-authenticate", "Basic realm=\"Jasper\"")),
        }
    }

    fn understand(&self, request: &Request, carrier: &Carrier) -> Result<Call, Reply> {
        let not_found = || Reply::new(404, "text/html", "<html><body>Not Found</body></html>");
        let path = request.path().strip_prefix("/rws/api/").ok_or_else(not_found)?;
        let path = path.strip_prefix("v1/");
        let path = path.ok_or_else(|| error(400, "10000024", "Invalid API version"))?;
        let card = Iccid::from_stored;
        match (request.method(), &path.split('/').collect::<Vec<_>>()[..]) {
            ("GET", ["devices"]) => list(&request.params()),
            (_, ["devices", ..]) if !request.query().is_empty() => Err(unknown_parameter()),
            ("GET", ["devices", iccid]) => Ok(query(Kind::Status, card(iccid), device)),
            ("GET", ["devices", iccid, "ctdUsages"]) => Ok(query(Kind::Usage, card(iccid), usage)),
            ("PUT", ["devices", iccid]) => edit(card(iccid), request, carrier),
            ("GET", ["echo", context]) => {
                let reply = Reply::json(200, &json!({ "context": context }));
                Ok(Call::other(Kind::Other, |_| reply))
            }
            _ => Err(not_found()),
        }
    }

    fn refuse(&self, trouble: Trouble, _: &Request, settings: &Settings) -> Reply {
        match trouble {
            Trouble::BadCredentials => error(401, "10000001", "Invalid credentials"),
            Trouble::Throttled(_) => {
                let status = if settings.has(Quirk::ThrottleWith400) { 400 } else { 429 };
                error(status, "40000029", "Rate limit exceeded")
            }
            Trouble::Internal => error(500, "30000001", "Unknown server error"),
        }
    }
}

fn basic(user: &str, key: &str) -> String {
    format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{key}")))
}

fn query(kind: Kind, iccid: Iccid, body: fn(&Report) -> Value) -> Call {
    Call::query(kind, iccid, move |_, found| match found {
        Ok(card) => Reply::json(200, &body(&card)),
        Err(_) => no_such_card(),
    })
}

fn device(card: &Report) -> Value {
    let rest = json!({ "iccid": card.iccid, "ratePlan": "Plan A", "communicationPlan": "Data" });
    card.row(json!({ "status": card.status_code(STATUSES) }), rest)
}

fn usage(card: &Report) -> Value {
    let mut rest = device(card);
    rest["imei"] = Value::Null;
    rest["ctdSMSUsage"] = 0.into();
    rest["overageLimitReached"] = card.data_blocked.into();
    rest["overageLimitOverride"] = "DEFAULT".into();
    card.row(json!({ "ctdDataUsage": card.usage.used_bytes }), rest)
}

fn list(params: &Params) -> Result<Call, Reply> {
    let since =
        params.get("modifiedSince").and_then(|text| DateTime::parse_from_rfc3339(text).ok());
    let since = since.ok_or_else(|| error(400, "10000003", "modifiedSince is missing or wrong"))?;
    let number = |name: &str, default| params.get(name).map_or(Ok(default), |text| text.parse());
    let (Ok(page @ 1..), Ok(size @ 1..=MAX_PAGE_SIZE)) =
        (number("pageNumber", 1), number("pageSize", MAX_PAGE_SIZE))
    else {
        return Err(error(400, "99000001", "pageNumber or pageSize is out of range"));
    };
    let status = params.get("status").cloned();
    Ok(Call::other(Kind::Other, move |carrier| {
        let mut cards = carrier.list();
        cards.retain(|card| {
            carrier.last_change_at(&card.iccid) >= since
                && status.as_ref().is_none_or(|only| only == card.status_code(STATUSES))
        });
        cards.sort_by_key(|card| carrier.last_change_at(&card.iccid));
        let rows = cards.chunks(size).nth(page - 1).unwrap_or_default();
        let body = json!({
            "pageNumber": page,
            "lastPage": page >= cards.len().div_ceil(size),
            "devices": rows.iter().map(device).collect::<Value>(),
        });
        Reply::json(200, &body)
    }))
}

fn edit(iccid: Iccid, request: &Request, carrier: &Carrier) -> Result<Call, Reply> {
    let body: Map<_, _> = request.json().ok_or_else(|| error(400, "10000023", "Invalid JSON"))?;
    let status = body.get("status").and_then(Value::as_str).filter(|_| body.len() == 1);
    let change = match status.ok_or_else(unknown_parameter)? {
        "DEACTIVATED" => Change::Stop,
        "ACTIVATED" => carrier.change_to_active(&iccid),
        "INVENTORY" | "TEST_READY" | "ACTIVATION_READY" => {
            return Err(error(400, "10000029", "A SIM cannot return to a pre-activation status"));
        }
        _ => return Err(error(400, "99000002", "The simulator does not take this status")),
    };
    Ok(Call::change(change, iccid.clone(), None, move |carrier, outcome| {
        let settings = carrier.settings();
        let refusal = if settings.has(Quirk::RefuseWith2xx) { 202 } else { 400 };
        match outcome {
            Outcome::AlreadySo if change != Change::Stop => {
                error(refusal, "10030000", "The SIM is already activated")
            }
            Outcome::Applied
            | Outcome::Lost
            | Outcome::Repeated
            | Outcome::UnderWay
            | Outcome::AlreadySo => {
                let status = if settings.change_delay.is_zero() { 200 } else { 202 };
                Reply::json(status, &json!({ "iccid": iccid }))
            }
            Outcome::TooSoon => error(refusal, "99000003", "The SIM was changed a moment ago"),
            Outcome::WrongStatus | Outcome::Refused => {
                error(refusal, "99000004", "This change of status is not allowed")
            }
            Outcome::UnknownCard => no_such_card(),
        }
    }))
}

fn no_such_card() -> Reply {
    error(404, "20000001", "Resource not found - Invalid ICCID")
}

fn unknown_parameter() -> Reply {
    error(400, "10000028", "The request has an unknown parameter")
}

fn error(status: u16, code: &str, message: &str) -> Reply {
    Reply::json(status, &json!({ "errorMessage": message, "errorCode": code }))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_header_matches_the_worked_example() {
        assert_eq!(
            super::basic("example-user", "00000000-1111-2222-3333-444444444444"),
            "Basic ZXhhbXBsZS11c2VyOjAwMDAwMDAwLTExMTEtMjIyMi0zMzMzLTQ0NDQ0NDQ0NDQ0NA=="
        );
    }
}
