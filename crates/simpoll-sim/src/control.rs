//! The JSON API under `/sim/`, for benchmarks and chaos runs in other processes.
//! Its calls are not counted, delayed or failed.

use std::{collections::BTreeMap, time::Duration};

use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Map, Value, json};
use simpoll_core::{Iccid, NetworkStatus, RealName};
use strum::VariantArray;

use crate::{CardHandle, Kind, Script, protocol::Request, reply::Reply, shared::Shared};

pub(crate) fn serve(shared: &Shared, path: &str, request: &Request) -> Reply {
    let answer = match (request.method(), path, path.strip_prefix("cards/")) {
        ("GET", "stats", _) => Ok(stats(shared)),
        ("POST", "reset-peaks", _) => {
            let before = stats(shared);
            shared.recorder.lock().reset_peaks();
            Ok(before)
        }
        ("GET", "settings", _) => Ok(settings(shared)),
        ("PATCH", "settings", _) => body(request).and_then(|edit| edit_settings(shared, edit)),
        ("PUT", "fault", _) => body(request).map(|script| set_fault(shared, Some(script))),
        ("DELETE", "fault", _) => Ok(set_fault(shared, None)),
        ("POST", "advance", _) => body(request).and_then(|jump| advance(shared, jump)),
        ("GET", "changes", _) => changes(shared, request.query()),
        ("GET", "calls", _) => {
            let recorder = shared.recorder.lock();
            Ok(json!({ "items": recorder.record.recent_calls().collect::<Vec<_>>() }))
        }
        ("GET", _, Some(iccid)) => Ok(card(shared, iccid)),
        ("PATCH", _, Some(iccid)) => body(request).map(|edit| edit_card(shared, iccid, edit)),
        _ => return error(404, "not_found", "the control API has no such call"),
    };
    match answer {
        Ok(answer) => Reply::json(200, &answer),
        Err(message) => error(400, "bad_request", &message),
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Jump {
    #[serde(with = "humantime_serde")]
    by: Duration,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ChangesQuery {
    #[serde(default)]
    from: usize,
    iccid: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct CardEdit {
    real_name_status: Option<RealName>,
    status: Option<NetworkStatus>,
    used_bytes: Option<i64>,
    add_bytes: Option<i64>,
    usage_rate: Option<u64>,
    unknown: Option<bool>,
    refuse_changes: Option<bool>,
    lose_changes: Option<u64>,
    #[serde(with = "humantime_serde")]
    latency: Option<Duration>,
    script: Option<Script>,
    clear_fault: bool,
}

fn error(status: u16, code: &str, message: &str) -> Reply {
    Reply::json(status, &json!({ "code": code, "message": message }))
}

fn body<T: DeserializeOwned>(request: &Request) -> Result<T, String> {
    serde_json::from_slice(&request.body).map_err(|error| error.to_string())
}

fn stats(shared: &Shared) -> Value {
    let mut stats = shared.recorder.lock().current().summary();
    let carrier = shared.carrier.lock();
    stats["now"] = json!(carrier.now());
    stats["cards_in_memory"] = carrier.touched().len().into();
    stats
}

fn settings(shared: &Shared) -> Value {
    let mut settings = json!(shared.carrier.lock().settings());
    if let Some(fields) = settings.as_object_mut() {
        fields.retain(|name, _| name != "secret" && name != "token");
    }
    settings
}

fn edit_settings(shared: &Shared, edit: Map<String, Value>) -> Result<Value, String> {
    let mut merged = json!(shared.carrier.lock().settings());
    for (name, value) in edit {
        merged[name] = value;
    }
    let merged = serde_json::from_value(merged).map_err(|error| error.to_string())?;
    shared.carrier.lock().configure(merged)?;
    Ok(settings(shared))
}

fn set_fault(shared: &Shared, script: Option<Script>) -> Value {
    shared.carrier.lock().script = script;
    json!({})
}

fn advance(shared: &Shared, jump: Jump) -> Result<Value, String> {
    shared.advance(jump.by)?;
    Ok(json!({ "now": shared.carrier.lock().now() }))
}

fn changes(shared: &Shared, query: &str) -> Result<Value, String> {
    let query: ChangesQuery =
        serde_urlencoded::from_str(query).map_err(|error| error.to_string())?;
    let recorder = shared.recorder.lock();
    let changes = recorder.record.changes();
    let wanted = |iccid: &Iccid| query.iccid.as_ref().is_none_or(|only| only == iccid.as_str());
    let items: Vec<_> =
        changes.iter().skip(query.from).filter(|change| wanted(&change.iccid)).collect();
    Ok(json!({ "items": items, "next": changes.len() }))
}

fn card(shared: &Shared, iccid: &str) -> Value {
    let calls: BTreeMap<_, _> = {
        let record = &shared.recorder.lock().record;
        Kind::VARIANTS.iter().map(|&kind| (kind, record.calls_for(iccid, kind))).collect()
    };
    let card = CardHandle::new(shared, Iccid::from_stored(iccid));
    json!({
        "iccid": iccid,
        "real_name_status": card.real_name(),
        "status": card.status(),
        "used_bytes": card.used_bytes(),
        "calls": calls,
    })
}

fn edit_card(shared: &Shared, iccid: &str, edit: CardEdit) -> Value {
    let handle = CardHandle::new(shared, Iccid::from_stored(iccid));
    edit.real_name_status.map(|real_name| handle.set_real_name(real_name));
    edit.status.map(|status| handle.set_status(status));
    edit.used_bytes.map(|bytes| handle.set_usage(bytes));
    edit.add_bytes.map(|bytes| handle.add_usage(bytes));
    edit.usage_rate.map(|rate| handle.set_usage_rate(rate));
    edit.unknown.map(|unknown| handle.set_unknown(unknown));
    edit.refuse_changes.map(|refuse| handle.set_refuse_changes(refuse));
    edit.lose_changes.map(|count| handle.lose_changes(count));
    edit.latency.map(|latency| handle.set_latency(latency));
    edit.clear_fault.then(|| handle.clear_fault());
    edit.script.map(|script| handle.set_fault(script));
    card(shared, iccid)
}
