//! What the carrier is willing to say about a card, for a protocol to put into words.

use simpoll_core::{Iccid, NetworkStatus, RealName};

use super::{Carrier, usage::Reading};
use crate::{Fault, Kind};

/// The error is the ICCID that the carrier does not know.
pub(crate) type Lookup = Result<Report, Iccid>;

pub(crate) struct Report {
    pub iccid: Iccid,
    pub verified: bool,
    pub status: NetworkStatus,
    /// Zero unless the call asked for usage, since taking a reading has side effects.
    pub usage: Reading,
    pub data_blocked: bool,
    status_code: Option<String>,
    fault: Option<Fault>,
}

impl Carrier {
    /// A listing shows only touched cards, since the others have no end.
    pub fn list(&mut self) -> Vec<Report> {
        let mut cards: Vec<_> = self.touched().cloned().collect();
        cards.sort();
        cards.into_iter().filter_map(|iccid| self.look_up(iccid, Kind::Status, None).ok()).collect()
    }

    pub fn look_up(&mut self, iccid: Iccid, kind: Kind, fault: Option<Fault>) -> Lookup {
        if !self.knows(&iccid) {
            return Err(iccid);
        }
        let status = self.status(&iccid);
        let wants_usage = kind.matches(Some(Kind::Usage));
        Ok(Report {
            verified: self.real_name(&iccid) == RealName::Verified,
            usage: if wants_usage { self.read_usage(&iccid, status) } else { Reading::default() },
            status_code: self.status_code(&iccid).map(String::from),
            data_blocked: self.card(&iccid).data_blocked,
            status,
            fault,
            iccid,
        })
    }
}

impl Report {
    /// Picks from the protocol's codes for inactive, active, stopped, cancelled and unknown.
    pub fn status_code<'a>(&'a self, codes: [&'a str; 5]) -> &'a str {
        let [inactive, active, stopped, cancelled, unknown] = codes;
        self.status_code.as_deref().unwrap_or(match self.status {
            NetworkStatus::Inactive => inactive,
            NetworkStatus::Active => active,
            NetworkStatus::Stopped => stopped,
            NetworkStatus::Cancelled => cancelled,
            NetworkStatus::Unknown => unknown,
        })
    }

    /// A fact's value as the card's fault leaves it: whole, empty or missing.
    pub fn fact<T: From<&'static str>>(&self, value: T) -> Option<T> {
        match self.fault {
            Some(Fault::MissingField) => None,
            Some(Fault::EmptyField) => Some("".into()),
            _ => Some(value),
        }
    }

    /// Joins two JSON objects, of which the card's fault spoils the first.
    pub fn row(&self, facts: serde_json::Value, mut rest: serde_json::Value) -> serde_json::Value {
        if let serde_json::Value::Object(facts) = facts {
            for (name, value) in facts {
                if let Some(value) = self.fact(value) {
                    rest[name] = value;
                }
            }
        }
        rest
    }
}
