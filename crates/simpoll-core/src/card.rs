//! A SIM card, as simpoll knows it.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};
use utoipa::ToSchema;

use crate::{
    AccountName, CardId, Iccid, Job, Meter, NetworkStatus, Pace, PoolId, RealName, Standing, Tags,
    Time,
};

#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct Card {
    pub id: CardId,
    pub iccid: Iccid,
    pub msisdn: Option<String>,
    pub imsi: Option<String>,
    pub note: Option<String>,
    #[serde(flatten)]
    pub profile: Profile,
    #[serde(flatten)]
    pub checks: Checks,
    pub last_status_check_at: Option<DateTime<Utc>>,
    /// The carrier's own word or code for the network status.
    pub carrier_status: Option<String>,
    /// Set when the carrier has cut off data apart from the status.
    pub data_block: Option<String>,
    /// Why the latest check failed. The next success of that check clears it.
    pub last_error: Option<String>,
    pub pool_id: Option<PoolId>,
    #[serde(flatten)]
    pub meter: Meter,
    #[serde(flatten)]
    pub standing: Standing,
    #[serde(skip)]
    pub pace: Pace,
}

/// As much of a card as it takes to ask about it.
#[derive(Clone, Debug)]
pub struct CardBrief {
    pub id: CardId,
    pub iccid: Iccid,
    pub msisdn: Option<String>,
    pub carrier_status: Option<String>,
    pub profile: Profile,
    pub checks: Checks,
}

/// What polling configs match on.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, ToSchema)]
pub struct Profile {
    pub account: AccountName,
    pub card_category: CardCategory,
    pub real_name_status: RealName,
    pub network_status: NetworkStatus,
    pub tags: Tags,
}

/// The times from which a card's place in every queue can be rebuilt.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, ToSchema)]
pub struct Checks {
    pub created_at: DateTime<Utc>,
    pub last_realname_check_at: Option<DateTime<Utc>>,
    pub last_card_data_check_at: Option<DateTime<Utc>>,
    pub last_package_check_at: Option<DateTime<Utc>>,
    /// When a sale, first usage, an edit or a trigger last ended an unverified card's back-off.
    pub last_sign_of_life_at: Option<DateTime<Utc>>,
    /// As [`Pace::safe_wait`], counted from the last reading.
    #[serde(skip)]
    pub safe_usage_wait: Option<u32>,
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Hash,
    Display,
    EnumString,
    IntoStaticStr,
    VariantArray,
    Serialize,
    Deserialize,
    ToSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum CardCategory {
    #[default]
    Normal,
    /// Exempt from real-name verification.
    Industry,
}

/// What an answer about the real-name status means for the card.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RealNameOutcome {
    Confirmed,
    Changed,
    /// It contradicts an answer that was stored after it was asked for. Only asking again can
    /// tell which of the two is newer.
    Overtaken,
}

impl Card {
    /// The database gives it its id.
    pub fn new(iccid: Iccid, now: Time) -> Self {
        Self {
            id: CardId::default(),
            iccid,
            msisdn: None,
            imsi: None,
            note: None,
            profile: Profile::default(),
            checks: Checks { created_at: now, ..Checks::default() },
            last_status_check_at: None,
            carrier_status: None,
            data_block: None,
            last_error: None,
            pool_id: None,
            meter: Meter::default(),
            standing: Standing::default(),
            pace: Pace::default(),
        }
    }

    pub fn note_failure(&mut self, job: Job, error: &str) {
        self.last_error = Some(format!("{job}: {error}"));
    }

    /// The success of one kind of check says nothing about the failure of another.
    pub fn note_success(&mut self, job: Job) {
        self.last_error.take_if(|error| error.starts_with(<&str>::from(job)));
    }

    pub fn learn_real_name(
        &mut self,
        answer: RealName,
        asked_at: Time,
        now: Time,
    ) -> RealNameOutcome {
        let outcome = if answer == self.profile.real_name_status {
            RealNameOutcome::Confirmed
        } else if self.checks.last_realname_check_at > Some(asked_at) {
            return RealNameOutcome::Overtaken;
        } else {
            RealNameOutcome::Changed
        };
        self.profile.real_name_status = answer;
        self.checks.last_realname_check_at = Some(now);
        outcome
    }
}

impl Checks {
    /// When a recurring check last succeeded.
    pub fn last(&self, job: Job) -> Option<Time> {
        match job {
            Job::RealName => self.last_realname_check_at,
            Job::CardData => self.last_card_data_check_at,
            Job::Package => self.last_package_check_at,
            Job::Command | Job::Status | Job::Statement => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(seconds: i64) -> Time {
        Time::from_timestamp(seconds, 0).unwrap()
    }

    #[test]
    fn a_late_answer_does_not_overwrite_a_newer_one() {
        let mut card = Card::new("89860123456789012345".parse().unwrap(), at(0));
        let changed = card.learn_real_name(RealName::Verified, at(20), at(21));
        assert_eq!(changed, RealNameOutcome::Changed);

        let before = card.clone();
        let late = card.learn_real_name(RealName::Unverified, at(10), at(30));
        assert_eq!((late, card), (RealNameOutcome::Overtaken, before));
    }
}
