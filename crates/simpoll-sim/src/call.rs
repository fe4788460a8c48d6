//! A request as the model sees it, whichever protocol it came in.

use serde::{Deserialize, Serialize};
use simpoll_core::{Change, Iccid};
use strum::{EnumCount, VariantArray};

use crate::{
    model::{Carrier, Lookup, Outcome},
    reply::Reply,
};

/// What a call is for.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    EnumCount,
    VariantArray,
    Serialize,
    Deserialize,
)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    RealName,
    Usage,
    Status,
    /// Those three in one call. A hold or a fault for any of them also hits this kind.
    Details,
    Stop,
    Resume,
    Activate,
    /// Fetching a token.
    Login,
    /// Looking up a number, a listing, an echo, or a request that was not understood.
    Other,
}

pub(crate) struct Call {
    pub kind: Kind,
    pub cards: Vec<Iccid>,
    pub work: Work,
}

/// What the model has to do for a call, and how the protocol words the result.
pub(crate) enum Work {
    Query(Wording<Vec<Lookup>>),
    Change { change: Change, idempotency_key: Option<String>, wording: Wording<Outcome> },
    Other(Wording<()>),
}

type Wording<T> = Box<dyn FnOnce(&mut Carrier, T) -> Reply + Send>;

impl Kind {
    /// Whether a call of this kind is caught by a filter, where `None` catches all.
    pub(crate) fn matches(self, filter: Option<Kind>) -> bool {
        match filter {
            None => true,
            Some(Self::RealName | Self::Usage | Self::Status) if self == Self::Details => true,
            Some(kind) => self == kind,
        }
    }
}

impl From<Change> for Kind {
    fn from(change: Change) -> Self {
        match change {
            Change::Stop => Self::Stop,
            Change::Resume => Self::Resume,
            Change::Activate => Self::Activate,
        }
    }
}

impl Call {
    pub fn query(
        kind: Kind,
        card: Iccid,
        wording: impl FnOnce(&mut Carrier, Lookup) -> Reply + Send + 'static,
    ) -> Self {
        Self::batch(kind, vec![card], |carrier, mut found| wording(carrier, found.remove(0)))
    }

    /// Rows come in the reverse order of the cards, to catch clients that match by position.
    pub fn batch(
        kind: Kind,
        mut cards: Vec<Iccid>,
        wording: impl FnOnce(&mut Carrier, Vec<Lookup>) -> Reply + Send + 'static,
    ) -> Self {
        cards.reverse();
        Self { kind, cards, work: Work::Query(Box::new(wording)) }
    }

    pub fn change(
        change: Change,
        card: Iccid,
        idempotency_key: Option<String>,
        wording: impl FnOnce(&mut Carrier, Outcome) -> Reply + Send + 'static,
    ) -> Self {
        let work = Work::Change { change, idempotency_key, wording: Box::new(wording) };
        Self { kind: change.into(), cards: vec![card], work }
    }

    pub fn other(kind: Kind, wording: impl FnOnce(&mut Carrier) -> Reply + Send + 'static) -> Self {
        let work = Work::Other(Box::new(|carrier, ()| wording(carrier)));
        Self { kind, cards: Vec::new(), work }
    }
}
