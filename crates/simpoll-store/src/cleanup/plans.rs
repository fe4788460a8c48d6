//! What becomes of every table's rows: each table is in a plan, or is kept for a stated reason.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};
use utoipa::ToSchema;

/// A kind of record with a retention time of its own.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Display,
    EnumString,
    IntoStaticStr,
    VariantArray,
    Serialize,
    Deserialize,
    ToSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Records {
    /// Cards' timelines, and the event feed.
    Events,
    /// Usage by card and day.
    Usage,
    Audit,
    Imports,
    Triggers,
    Alerts,
    Silences,
    /// Messages to alert channels.
    Deliveries,
    CleanupRuns,
}

/// Tables that are never cleaned up, each with the reason.
pub const KEPT_TABLES: &[(&str, &str)] = &[
    ("iot_cards", "A card stays until it is deleted."),
    ("card_tags", "Tags go with their card."),
    ("pools", "A pool stays until it is deleted."),
    ("packages", "Balances rest on packages, and an ended one is why its card stays stopped."),
    ("package_orders", "A reference must be recognised whenever it is sent again."),
    ("card_commands", "A card has one at most, which goes when the carrier confirms it."),
    ("trigger_cards", "A card's row goes when it has been checked."),
    ("lively_cards", "A card's row goes when it has fallen quiet again."),
    ("reviews", "A review goes when it is done."),
    ("brakes", "It has one row for each account and reason."),
    ("account_pauses", "It has one row for each paused account."),
    ("account_traffic", "Workers remove rows that are out of date."),
    ("card_counts", "Its rows are folded into one for each kind of card."),
    ("stats_history", "Steps that no chart shows any more are removed as new ones begin."),
    ("stop_policies", SETTINGS),
    ("tb_polling_config", SETTINGS),
    ("tb_polling_concurrency_config", SETTINGS),
    ("api_tokens", SETTINGS),
    ("alert_rules", SETTINGS),
    ("receivers", SETTINGS),
    ("retention", SETTINGS),
    ("processes", "A process is removed when it stops or falls silent."),
    ("simpoll_schema", ONE_ROW),
    ("config_revision", ONE_ROW),
    ("queue_sweep", ONE_ROW),
    ("card_census", ONE_ROW),
    ("alerting", ONE_ROW),
    ("cleanup", ONE_ROW),
];

const SETTINGS: &str = "Settings stay until they are deleted.";
const ONE_ROW: &str = "It has one row.";

pub(super) struct Plan {
    pub default_days: u32,
    pub least_days: u32,
    pub walk: Walk,
}

/// How old rows are found a batch at a time, with no index on their age. Conditions have the
/// cutoff as `$1`.
pub(super) enum Walk {
    /// Ids follow time, so the first row that is not `expired` ends the walk.
    Log { table: &'static str, expired: &'static str },
    /// Every row is looked at. Rows of other tables that belong to an expired one go before it.
    Whole { table: &'static str, expired: &'static str, parts: &'static [Part] },
    /// The usage table is in the order of cards, so each card's old days are looked up.
    CardDays,
}

/// Rows that belong to a row of another table.
#[derive(Clone, Copy)]
pub(super) struct Part {
    pub table: &'static str,
    pub primary_key: &'static str,
    pub owner: &'static str,
}

/// Digests and subscriptions must have read it. The last event stays, so that no copy of the
/// database starts its ids afresh.
const EVENT_IS_SPENT: &str = "at < $1 AND id < (SELECT max(id) FROM card_events)
    AND id <= (SELECT min(after_event) FROM alerting)
    AND id <= coalesce((SELECT min(after_event) FROM receivers), id)";

const REJECTED_ROWS: Part =
    Part { table: "import_rejections", primary_key: "id", owner: "import_id" };
const FAILURES: Part = Part { table: "trigger_failures", primary_key: "id", owner: "trigger_id" };
const DAYS: Part = Part { table: "card_usage", primary_key: "card_id, day", owner: "card_id" };

impl Records {
    pub fn default_days(self) -> u32 {
        self.plan().default_days
    }

    pub fn least_days(self) -> u32 {
        self.plan().least_days
    }

    pub fn tables(self) -> Vec<&'static str> {
        self.plan().walk.targets().iter().map(|target| target.table).collect()
    }

    pub(super) fn plan(self) -> Plan {
        let log = |table, expired| Walk::Log { table, expired };
        let with_parts = |table, expired, parts| Walk::Whole { table, expired, parts };
        let whole = |table, expired| with_parts(table, expired, &[][..]);
        let (default_days, least_days, walk) = match self {
            Self::Events => (180, 1, log("card_events", EVENT_IS_SPENT)),
            // A correction by the carrier can reach back into the cycle before this one.
            Self::Usage => (400, 70, Walk::CardDays),
            Self::Imports => (30, 1, with_parts("imports", "updated_at < $1", &[REJECTED_ROWS])),
            Self::Triggers => (90, 1, with_parts("triggers", "finished_at < $1", &[FAILURES])),
            Self::Audit => (730, 30, log("audit_log", "at < $1")),
            Self::Alerts => (180, 1, whole("alerts", "ended_at < $1")),
            Self::Silences => (90, 1, whole("alert_silences", "ends_at < $1")),
            // An event's delivery stays for as long as it is undelivered.
            Self::Deliveries => (30, 1, whole("deliveries", "at < $1 AND kind LIKE 'alert.%'")),
            Self::CleanupRuns => (90, 1, whole("cleanup_runs", "finished_at < $1")),
        };
        Plan { default_days, least_days, walk }
    }
}

impl Walk {
    /// In the order in which they are emptied.
    pub(super) fn targets(&self) -> Vec<Part> {
        let own = |table| Part { table, primary_key: "id", owner: "id" };
        match *self {
            Self::Log { table, .. } => vec![own(table)],
            Self::Whole { table, parts, .. } => [parts, &[own(table)]].concat(),
            Self::CardDays => vec![DAYS],
        }
    }
}
