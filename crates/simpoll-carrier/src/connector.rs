//! What the engine needs from a carrier.

use std::time::Duration;

use async_trait::async_trait;
use secrecy::SecretString;
use simpoll_core::{Change, Fact, Facts, Iccid, Time};

use crate::{CardFailure, Failure};

#[async_trait]
pub trait Connector: Send + Sync {
    fn traits(&self) -> &Traits;

    /// Fetches the token that other calls carry. Called only if [`Traits::signs_in`].
    async fn sign_in(&self, _call: &Call<'_>) -> Result<Token, Failure> {
        Err(CardFailure::Unsupported.into())
    }

    /// Asks for one fact about at most [`Traits::batch_size`] cards.
    async fn read(
        &self,
        call: &Call<'_>,
        fact: Fact,
        cards: &[CardRef<'_>],
    ) -> Result<Answers, Failure>;

    /// Success means that the carrier accepted the change, not that it is done.
    async fn change(
        &self,
        call: &Call<'_>,
        change: Change,
        card: CardRef<'_>,
        idempotency_key: &str,
    ) -> Result<(), Failure>;
}

/// One answer for each card, in the order asked. Each success holds the fact that was asked for.
pub type Answers = Vec<Result<Facts, CardFailure>>;

/// What a connector can do, with its account's settings applied.
#[derive(Clone, Debug)]
pub struct Traits {
    pub signs_in: bool,
    /// The facts that can be read, each with the most cards that one call may name.
    pub reads: Vec<(Fact, u32)>,
    pub changes: Vec<Change>,
}

#[derive(Clone, Copy, Debug)]
pub struct CardRef<'a> {
    pub iccid: &'a Iccid,
    pub msisdn: Option<&'a str>,
}

/// What the engine lends a connector for one call.
pub struct Call<'a> {
    pub now: Time,
    pub token: Option<&'a SecretString>,
    /// Awaited before every HTTP request.
    pub pacer: &'a dyn Pacer,
}

#[async_trait]
pub trait Pacer: Send + Sync {
    /// Waits for the account's next turn. After an error, the request must not be sent.
    async fn admit(&self) -> Result<(), Failure>;
}

#[derive(Clone, Debug)]
pub struct Token {
    pub secret: SecretString,
    pub valid_for: Duration,
}

impl Traits {
    /// `None` if the carrier cannot tell this fact.
    pub fn batch_size(&self, fact: Fact) -> Option<u32> {
        self.reads.iter().find(|(read, _)| *read == fact).map(|(_, size)| *size)
    }
}
