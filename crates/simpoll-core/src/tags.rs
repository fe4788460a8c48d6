//! Users' own labels on cards.

use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// Up to 32 labels of up to 64 characters, without commas or semicolons.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(try_from = "Vec<String>")]
pub struct Tags(Vec<String>);

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum InvalidTags {
    #[error("a card has at most {} tags", Tags::MOST)]
    TooMany,
    #[error("a tag is 1 to {} characters, with no comma, semicolon or line break", Tags::LONGEST)]
    Malformed,
}

impl Tags {
    const MOST: usize = 32;
    const LONGEST: usize = 64;

    /// Reads what [`fmt::Display`] wrote.
    pub fn from_stored(text: &str) -> Self {
        Self(text.split_terminator(',').map(String::from).collect())
    }

    pub fn contains(&self, tag: &str) -> bool {
        self.iter().any(|own| own == tag)
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }
}

/// Order, repeats and surrounding spaces mean nothing.
impl TryFrom<Vec<String>> for Tags {
    type Error = InvalidTags;

    fn try_from(tags: Vec<String>) -> Result<Self, InvalidTags> {
        let mut tags: Vec<String> = tags.iter().map(|tag| tag.trim().to_owned()).collect();
        tags.sort();
        tags.dedup();
        let well_formed = |tag: &String| {
            (1..=Self::LONGEST).contains(&tag.chars().count())
                && !tag.contains(|letter: char| ",;，；、".contains(letter) || letter.is_control())
        };
        if tags.len() > Self::MOST {
            return Err(InvalidTags::TooMany);
        }
        tags.iter().all(well_formed).then_some(Self(tags)).ok_or(InvalidTags::Malformed)
    }
}

impl fmt::Display for Tags {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0.join(","))
    }
}
