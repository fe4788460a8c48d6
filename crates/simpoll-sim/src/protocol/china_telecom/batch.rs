//! The three batch calls. A number that the carrier does not know has no row.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{STATUSES, bad_parameter, flag, no_such_call, not_yours};
use crate::{
    Kind,
    call::Call,
    model::{Carrier, Report},
    protocol::{
        Request,
        text::{MB, in_units},
    },
    reply::Reply,
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Body {
    cust_number: String,
    access_number: Vec<String>,
    access_numbers: Vec<String>,
}

pub(super) fn understand(request: &Request, carrier: &Carrier) -> Result<Call, Reply> {
    let body: Body = request.json().ok_or_else(|| bad_parameter("the body"))?;
    let (kind, numbers, limit) = match request.path() {
        "/api/v1/realName/qryRealNameStatus" => (Kind::RealName, body.access_number, 50),
        "/api/v1/batchQry/batchQryFlowByMonth" => (Kind::Usage, body.access_number, 50),
        "/api/v1/prod/batchQrySimInfo" => (Kind::Status, body.access_numbers, 100),
        _ => return Err(no_such_call()),
    };
    if kind != Kind::RealName && body.cust_number != carrier.settings().customer {
        return Err(not_yours());
    }
    if !(1..=carrier.settings().batch_limit.unwrap_or(limit)).contains(&numbers.len()) {
        return Err(bad_parameter("the count of access numbers"));
    }
    let cards = numbers.iter().filter_map(|number| carrier.card_with_msisdn(number)).collect();
    Ok(Call::batch(kind, cards, move |carrier, found| {
        let rows: Value = found.iter().flatten().map(|card| row(kind, card, carrier)).collect();
        let data = match kind {
            Kind::RealName => json!({ "statusList": rows }),
            Kind::Usage => rows,
            _ => json!({ "qrySimInfoList": rows }),
        };
        // The real service sends its code as a number in some answers and as text in others.
        let code = if kind == Kind::Usage { json!("0") } else { json!(0) };
        Reply::json(200, &json!({ "code": code, "message": "ok", "data": data }))
    }))
}

fn row(kind: Kind, card: &Report, carrier: &mut Carrier) -> Value {
    let (facts, mut rest) = match kind {
        Kind::RealName => (json!({ "status": flag(card.verified) }), json!({})),
        Kind::Usage => {
            let month = carrier.settings().date_at(card.usage.cycle_start).format("%Y%m");
            let rest = json!({ "unit": "MB", "month": month.to_string(), "status": "0" });
            (json!({ "flowAmount": in_units(card.usage.used_bytes, MB) }), rest)
        }
        _ => (json!({ "simStatus": card.status_code(STATUSES) }), json!({ "iccid": card.iccid })),
    };
    rest["accessNumber"] = carrier.msisdn(&card.iccid).into();
    card.row(facts, rest)
}
