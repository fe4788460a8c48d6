//! The `AppKey`, `Timestamp` and `Sign` headers.

use chrono::NaiveDateTime;
use md5::{Digest, Md5};
use simpoll_core::Time;

use super::{bad_parameter, bad_signature, json_error};
use crate::{
    Settings,
    protocol::{Params, Request, text::is_recent},
    reply::Reply,
};

pub(super) fn check(request: &Request, settings: &Settings, now: Time) -> Result<(), Reply> {
    if request.header("appkey") != Some(&settings.key) {
        return Err(json_error(401, "99401", "AppKey不存在"));
    }
    let timestamp = request.header("timestamp").unwrap_or_default();
    if !NaiveDateTime::parse_from_str(timestamp, "%Y%m%d%H%M%S")
        .is_ok_and(|time| is_recent(time, now))
    {
        return Err(bad_parameter("Timestamp"));
    }
    let expected = sign(&request.params(), &request.body, &settings.secret, timestamp);
    if request.header("sign") == Some(&expected) { Ok(()) } else { Err(bad_signature()) }
}

fn sign(params: &Params, body: &[u8], secret: &str, timestamp: &str) -> String {
    let pairs: Vec<_> = params.iter().map(|(name, value)| format!("{name}={value}")).collect();
    let text = [pairs.join("&").as_bytes(), body, secret.as_bytes(), timestamp.as_bytes()].concat();
    hex::encode(hex::encode(Md5::digest(text)))
}

#[cfg(test)]
mod tests {
    fn sign(query: &str, body: &str) -> String {
        let params = serde_urlencoded::from_str(query).unwrap();
        super::sign(&params, body.as_bytes(), "demo-secret-not-real", "20260305060709")
    }

    #[test]
    fn signatures_match_the_worked_examples() {
        assert_eq!(
            sign("orderTypeId=19&acctCd=&access_number=1410000000001", ""),
            "3131333038323837313264313763633764393937623036343064623633366665"
        );
        assert_eq!(
            sign("", r#"{"accessNumber":["1410000000001"]}"#),
            "3262343630626138326463396164393535616638663437323637663933383036"
        );
    }
}
