//! The login token of a carrier that has one. Only the newest is valid.

use std::time::Duration;

use simpoll_core::Time;

#[derive(Default)]
pub(crate) struct Tokens {
    issued: u64,
    expires_at: Option<Time>,
}

impl Tokens {
    /// The valid token, and the time that it has left.
    pub fn current(&self, now: Time) -> Option<(String, Duration)> {
        let left = (self.expires_at? - now).to_std().ok()?;
        Some((self.newest(), left))
    }

    pub fn renew(&mut self, now: Time, lifetime: Duration) -> (String, Duration) {
        self.issued += 1;
        self.expires_at = Some(now + lifetime);
        (self.newest(), lifetime)
    }

    pub fn revoke(&mut self) {
        self.expires_at = None;
    }

    fn newest(&self) -> String {
        format!("sim-token-{}", self.issued)
    }
}
