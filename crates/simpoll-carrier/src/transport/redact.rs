//! Takes secrets and identity numbers out of text. Carriers echo both in their errors.

use std::cmp::Reverse;

use secrecy::{ExposeSecret, SecretString};

use super::escape;

const HIDDEN: &str = "[hidden]";

/// An account's secrets, in every spelling in which they travel.
#[derive(Clone, Default)]
pub(crate) struct Redactor {
    /// Longest first, so that a secret within another does not leave the rest of that one showing.
    spellings: Vec<SecretString>,
}

/// All that must be hidden about one exchange.
pub(super) struct Mask<'a> {
    account: &'a Redactor,
    pub token: Option<&'a SecretString>,
    pub signature: Option<String>,
    pub confidential: bool,
}

impl Redactor {
    pub fn hide(&mut self, secret: &str) {
        let in_url = escape(secret);
        let in_json = serde_json::Value::from(secret).to_string();
        let in_json = &in_json[1..in_json.len() - 1];
        let spellings = [
            secret,
            &in_url,
            &escape(&in_url),
            &url::form_urlencoded::byte_serialize(secret.as_bytes()).collect::<String>(),
            in_json,
            &in_json.replace('/', "\\/"),
            &quick_xml::escape::escape(secret),
        ];
        for spelling in spellings {
            let known = self.spellings.iter().any(|known| known.expose_secret() == spelling);
            if !known && !spelling.is_empty() {
                self.spellings.push(spelling.into());
            }
        }
        self.spellings.sort_by_key(|spelling| Reverse(spelling.expose_secret().len()));
    }

    fn scrub(&self, text: &str) -> String {
        let mut scrubbed = String::with_capacity(text.len());
        let mut rest = text;
        while let Some(character) = rest.chars().next() {
            let mut secrets = self.spellings.iter().map(ExposeSecret::expose_secret);
            match secrets.find_map(|secret| rest.strip_prefix(secret)) {
                Some(after) => {
                    scrubbed.push_str(HIDDEN);
                    rest = after;
                }
                None => {
                    scrubbed.push(character);
                    rest = &rest[character.len_utf8()..];
                }
            }
        }
        scrubbed
    }
}

impl<'a> Mask<'a> {
    pub fn new(account: &'a Redactor) -> Self {
        Self { account, token: None, signature: None, confidential: false }
    }

    /// The whole text, with secrets and identity numbers hidden and no control characters.
    pub fn scrub(&self, text: &str) -> String {
        let mut redactor = self.account.clone();
        let token = self.token.map(ExposeSecret::expose_secret);
        for secret in token.into_iter().chain(self.signature.as_deref()) {
            redactor.hide(secret);
        }
        hide_identity_numbers(&redactor.scrub(text)).replace(char::is_control, " ")
    }

    /// Also drops URL queries. The cut comes last, so that it cannot leave half a secret behind.
    pub fn line(&self, text: &str, max_chars: usize) -> String {
        let scrubbed = self.scrub(text);
        let words = scrubbed.split_whitespace().map(|word| match word.split_once('?') {
            Some((address, query)) if query.contains('=') => address,
            _ => word,
        });
        let mut line = words.collect::<Vec<_>>().join(" ");
        if let Some((cut, _)) = line.char_indices().nth(max_chars) {
            line.replace_range(cut.., "…");
        }
        line
    }
}

/// A Chinese identity number is 17 digits and a digit or `X`, or 15 digits if it is old. An ICCID
/// is longer and a phone number shorter.
fn hide_identity_numbers(text: &str) -> String {
    let mut hidden = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(start) = rest.find(|character: char| character.is_ascii_digit()) {
        let (before, from_digits) = rest.split_at(start);
        let length = from_digits.bytes().take_while(u8::is_ascii_digit).count();
        let (digits, after) = from_digits.split_at(length);
        let (shown, after) = match (length, after.strip_prefix(['X', 'x'])) {
            (15 | 18, _) => (HIDDEN, after),
            (17, Some(after)) => (HIDDEN, after),
            _ => (digits, after),
        };
        hidden.extend([before, shown]);
        rest = after;
    }
    hidden + rest
}
