//! An answer in any of China Telecom's three formats. A refusal need not use the call's own.

use std::borrow::Cow;

use quick_xml::{Reader, events::Event};
use serde_json::{Map, Value, json};

use crate::{CardFailure, Failure, shared::text, transport::Answer};

/// The only XML elements that are read. The holder's identity number is not among them.
const ELEMENTS: &[&str] =
    &["result", "resultCode", "resultMsg", "IRESULT", "SMSG", "TOTAL_BYTES_CNT", "code", "message"];
const MESSAGES: &[&str] = &["resultMsg", "message", "SMSG"];

pub(super) struct Reply<'a> {
    answer: &'a Answer<'a>,
    fields: Value,
    message: String,
}

impl<'a> Reply<'a> {
    pub fn read(answer: &'a Answer<'a>) -> Result<Self, Failure> {
        if let Some(failure) = answer.account_failure() {
            return Err(failure);
        }
        let body = String::from_utf8_lossy(answer.body());
        let body = body.trim();
        let fields = match body.chars().next() {
            Some('{') => serde_json::from_str(body).ok(),
            Some('<') => xml_leaves(body),
            _ => body
                .split_once(['：', ':'])
                .map(|(code, message)| json!({ "code": code, "message": message })),
        };
        let fields = fields.ok_or_else(|| answer.unexpected())?;
        let message = MESSAGES.iter().find_map(|name| text(&fields, name)).unwrap_or_default();
        Ok(Self { answer, message: message.into_owned(), fields })
    }

    pub fn says(&self, code_fields: &[&str], code: &str, words: &str) -> bool {
        self.code(code_fields).is_some_and(|given| given == code) && self.message.contains(words)
    }

    pub fn without_message(self) -> Self {
        Self { message: "the message is withheld, as it may hold personal data".to_owned(), ..self }
    }

    /// The fields, if one of the call's own `code_fields` reports success.
    pub fn success(self, code_fields: &[&str]) -> Result<Value, Failure> {
        let own_code = code_fields.iter().find_map(|name| text(&self.fields, name));
        if own_code.as_deref() == Some("0") && self.answer.status.is_success() {
            return Ok(self.fields);
        }
        let code = self.code(code_fields).filter(|code| code.parse().is_ok_and(|n: i32| n != 0));
        let code = code.ok_or_else(|| self.answer.unexpected())?;
        let refusal = self.answer.refused(&code, &self.message);
        Err(match &*code {
            "-2" | "-3" => Failure::Credentials(refusal.to_string()),
            "-4" => CardFailure::NotFound.into(),
            "-7" => CardFailure::TooSoon.into(),
            "101004" | "101006" => self.answer.slow_down(refusal.to_string()),
            _ => refusal.into(),
        })
    }

    fn code(&self, code_fields: &[&str]) -> Option<Cow<'_, str>> {
        code_fields.iter().chain(&["code"]).find_map(|name| text(&self.fields, name))
    }
}

/// The wrappers vary, so leaves are found by local name at any depth. The first of a name counts.
/// `None` if the document is broken or cut short.
fn xml_leaves(xml: &str) -> Option<Value> {
    let mut reader = Reader::from_str(xml);
    let mut leaves = Map::new();
    let mut depth = 0_usize;
    let mut leaf: Option<(&str, String)> = None;
    loop {
        match (reader.read_event().ok()?, &mut leaf) {
            (Event::Start(element), _) => {
                depth += 1;
                let name = element.local_name();
                let wanted = ELEMENTS.iter().find(|wanted| wanted.as_bytes() == name.as_ref());
                leaf = wanted.map(|name| (*name, String::new()));
            }
            (Event::Text(part), Some((_, text))) => text.push_str(&part.decode().ok()?),
            (Event::CData(part), Some((_, text))) => text.push_str(&part.decode().ok()?),
            (Event::GeneralRef(entity), Some((_, text))) => {
                let entity = format!("&{};", entity.decode().ok()?);
                text.push_str(&quick_xml::escape::unescape(&entity).ok()?);
            }
            (Event::End(_), _) => {
                depth = depth.checked_sub(1)?;
                if let Some((name, text)) = leaf.take() {
                    leaves.entry(name).or_insert(text.into());
                }
            }
            (Event::Eof, _) => return (depth == 0).then(|| leaves.into()),
            _ => {}
        }
    }
}
