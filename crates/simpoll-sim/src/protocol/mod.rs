//! The wire formats. Each module turns requests into calls and the model's results into replies.
//!
//! Where a carrier's code for some refusal is not known, we invent one. Such codes start with 99.

mod aliyun;
mod china_mobile;
mod china_telecom;
mod china_unicom;
mod cisco;
mod gateway;
mod text;

use std::{collections::BTreeMap, time::Duration};

use bytes::Bytes;

pub use self::china_telecom::IDENTITY_NUMBER;
use crate::{Protocol, Settings, call::Call, model::Carrier, reply::Reply};

pub(crate) trait Dialect: Send + Sync {
    /// Checks credentials, signature and token. Its refusal wins over that of `understand`.
    fn authenticate(&self, request: &Request, carrier: &Carrier) -> Result<(), Reply>;

    fn understand(&self, request: &Request, carrier: &Carrier) -> Result<Call, Reply>;

    fn refuse(&self, trouble: Trouble, request: &Request, settings: &Settings) -> Reply;
}

/// The failures that every protocol has its own words for.
pub(crate) enum Trouble {
    BadCredentials,
    /// With the time to wait.
    Throttled(Duration),
    Internal,
}

pub(crate) struct Request {
    pub head: http::request::Parts,
    pub body: Bytes,
}

/// Decoded parameters, sorted by name as signatures want them.
type Params = BTreeMap<String, String>;

impl Protocol {
    pub(crate) fn dialect(self) -> Box<dyn Dialect> {
        match self {
            Self::Gateway => Box::new(gateway::Gateway),
            Self::ChinaMobile => Box::new(china_mobile::ChinaMobile),
            Self::ChinaUnicom => Box::new(china_unicom::ChinaUnicom),
            Self::ChinaTelecom => Box::new(china_telecom::ChinaTelecom),
            Self::Aliyun => Box::<aliyun::Aliyun>::default(),
            Self::Cisco => Box::new(cisco::Cisco),
        }
    }
}

impl Request {
    pub fn method(&self) -> &str {
        self.head.method.as_str()
    }

    pub fn path(&self) -> &str {
        self.head.uri.path()
    }

    pub fn query(&self) -> &str {
        self.head.uri.query().unwrap_or_default()
    }

    fn params(&self) -> Params {
        serde_urlencoded::from_str(self.query()).unwrap_or_default()
    }

    /// The body, if it is JSON of this shape and is labelled as JSON.
    fn json<T: serde::de::DeserializeOwned>(&self) -> Option<T> {
        self.header("content-type").filter(|kind| kind.starts_with("application/json"))?;
        serde_json::from_slice(&self.body).ok()
    }

    fn header(&self, name: &str) -> Option<&str> {
        self.head.headers.get(name)?.to_str().ok()
    }
}
