//! Fields of carriers' answers, which are typed loosely and often absent.

use std::borrow::Cow;

use serde_json::Value;
use simpoll_core::{CarrierStatus, NetworkStatus};

use crate::{CardFailure, transport::Answer};

/// A field's text, be it written as a string or as a number. An empty one counts as absent.
pub(crate) fn text<'a>(object: &'a Value, name: &str) -> Option<Cow<'a, str>> {
    match &object[name] {
        Value::String(text) if !text.trim().is_empty() => Some(text.trim().into()),
        Value::Number(number) => Some(number.to_string().into()),
        _ => None,
    }
}

pub(crate) fn required<'a>(object: &'a Value, name: &str) -> Result<Cow<'a, str>, CardFailure> {
    text(object, name).ok_or_else(|| CardFailure::unreadable(format!("`{name}` is missing")))
}

/// A code that we do not know could be any text, so it is quoted like any other.
pub(crate) fn carrier_status(
    answer: &Answer<'_>,
    network: NetworkStatus,
    code: &str,
) -> CarrierStatus {
    let code = if network == NetworkStatus::Unknown { answer.quote(code) } else { code.to_owned() };
    CarrierStatus { network, code, data_block: None }
}
