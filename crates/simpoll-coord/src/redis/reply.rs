//! The script's replies.
//!
//! Lua's JSON keeps 14 digits of a number, so scores and microsecond times come as strings.

use std::{collections::HashMap, time::Duration};

use chrono::DateTime;
use serde::{Deserialize, Deserializer, de::Error as _};
use simpoll_core::{CardId, TaskType, Time};
use strum::VariantArray;

use crate::{
    Backlog, Exchange, Grant, Hold, LaneGrant, LaneRequest, LaneView, SlotStatus, TypeView,
    score::{Score, claims_by_turns},
};

#[derive(Deserialize)]
pub struct GrantReply {
    /// Missing when empty, since Lua cannot tell an empty list from an empty object.
    #[serde(default)]
    lanes: Vec<LaneReply>,
    types: HashMap<TaskType, SlotsReply>,
    needs_healing: bool,
    open: bool,
}

#[derive(Deserialize)]
pub struct SlotsReply {
    limit: Option<u32>,
    current: u32,
    leased: u32,
    peak: u32,
    rejections: u64,
    saturated_since: Option<String>,
}

#[derive(Deserialize)]
pub struct BacklogReply {
    queued: u64,
    due: u64,
    oldest: Option<Score>,
}

#[derive(Deserialize)]
struct LaneReply {
    slots: u32,
    #[serde(default, deserialize_with = "entries")]
    front: Vec<(Score, CardId)>,
    #[serde(default, deserialize_with = "entries")]
    back: Vec<(Score, CardId)>,
    held_by_others: u32,
    rivals: u32,
    due: u64,
    first: Option<Score>,
    hold: Option<String>,
    turn_wait_us: u64,
}

/// A hold is stored as the JSON that it was sent as.
pub fn parse_hold(json: Option<String>) -> Option<Hold> {
    serde_json::from_str(&json?).ok()
}

pub fn parse_time(micros: &str) -> Option<Time> {
    DateTime::from_timestamp_micros(micros.parse().ok()?)
}

impl GrantReply {
    pub fn into_grant(self, exchange: &Exchange, now: Time) -> Grant {
        let lanes = self.lanes.into_iter().zip(&exchange.lanes);
        let view = |index| self.types.get(&TaskType::VARIANTS[index]).map(SlotsReply::view);
        Grant {
            lanes: lanes.map(|(reply, request)| reply.into_grant(request, now)).collect(),
            types: std::array::from_fn(|index| view(index).unwrap_or_default()),
            needs_healing: self.needs_healing,
            open: self.open,
        }
    }
}

impl SlotsReply {
    pub fn into_status(self) -> SlotStatus {
        let Self { limit, current, leased, peak, rejections, saturated_since } = self;
        let saturated_since = saturated_since.as_deref().and_then(parse_time);
        SlotStatus { limit, current, leased, peak, rejections, saturated_since }
    }

    fn view(&self) -> TypeView {
        TypeView { limit: self.limit.unwrap_or(0), current: self.current, leased: self.leased }
    }
}

impl BacklogReply {
    pub fn into_backlog(self, now: Time) -> Backlog {
        let oldest_due = self.oldest.map(|score| score.time(now));
        Backlog { queued: self.queued, due: self.due, oldest_due }
    }
}

impl LaneReply {
    fn into_grant(self, request: &LaneRequest, now: Time) -> LaneGrant {
        let until = Score::claimed_until(now + request.claim_for);
        let view = LaneView {
            held_by_others: self.held_by_others,
            rivals: self.rivals,
            due: self.due,
            urgent: self.first.is_some_and(Score::is_urgent),
            next_due: self.first.filter(|_| self.due == 0).map(|score| score.time(now)),
            hold: parse_hold(self.hold),
            turn_wait: Duration::from_micros(self.turn_wait_us),
        };
        let claims = claims_by_turns(&self.front, &self.back, until);
        LaneGrant { slots: self.slots, claims, view }
    }
}

impl<'de> Deserialize<'de> for Score {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        <&str>::deserialize(deserializer)?.parse().map(Self::from_seconds).map_err(D::Error::custom)
    }
}

/// Reads `"card score card score ..."`.
fn entries<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<(Score, CardId)>, D::Error> {
    let mut words = <&str>::deserialize(deserializer)?.split_ascii_whitespace();
    let mut entries = Vec::new();
    while let (Some(card), Some(score)) = (words.next(), words.next()) {
        let score = Score::from_seconds(score.parse().map_err(D::Error::custom)?);
        entries.push((score, CardId(card.parse().map_err(D::Error::custom)?)));
    }
    Ok(entries)
}
