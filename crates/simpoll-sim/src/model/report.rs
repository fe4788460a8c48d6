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
    status_code: Option<String>,
    fault: Option<Fault>,
}

impl Carrier {
    pub fn look_up(&mut self, iccid: Iccid, kind: Kind, fault: Option<Fault>) -> Lookup {
        if !self.knows(&iccid) {
            return Err(iccid);
        }
        let status = self.status(&iccid);
        let wants_usage = kind.matches(Some(Kind::Usage));
        Ok(Report {
            verified: self.real_name(&iccid) == RealName::Verified,
            usage: if wants_usage { self.read_usage(&iccid, status) } else { Reading::default() },
            status_code: self.card(&iccid).status_code.clone(),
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
