//! One carrier token for all callers on all workers, since fetching another may invalidate it.

use std::time::Duration;

use secrecy::{ExposeSecret, SecretString};
use simpoll_carrier::{Call, Failure};
use simpoll_coord::SharedToken;
use tokio::time::sleep;

use super::Carrier;

const LOOK_AGAIN: Duration = Duration::from_millis(50);

impl Carrier {
    /// A token other than `refused`, unless the carrier issues that one again.
    pub(super) async fn token(
        &self,
        refused: Option<&SecretString>,
    ) -> Result<SecretString, Failure> {
        let (coordinator, name) = (&self.coordinator, &self.account.name);
        let usable = |token: &SharedToken| {
            token.expires_at > coordinator.clock().now()
                && refused.is_none_or(|old| old.expose_secret() != token.secret.expose_secret())
        };
        let shared = async || Ok(coordinator.token(name).await.map_err(held_back)?.filter(usable));
        let mut own = self.token.lock().await;
        if let Some(token) = own.as_ref().filter(|token| usable(token)) {
            return Ok(token.secret.clone());
        }
        let token = loop {
            if let Some(token) = shared().await? {
                break token;
            }
            let within = self.account.timeout + Duration::from_secs(5);
            if coordinator.begin_sign_in(name, within).await.map_err(held_back)? {
                // Another worker may have finished between the two questions.
                let outcome = match shared().await {
                    Ok(None) => self.sign_in().await,
                    Ok(Some(token)) => Ok(token),
                    Err(failure) => Err(failure),
                };
                coordinator.finish_sign_in(name, outcome.as_ref().ok()).await.map_err(held_back)?;
                break outcome?;
            }
            sleep(LOOK_AGAIN).await;
        };
        Ok(own.insert(token).secret.clone())
    }

    async fn sign_in(&self) -> Result<SharedToken, Failure> {
        let now = self.coordinator.clock().now();
        let signed_in =
            self.account.connector.sign_in(&Call { now, token: None, pacer: self }).await;
        // Whatever went wrong, no card had a part in it.
        let token = signed_in.map_err(|failure| match failure {
            Failure::Card(_) | Failure::Batch(_) | Failure::Timeout(_) => {
                Failure::Unavailable(format!("signing in failed: {failure}"))
            }
            failure => failure,
        })?;
        Ok(SharedToken { secret: token.secret, expires_at: now + token.valid_for })
    }
}

fn held_back(_: simpoll_coord::Error) -> Failure {
    Failure::HeldBack
}
