//! Alibaba Cloud's Linkcard API, version 2021-05-20.

mod cards;
mod signature;

use parking_lot::Mutex;
use serde_json::{Value, json};
use simpoll_core::{Change, Iccid, NetworkStatus};

use super::{Dialect, Params, Request, Trouble};
use crate::{
    Kind, Outcome, Quirk, Settings,
    call::Call,
    model::{Carrier, Report},
    reply::Reply,
};

const REQUEST_ID: &str = "00000000-0000-4000-8000-000000000000";

#[derive(Default)]
pub(super) struct Aliyun {
    nonces: Mutex<signature::Nonces>,
}

impl Dialect for Aliyun {
    fn authenticate(&self, request: &Request, carrier: &Carrier) -> Result<(), Reply> {
        signature::check(request, carrier.settings(), carrier.now(), &mut self.nonces.lock())
    }

    fn understand(&self, request: &Request, carrier: &Carrier) -> Result<Call, Reply> {
        let (params, settings) = (request.params(), carrier.settings());
        let param = |name: &str| params.get(name).map_or("", String::as_str);
        let no_such_action = || error(404, "InvalidAction.NotFound", "There is no such action.");
        if !matches!((request.method(), request.path()), ("GET" | "POST", "/")) {
            return Err(no_such_action());
        }
        if param("Version") != "2021-05-20" || !param("Format").eq_ignore_ascii_case("json") {
            return Err(illegal("Version or Format"));
        }
        let iccid = || iccid(&params, settings);
        Ok(match param("Action") {
            "GetRealNameStatus" => query(Kind::RealName, iccid()?, false, real_name),
            "GetCardLatestFlow" => query(Kind::Usage, iccid()?, false, |card, _| {
                let flow = json!({ "Data": cards::size(card.usage.used_bytes) });
                Reply::json(200, &card.row(flow, envelope()))
            }),
            "GetCardDetail" => {
                let with_closed = param("DestroyCard").eq_ignore_ascii_case("true")
                    && param("InstanceId") == cards::INSTANCE_ID.to_string();
                query(Kind::Details, iccid()?, with_closed, |card, _| {
                    success(json!({ "VsimCardInfo": cards::detail(card) }))
                })
            }
            "GetCardFlowInfo" => {
                let months = cards::months(&params, carrier)?;
                query(Kind::Usage, iccid()?, false, move |card, carrier| {
                    success(cards::flow_info(card, &months, carrier))
                })
            }
            "ListCardInfo" => cards::list(&params)?,
            "StopSingleCard" => change(Change::Stop, iccid()?),
            "ResumeSingleCard" => change(Change::Resume, iccid()?),
            _ => return Err(no_such_action()),
        })
    }

    fn refuse(&self, trouble: Trouble, request: &Request, settings: &Settings) -> Reply {
        match trouble {
            Trouble::BadCredentials => signature::mismatch(request),
            Trouble::Throttled(wait) => {
                let status = if settings.has(Quirk::ThrottleWith400) { 400 } else { 429 };
                error(status, "Throttling.User", "Too many requests.")
                    .with_header("x-acs-retry-after", wait.as_millis())
            }
            Trouble::Internal => error(500, "Service.InternalError", "The service failed."),
        }
    }
}

fn iccid(params: &Params, settings: &Settings) -> Result<Iccid, Reply> {
    let text = params.get("Iccid").map_or("", String::as_str);
    match text.len() {
        0 => Err(card_error("linkcard.check.IccidCanNotEmpty", settings)),
        19 | 20 => Ok(Iccid::from_stored(text)),
        _ => Err(card_error("linkcard.common.IccidFormatError", settings)),
    }
}

fn query(
    kind: Kind,
    iccid: Iccid,
    with_closed: bool,
    wording: impl FnOnce(&Report, &Carrier) -> Reply + Send + 'static,
) -> Call {
    Call::query(kind, iccid, move |carrier, found| match found {
        Ok(card) if card.status == NetworkStatus::Cancelled && !with_closed => {
            card_error("linkcard.common.CardDestroy", carrier.settings())
        }
        Ok(card) => wording(&card, carrier),
        Err(_) => no_such_card(carrier.settings()),
    })
}

fn real_name(card: &Report, carrier: &Carrier) -> Reply {
    if carrier.settings().has(Quirk::NoPersonalRealName) {
        return card_error("linkcard.common.VnoCardNotSupported", carrier.settings());
    }
    let (status, words) =
        if card.verified { ("CERTIFIED", "已认证") } else { ("NOT_CERTIFIED", "未认证") };
    success(card.row(json!({ "RealNameStatus": status }), json!({ "Desc": words })))
}

fn change(change: Change, iccid: Iccid) -> Call {
    Call::change(change, iccid, None, |carrier, outcome| match outcome {
        Outcome::Applied | Outcome::Lost | Outcome::Repeated | Outcome::UnderWay => {
            success(true.into())
        }
        Outcome::AlreadySo | Outcome::TooSoon | Outcome::WrongStatus | Outcome::Refused => {
            success(false.into())
        }
        Outcome::UnknownCard => no_such_card(carrier.settings()),
    })
}

fn envelope() -> Value {
    json!({ "RequestId": REQUEST_ID, "Success": true, "Code": "200" })
}

fn success(data: Value) -> Reply {
    let mut body = envelope();
    body["Data"] = data;
    Reply::json(200, &body)
}

fn no_such_card(settings: &Settings) -> Reply {
    card_error("linkcard.common.CardNotExist", settings)
}

fn card_error(code: &str, settings: &Settings) -> Reply {
    let message = "The call cannot be made for this card.";
    if !settings.has(Quirk::RefuseWith2xx) {
        return error(400, code, message);
    }
    let body =
        json!({ "RequestId": REQUEST_ID, "Success": false, "Code": code, "ErrorMessage": message });
    Reply::json(200, &body)
}

fn illegal(parameter: &str) -> Reply {
    error(400, "IllegalParameter", &format!("{parameter} is missing or wrong."))
}

fn error(status: u16, code: &str, message: &str) -> Reply {
    let body = json!({
        "RequestId": REQUEST_ID,
        "HostId": "linkcard.aliyuncs.com",
        "Code": code,
        "Message": message,
    });
    Reply::json(status, &body)
}
