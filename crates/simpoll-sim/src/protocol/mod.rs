//! The wire formats. Each module turns requests into calls and the model's results into replies.

mod gateway;

use std::time::Duration;

use bytes::Bytes;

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

impl Protocol {
    pub(crate) fn dialect(self) -> Box<dyn Dialect> {
        match self {
            Self::Gateway => Box::new(gateway::Gateway),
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

    fn header(&self, name: &str) -> Option<&str> {
        self.head.headers.get(name)?.to_str().ok()
    }
}
