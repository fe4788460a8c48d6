//! The kinds of work, and the lanes that they wait in.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};
use utoipa::ToSchema;

use crate::{AccountName, Fact};

/// A kind of work with a concurrency limit of its own.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Display,
    EnumString,
    IntoStaticStr,
    VariantArray,
    Serialize,
    Deserialize,
    ToSchema,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum TaskType {
    RealName,
    CardData,
    Package,
    StopRestart,
}

/// A kind of work with a queue of its own. The string is the queue's name.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Display,
    EnumString,
    IntoStaticStr,
    VariantArray,
    Serialize,
    Deserialize,
    ToSchema,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Job {
    RealName,
    CardData,
    /// Judges a card's packages again, with no carrier call.
    Package,
    /// Sends a stop or a resume, or reads it back.
    #[serde(rename = "stoprestart")]
    #[strum(serialize = "stoprestart")]
    Command,
    /// Reads the network status, to find changes made at the carrier.
    Status,
    /// Reads a cycle's usage by name: the daily sweep, and the close of the last cycle.
    Statement,
}

/// One job's work for one account. Lanes share their task type's slots fairly.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Lane {
    pub job: Job,
    pub account: AccountName,
}

impl TaskType {
    /// The limit while the database holds none.
    pub fn default_limit(self) -> u32 {
        match self {
            Self::RealName | Self::CardData => 50,
            Self::Package => 30,
            Self::StopRestart => 10,
        }
    }
}

impl Job {
    /// The jobs that polling configs schedule.
    pub const RECURRING: [Job; 3] = [Job::RealName, Job::CardData, Job::Package];

    /// The task type whose slots this job takes.
    pub fn task_type(self) -> TaskType {
        match self {
            Self::RealName => TaskType::RealName,
            Self::CardData | Self::Statement => TaskType::CardData,
            Self::Package => TaskType::Package,
            Self::Command | Self::Status => TaskType::StopRestart,
        }
    }

    /// What a check asks the carrier for.
    pub fn fact(self) -> Option<Fact> {
        match self {
            Self::RealName => Some(Fact::RealName),
            Self::CardData | Self::Statement => Some(Fact::Usage),
            Self::Status => Some(Fact::Status),
            Self::Package | Self::Command => None,
        }
    }

    /// Only such jobs count against an account's limits.
    pub fn calls_carrier(self) -> bool {
        self != Self::Package
    }
}
