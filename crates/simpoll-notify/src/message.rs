//! What is sent, and how its text is made harmless.

use chrono::{DateTime, Utc};

/// A robot that demands a keyword can be given `simpoll`.
const PREFIX: &str = "[simpoll]";

/// Webhooks get `kind`, `at` and `data`. People get `title` and `lines`, which may hold users' text
/// as it is.
#[derive(Clone, Debug, PartialEq)]
pub struct Message {
    /// Letters, digits, `_` and `-`. It is the same on every attempt, so that receivers can drop
    /// repeats.
    pub id: String,
    /// Dotted words, such as `card.stopped`.
    pub kind: String,
    /// When the thing happened.
    pub at: DateTime<Utc>,
    pub data: serde_json::Value,
    pub title: String,
    pub lines: Vec<String>,
}

impl Message {
    pub(crate) fn subject(&self) -> String {
        const BYTES: usize = 200;
        cut(self.first_line(), BYTES)
    }

    pub(crate) fn email_text(&self) -> String {
        const BYTES: usize = 100_000;
        cut(self.text(), BYTES)
    }

    /// With full-width `＜`, `＞` and `＠`, no service finds a mention in the text.
    pub(crate) fn chat_text(&self) -> String {
        const BYTES: usize = 2000;
        cut(self.text().replace('<', "＜").replace('>', "＞").replace('@', "＠"), BYTES)
    }

    fn text(&self) -> String {
        self.lines.iter().fold(self.first_line(), |text, line| text + "\n" + &one_line(line))
    }

    fn first_line(&self) -> String {
        format!("{PREFIX} {}", one_line(&self.title))
    }
}

/// Keeps text from starting a line of its own, or from changing how its neighbours are shown.
pub(crate) fn one_line(text: &str) -> String {
    let harmless = |character: char| match character {
        '\n' | '\r' | '\t' | '\u{85}' | '\u{2028}' | '\u{2029}' => Some(' '),
        '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
            None
        }
        other => (!other.is_control()).then_some(other),
    };
    text.chars().filter_map(harmless).collect()
}

fn cut(mut text: String, bytes: usize) -> String {
    if text.len() > bytes {
        text.truncate(text.floor_char_boundary(bytes - '…'.len_utf8()));
        text.push('…');
    }
    text
}
