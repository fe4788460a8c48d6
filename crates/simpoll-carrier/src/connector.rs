//! What the engine needs from a carrier.

use std::time::Duration;

use async_trait::async_trait;
use chrono::NaiveDate;
use secrecy::SecretString;
use simpoll_core::{Change, Fact, Facts, Iccid, Time};

use crate::{CardFailure, Failure};

#[async_trait]
pub trait Connector: Send + Sync {
    fn traits(&self) -> &Traits;

    /// Whether every read tells all the facts, whichever one was asked for.
    fn tells_all_at_once(&self) -> bool {
        false
    }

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

    /// Finds out, with a call that changes nothing, whether the address and credentials work.
    async fn check(&self, call: &Call<'_>) -> Result<(), Failure> {
        let nobody = Iccid::from_stored("89860000000000000000");
        match self.read(call, Fact::Status, &[CardRef::new(&nobody)]).await {
            // Only a carrier that has let us in gets as far as looking for the card.
            Ok(_) | Err(Failure::Card(CardFailure::NotFound | CardFailure::Refused { .. })) => {
                Ok(())
            }
            Err(failure) => Err(failure),
        }
    }

    /// `None` if the carrier cannot be asked about a cycle by name.
    fn statements(&self) -> Option<Statements> {
        None
    }

    /// Asks for the usage of the cycle that began on `cycle_start`, be it open or closed.
    async fn read_statement(
        &self,
        _call: &Call<'_>,
        _cycle_start: NaiveDate,
        _cards: &[CardRef<'_>],
    ) -> Result<Answers, Failure> {
        Err(CardFailure::Unsupported.into())
    }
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

/// How a carrier reports usage by cycle, apart from its live figure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Statements {
    /// The most cards that one call may name.
    pub batch_size: u32,
    /// The open cycle's statement is so much cheaper than live calls that it is read every day.
    pub daily: bool,
}

/// A card, with what earlier answers revealed. A connector looks up what it needs and lacks.
#[derive(Clone, Copy, Debug)]
pub struct CardRef<'a> {
    pub iccid: &'a Iccid,
    pub msisdn: Option<&'a str>,
    /// The last [`CarrierStatus::code`](simpoll_core::CarrierStatus::code) that was read.
    pub carrier_status: Option<&'a str>,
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

impl<'a> CardRef<'a> {
    pub fn new(iccid: &'a Iccid) -> Self {
        Self { iccid, msisdn: None, carrier_status: None }
    }
}
