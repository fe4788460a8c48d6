//! China Telecom's 5G CMP. It names cards by phone number, and mixes JSON, XML and plain text.

mod batch;
mod signature;

use serde_json::json;
use simpoll_core::{Change, Iccid, NetworkStatus};

use super::{
    Dialect, Params, Request, Trouble,
    text::{MB, in_units},
};
use crate::{
    Kind, Outcome, Settings,
    call::Call,
    model::{Carrier, Report},
    reply::Reply,
};

/// The made-up national ID number in China Telecom's real-name answers, which must leak nowhere.
pub const IDENTITY_NUMBER: &str = "000000199001011234";

const STATUSES: [&str; 5] = ["1", "4", "5", "7", "9"];

pub(super) struct ChinaTelecom;

impl Dialect for ChinaTelecom {
    fn authenticate(&self, request: &Request, carrier: &Carrier) -> Result<(), Reply> {
        signature::check(request, carrier.settings(), carrier.now())
    }

    fn understand(&self, request: &Request, carrier: &Carrier) -> Result<Call, Reply> {
        let params = request.params();
        let card = || {
            let number = required(&params, "access_number")?;
            carrier.card_with_msisdn(number).ok_or_else(not_yours)
        };
        let iccid = || required(&params, "iccid").map(Iccid::from_stored);
        Ok(match (request.method(), request.path()) {
            ("GET", "/openapi/v1/prodinst/getTelephone") => query(Kind::Other, iccid()?, number),
            ("GET", "/openapi/v1/prodinst/realNameQueryIot") => {
                query(Kind::RealName, card()?, real_name)
            }
            ("GET", "/api/v1/openbill/queryTraffic") => {
                required(&params, "needDtl")?;
                query(Kind::Usage, iccid().or_else(|_| card())?, usage)
            }
            ("GET", "/openapi/v1/prodinst/queryCardMainStatus") => {
                let with_closed = params.get("queryDropCard").is_some_and(|flag| flag == "true");
                query(Kind::Status, card()?, move |card, _| status(card, with_closed))
            }
            ("GET", "/5gcmp/openapi/v1/common/disabledNumberService") => change(card()?, &params)?,
            ("POST", _) => batch::understand(request, carrier)?,
            _ => return Err(no_such_call()),
        })
    }

    fn refuse(&self, trouble: Trouble, _: &Request, _: &Settings) -> Reply {
        match trouble {
            Trouble::BadCredentials => bad_signature(),
            Trouble::Throttled(_) => json_error(200, "101004", "调用次数超过限制"),
            Trouble::Internal => json_error(500, "101006", "系统繁忙"),
        }
    }
}

fn required<'a>(params: &'a Params, name: &str) -> Result<&'a str, Reply> {
    params.get(name).map(String::as_str).ok_or_else(|| bad_parameter(name))
}

fn query(
    kind: Kind,
    iccid: Iccid,
    wording: impl FnOnce(&Report, &mut Carrier) -> Reply + Send + 'static,
) -> Call {
    Call::query(kind, iccid, |carrier, found| match found {
        Ok(card) => wording(&card, carrier),
        Err(_) => no_such_card(),
    })
}

fn number(card: &Report, carrier: &mut Carrier) -> Reply {
    let number = json!({ "SMSG": carrier.msisdn(&card.iccid) });
    Reply::json(200, &card.row(number, json!({ "RESULT": "0" })))
}

fn real_name(card: &Report, carrier: &mut Carrier) -> Reply {
    let (holder, code, message) = if card.verified {
        let number = element("number", &carrier.msisdn(&card.iccid));
        let identity = element("certNumber", IDENTITY_NUMBER);
        (format!("<RESULT>{identity}{number}</RESULT>"), "0", "ok")
    } else {
        (String::new(), "-5", "未能查询到实名制信息")
    };
    let (code, message) = (fact(card, "resultCode", code), element("resultMsg", message));
    xml(&format!("<SvcCont>{holder}{code}{message}</SvcCont>"))
}

fn usage(card: &Report, _: &mut Carrier) -> Reply {
    let total = fact(card, "TOTAL_BYTES_CNT", &(in_units(card.usage.used_bytes, MB) + "MB"));
    xml(&format!(
        "<root><web:NEW_DATA_TICKET_QRsp xmlns:web=\"urn:simulator\">\
         <IRESULT>0</IRESULT>{total}</web:NEW_DATA_TICKET_QRsp></root>"
    ))
}

fn status(card: &Report, with_closed: bool) -> Reply {
    let code = card.status_code(STATUSES);
    let name = match code {
        "1" => "可激活",
        "4" => "在用",
        "5" => "停机",
        "7" => "拆机",
        _ => "其他",
    };
    let product =
        card.row(json!({ "productMainStatusCd": code }), json!({ "productMainStatusName": name }));
    let listed = with_closed || card.status != NetworkStatus::Cancelled;
    let rest = json!({
        "result": "0",
        "resultMsg": "ok",
        "netBlockStatusName": if card.data_blocked { "已断网" } else { "未断网" },
        "productInfo": Vec::from_iter(listed.then_some(product)),
    });
    Reply::json(200, &card.row(json!({ "authStatus": flag(card.verified) }), rest))
}

fn change(iccid: Iccid, params: &Params) -> Result<Call, Reply> {
    required(params, "acctCd")?;
    let change = match required(params, "orderTypeId")? {
        "19" => Change::Stop,
        "20" => Change::Resume,
        _ => return Err(bad_parameter("orderTypeId")),
    };
    Ok(Call::change(change, iccid, None, |_, outcome| {
        let (result, message) = match outcome {
            Outcome::Applied | Outcome::Lost | Outcome::Repeated => ("0", "ok"),
            Outcome::TooSoon | Outcome::UnderWay => ("-7", "该号码存在在途单"),
            Outcome::AlreadySo | Outcome::WrongStatus | Outcome::Refused => {
                ("100008", "当前状态不允许此操作")
            }
            Outcome::UnknownCard => return no_such_card(),
        };
        let fields = element("result", result) + &element("resultMsg", message);
        xml(&format!("<businessServiceResponse>{fields}</businessServiceResponse>"))
    }))
}

fn flag(set: bool) -> &'static str {
    if set { "1" } else { "0" }
}

fn fact(card: &Report, name: &str, value: &str) -> String {
    card.fact(value.to_owned()).map(|value| element(name, &value)).unwrap_or_default()
}

fn element(name: &str, text: &str) -> String {
    format!("<{name}>{}</{name}>", text.replace('&', "&amp;").replace('<', "&lt;"))
}

fn xml(root: &str) -> Reply {
    let document = format!("<?xml version=\"1.0\" encoding=\"utf-8\"?>{root}");
    Reply::new(200, "text/xml; charset=utf-8", document)
}

fn not_yours() -> Reply {
    text_error("-1", "无权限访问")
}

fn bad_parameter(name: &str) -> Reply {
    text_error("-2", &format!("{name} is missing or wrong"))
}

fn bad_signature() -> Reply {
    text_error("-3", "签名错误")
}

fn no_such_card() -> Reply {
    text_error("-4", "ICCID有误或不存在")
}

fn no_such_call() -> Reply {
    json_error(404, "99404", "no such call")
}

fn text_error(code: &str, message: &str) -> Reply {
    Reply::text(200, format!("{code}：{message}"))
}

fn json_error(status: u16, code: &str, message: &str) -> Reply {
    Reply::json(status, &json!({ "code": code, "message": message }))
}
