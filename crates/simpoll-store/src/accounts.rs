//! What happens to carrier accounts at run time: pauses, and each worker's traffic.

use chrono::{DateTime, Utc};
use serde::Serialize;
use simpoll_core::{AccountName, Time};
use utoipa::ToSchema;

use crate::{Db, Result, sql::Table};

/// An operator's order to make no call.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct AccountPause {
    #[serde(skip)]
    pub account: AccountName,
    pub at: DateTime<Utc>,
    pub operator: String,
    pub reason: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, ToSchema)]
pub struct Traffic {
    #[serde(skip)]
    pub requests_10s: i64,
    /// HTTP requests in the last minute, retries and sign-ins included.
    pub requests_1m: i64,
    /// Calls in the last minute that failed because of the account. Their cards kept their place.
    pub account_errors_1m: i64,
    /// Failures in the last minute that concerned single cards.
    pub card_errors_1m: i64,
    /// The latest failure of either kind.
    pub last_error: Option<String>,
    pub last_error_at: Option<DateTime<Utc>>,
}

#[derive(Clone, Debug)]
pub struct TrafficReport {
    pub account: AccountName,
    pub process: String,
    pub at: Time,
    pub traffic: Traffic,
}

record!(AccountPause in "account_pauses" { account, at, operator, reason });
record!(Traffic {
    requests_10s,
    requests_1m,
    account_errors_1m,
    card_errors_1m,
    last_error,
    last_error_at,
});
record!(TrafficReport in "account_traffic" { account, process, at, traffic });

impl Db {
    pub async fn account_pauses(&mut self) -> Result<Vec<AccountPause>> {
        self.all(&AccountPause::select(""), &[]).await
    }

    /// False if the account was paused already.
    pub async fn pause_account(&mut self, pause: AccountPause) -> Result<bool> {
        let clauses = "ON CONFLICT DO NOTHING RETURNING account";
        let paused: Vec<AccountName> = self.insert_rows_returning(&[pause], clauses).await?;
        Ok(!paused.is_empty())
    }

    /// False if the account was not paused.
    pub async fn resume_account(&mut self, account: &AccountName) -> Result<bool> {
        Ok(self.execute("DELETE FROM account_pauses WHERE account = $1", &[account]).await? > 0)
    }

    pub async fn traffic_reports(&mut self) -> Result<Vec<TrafficReport>> {
        self.all(&TrafficReport::select(""), &[]).await
    }

    pub async fn report_traffic(&mut self, reports: &[TrafficReport]) -> Result<()> {
        let clauses = "ON CONFLICT (account, process) DO UPDATE SET at = excluded.at,
            requests_10s = excluded.requests_10s, requests_1m = excluded.requests_1m,
            account_errors_1m = excluded.account_errors_1m, card_errors_1m = excluded.card_errors_1m,
            last_error = excluded.last_error, last_error_at = excluded.last_error_at";
        self.insert_rows(reports, clauses).await
    }

    pub async fn forget_traffic_before(&mut self, time: Time) -> Result<()> {
        self.execute("DELETE FROM account_traffic WHERE at < $1", &[&time]).await.map(drop)
    }
}
