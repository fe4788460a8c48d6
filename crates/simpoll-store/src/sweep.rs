//! The position of the walk that puts every card into its right queues.

use simpoll_core::CardId;

use crate::{Db, Result, sql::Table};

/// The walk goes round and round. A request makes it hurry for one lap from wherever it is, so
/// that repeated requests cannot keep it from the last cards.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sweep {
    pub generation: i64,
    pub after_card: CardId,
    /// The highest id when the lap was requested.
    pub last_card: CardId,
    /// What remains of the requested lap.
    pub ids_left: i64,
}

record!(Sweep in "queue_sweep" { generation, after_card, last_card, ids_left });

impl Sweep {
    /// How much of the requested lap is done, in percent.
    pub fn progress(&self) -> f64 {
        let left = self.ids_left as f64 / self.last_card.0.max(1) as f64;
        ((1.0 - left) * 1000.0).floor() / 10.0
    }
}

impl Db {
    pub async fn sweep(&mut self) -> Result<Sweep> {
        self.one(&Sweep::select(""), &[]).await
    }

    pub async fn request_sweep(&mut self) -> Result<()> {
        let last = self.last_card_id().await?;
        let sql = "UPDATE queue_sweep SET generation = generation + 1, last_card = $1,
            after_card = CASE WHEN ids_left > 0 AND after_card < $1 THEN after_card ELSE 0 END,
            ids_left = $1";
        self.execute(sql, &[&last]).await.map(drop)
    }

    /// Does nothing if a request, or another worker, has moved the sweep since `from` was read.
    pub async fn advance_sweep(&mut self, from: Sweep, after: CardId, ids_left: i64) -> Result<()> {
        let sql = "UPDATE queue_sweep SET after_card = $3, ids_left = $4
            WHERE generation = $1 AND after_card = $2";
        self.execute(sql, &[&from.generation, &from.after_card, &after, &ids_left]).await.map(drop)
    }
}
