//! The number printed on a SIM card.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};
use smol_str::SmolStr;
use utoipa::ToSchema;

/// 19 or 20 digits and letters. Case, spaces and the `F` that pads 19 digits are ignored.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
#[serde(try_from = "SmolStr")]
#[schema(value_type = String, example = "89860123456789012345")]
pub struct Iccid(SmolStr);

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum InvalidIccid {
    #[error("the ICCID is empty")]
    Empty,
    #[error(
        "a spreadsheet turned this ICCID into a number in scientific notation, and digits were \
         lost; format the column as text and enter it again"
    )]
    RuinedBySpreadsheet,
    #[error("an ICCID holds only digits and letters, not {0:?}")]
    Character(char),
    #[error("an ICCID has 19 or 20 characters, not {0}")]
    Length(usize),
}

impl Iccid {
    /// Takes text from the database as it is, since other software may have put it there.
    pub fn from_stored(text: &str) -> Self {
        Self(text.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// There is no Luhn check, because real cards fail it.
impl FromStr for Iccid {
    type Err = InvalidIccid;

    fn from_str(text: &str) -> Result<Self, InvalidIccid> {
        let mut text = text.to_ascii_uppercase();
        text.retain(|character| !character.is_whitespace());
        if is_scientific_notation(&text) {
            return Err(InvalidIccid::RuinedBySpreadsheet);
        }
        if let Some(stray) = text.chars().find(|character| !character.is_ascii_alphanumeric()) {
            return Err(InvalidIccid::Character(stray));
        }
        match (text.len(), text.strip_suffix('F')) {
            (0, _) => Err(InvalidIccid::Empty),
            (20, Some(digits)) if digits.bytes().all(|byte| byte.is_ascii_digit()) => {
                Ok(Self(digits.into()))
            }
            (19 | 20, _) => Ok(Self(text.into())),
            (length, _) => Err(InvalidIccid::Length(length)),
        }
    }
}

impl TryFrom<SmolStr> for Iccid {
    type Error = InvalidIccid;

    fn try_from(text: SmolStr) -> Result<Self, InvalidIccid> {
        text.parse()
    }
}

impl fmt::Display for Iccid {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// A real ICCID may hold an `E`, but never a decimal mark or a sign.
fn is_scientific_notation(text: &str) -> bool {
    text.contains('E')
        && text.contains(['.', ',', '+'])
        && text.replace(',', ".").parse::<f64>().is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<String, InvalidIccid> {
        text.parse::<Iccid>().map(|iccid| iccid.to_string())
    }

    #[test]
    fn spellings_of_one_card_are_equal() {
        for text in ["8986012345678901234", "8986012345678901234f", " 8986 0123 4567 8901 234F"] {
            assert_eq!(parse(text).unwrap(), "8986012345678901234");
        }
    }

    #[test]
    fn letters_are_part_of_the_number() {
        assert_eq!(parse("898600e1234567890a1f").unwrap(), "898600E1234567890A1F");
        assert_eq!(parse("89860000000000000E19").unwrap(), "89860000000000000E19");
    }

    #[test]
    fn each_fault_is_named() {
        for ruined in ["8.98601E+19", "8,98601e+19", "9E+19", "8.98601234567890123E19"] {
            assert_eq!(parse(ruined), Err(InvalidIccid::RuinedBySpreadsheet), "{ruined}");
        }
        assert_eq!(parse(" "), Err(InvalidIccid::Empty));
        assert_eq!(parse("8986"), Err(InvalidIccid::Length(4)));
        assert_eq!(parse("8986012345678901234/"), Err(InvalidIccid::Character('/')));
    }
}
