//! The larger answers: a card's details, its usage by month and day, and the list of cards.

use std::ops::Range;

use chrono::{Days, Months};
use serde_json::{Value, json};
use simpoll_core::{Iccid, Time};

use super::{illegal, success};
use crate::{
    Kind,
    call::Call,
    model::{Carrier, Report},
    protocol::{
        Params,
        text::{GB, KB, MB, beijing, in_units},
    },
    reply::Reply,
};

pub(super) const INSTANCE_ID: u32 = 100_001;
const MAX_MONTHS: usize = 5;
const MONTHLY: &str = "1101";
const STATUSES: [&str; 5] = ["20", "30", "35", "50", "90"];

/// The unit grows with the size, so readings get coarser as they rise.
pub(super) fn size(bytes: i64) -> String {
    match bytes {
        0 => "0KB".into(),
        ..MB => in_units(bytes, KB) + "KB",
        MB..GB => in_units(bytes, MB) + "MB",
        GB.. => in_units(bytes, GB) + "GB",
    }
}

pub(super) fn detail(card: &Report) -> Value {
    let mut facts = facts(card, card.usage.used_bytes);
    facts["CertifyStatus"] = if card.verified { "2" } else { "1" }.into();
    card.row(facts, identity(card))
}

/// The months that `GetCardFlowInfo` asks for: by default, this one and the last.
pub(super) fn months(params: &Params, carrier: &Carrier) -> Result<Vec<Range<Time>>, Reply> {
    let settings = carrier.settings();
    let asked = params.iter().filter(|(name, _)| name.starts_with("DateList."));
    let mut names: Vec<_> = asked.map(|(_, month)| month.clone()).collect();
    if names.is_empty() {
        let today = settings.date_at(carrier.now());
        names.extend([today, today - Months::new(1)].map(|day| day.format("%Y%m").to_string()));
    }
    let months: Option<Vec<_>> = names.iter().map(|name| settings.month(name)).collect();
    months.filter(|months| months.len() <= MAX_MONTHS).ok_or_else(|| illegal("DateList"))
}

pub(super) fn flow_info(card: &Report, months: &[Range<Time>], carrier: &Carrier) -> Value {
    let settings = carrier.settings();
    let flow = |span| size(carrier.used_in(&card.iccid, span));
    let months = months.iter().map(|month| {
        let first = settings.date_at(month.start);
        let end = month.end.min(carrier.now());
        let days = first.iter_days().take_while(|day| settings.start_of(*day) < end).map(|day| {
            let span = settings.start_of(day)..settings.start_of(day + Days::new(1));
            json!({ "Day": day.format("%Y%m%d").to_string(), "Flow": flow(span) })
        });
        let name = first.format("%Y%m").to_string();
        let rest = json!({ "Month": name, "ListDayFlow": days.collect::<Value>() });
        card.row(json!({ "FlowCount": flow(month.clone()) }), rest)
    });
    let months: Value = months.collect();
    json!({ "ListCardMonthFlow": months, "ListPackageDTO": [], "ListVendorDetail": [] })
}

pub(super) fn list(params: &Params) -> Result<Call, Reply> {
    let number = |name: &str| params.get(name).and_then(|text| text.parse::<usize>().ok());
    let (Some(page @ 1..), Some(size @ (10 | 15 | 25 | 40))) =
        (number("PageNo"), number("PageSize"))
    else {
        return Err(illegal("PageNo or PageSize"));
    };
    let status = params.get("Status").cloned();
    let answer = move |mut cards: Vec<Report>, carrier: &Carrier| {
        cards.retain(|card| status.as_ref().is_none_or(|only| only == card.status_code(STATUSES)));
        let rows = cards.chunks(size).nth(page - 1).unwrap_or_default();
        success(json!({
            "PageNo": page,
            "PageSize": size,
            "PageCount": cards.len().div_ceil(size),
            "Total": cards.len(),
            "List": rows.iter().map(|card| listed(card, carrier)).collect::<Value>(),
        }))
    };
    Ok(match params.get("Iccid") {
        Some(iccid) => {
            Call::query(Kind::Status, Iccid::from_stored(iccid), move |carrier, found| {
                answer(Vec::from_iter(found), carrier)
            })
        }
        None => Call::other(Kind::Other, move |carrier| answer(carrier.list(), carrier)),
    })
}

fn listed(card: &Report, carrier: &Carrier) -> Value {
    let as_of = carrier.now() - carrier.settings().usage_lag;
    let mut rest = identity(card);
    rest["FlowLatestModifiedTime"] = beijing(as_of).into();
    card.row(facts(card, carrier.used_as_of(&card.iccid, as_of)), rest)
}

fn facts(card: &Report, used_bytes: i64) -> Value {
    let status = card.status_code(STATUSES);
    let detail = match status {
        "30" => "100",
        "35" => "200",
        other => other,
    };
    json!({ "Status": status, "OsStatus": detail, "PeriodAddFlow": size(used_bytes) })
}

fn identity(card: &Report) -> Value {
    json!({
        "Iccid": card.iccid,
        "Period": MONTHLY,
        "Vendor": "CMCC",
        "VsimInstanceId": INSTANCE_ID,
    })
}
