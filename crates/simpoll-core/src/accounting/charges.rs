//! Who paid for each stretch of a card's usage in this cycle, so that it can be undone exactly.

use serde::{Deserialize, Serialize};

use crate::{PackageId, Time};

/// Beyond this many stretches the oldest become final, which bounds the size of a card's row.
const MOST_CHARGES: usize = 32;

/// Oldest first. The bytes add up to the cycle's booked total.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Charges(Vec<Charge>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Charge {
    pub payer: Payer,
    pub bytes: i64,
    /// The reading that the stretch began with.
    pub since: Option<Time>,
}

/// The number beside a package is that of the period which was charged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Payer {
    Package(PackageId, i64),
    Overage(PackageId, i64),
    /// The card had no package yet. A `cycle` package may still take these bytes.
    Unpackaged,
    /// No package can gain or lose these bytes any more.
    Final,
    /// Counted by the carrier before we began to, and so in no day's history.
    Baseline,
}

impl Charges {
    pub fn baseline(bytes: i64) -> Self {
        let mut charges = Self::default();
        charges.push(Charge { payer: Payer::Baseline, bytes, since: None });
        charges
    }

    pub fn push(&mut self, charge: Charge) {
        match self.0.last_mut() {
            _ if charge.bytes == 0 => {}
            Some(last) if last.payer == charge.payer => last.bytes += charge.bytes,
            _ => self.0.push(charge),
        }
        if self.0.len() > MOST_CHARGES {
            let merged = self.0.remove(2);
            self.0[1].bytes += merged.bytes;
            self.0[1].payer = Payer::Final;
        }
    }

    /// Removes up to `bytes` from the newest stretch.
    pub fn pop(&mut self, bytes: i64) -> Option<Charge> {
        let last = self.0.pop()?;
        let popped = Charge { bytes: bytes.min(last.bytes), ..last };
        self.push(Charge { bytes: last.bytes - popped.bytes, ..last });
        Some(popped)
    }

    pub fn take(&mut self) -> Vec<Charge> {
        std::mem::take(&mut self.0)
    }

    pub fn payers(&self) -> impl Iterator<Item = Payer> {
        self.0.iter().map(|charge| charge.payer)
    }

    pub fn make_final(&mut self, concerns: impl Fn(Payer) -> bool) {
        for charge in self.0.iter_mut().filter(|charge| concerns(charge.payer)) {
            charge.payer = Payer::Final;
        }
    }

    pub fn overage(&self) -> i64 {
        self.sum(|payer| matches!(payer, Payer::Overage(..)))
    }

    pub fn unpackaged(&self) -> i64 {
        self.sum(|payer| payer == Payer::Unpackaged)
    }

    fn sum(&self, concerns: impl Fn(Payer) -> bool) -> i64 {
        self.0.iter().filter(|charge| concerns(charge.payer)).map(|charge| charge.bytes).sum()
    }
}

impl Payer {
    pub fn package(self) -> Option<PackageId> {
        match self {
            Self::Package(id, _) | Self::Overage(id, _) => Some(id),
            Self::Unpackaged | Self::Final | Self::Baseline => None,
        }
    }
}
