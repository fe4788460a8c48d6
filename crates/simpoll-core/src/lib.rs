//! The decisions of simpoll. Nothing here does I/O, and the time is always an argument.

mod access;
mod account;
mod accounting;
mod activity;
mod alerting;
mod back_off;
mod capacity;
mod card;
mod config;
mod delivery;
mod event;
mod facts;
mod filter;
mod happening;
mod iccid;
mod ids;
mod language;
mod measures;
mod pace;
mod schedule;
mod sharing;
mod stopping;
mod tags;
mod task;
mod trigger;

pub use access::{Caller, Role};
pub use account::{AccountName, Calendar, Enforcement, InvalidAccountName};
pub use accounting::{
    Booking, Cover, DayUsage, HistoryChange, InvalidPackage, Ledger, Meter, MeterMemory,
    OnExhausted, Owner, Package, PackageEdit, PackageState, Period, StartsOn, Statement, Terms,
    Wallet,
};
pub use activity::{Activities, Activity, Latencies, QueueLooks};
pub use alerting::{
    Alert, AlertId, AlertRule, AlertRuleId, AlertState, AlertSubject, AlertTerms, Audience,
    Measure, MeasureInfo, Notice, NoticeKind, Sample, Severity, Silence, SilenceId, SilenceTerms,
    Unit,
};
pub use capacity::{AccountLimits, Bottleneck, Capacity, Limits, Workload};
pub use card::{Card, CardBrief, CardCategory, Checks, Profile, RealNameOutcome};
pub use config::{Configs, PollingConfig, PollingRule};
pub use delivery::{ReceiverHealth, ReceiverId, retry_wait};
pub use event::{Event, EventKind};
pub use facts::{CarrierStatus, Change, Fact, Facts, NetworkStatus, Reading, RealName};
pub use filter::CardFilter;
pub use happening::Happening;
pub use iccid::{Iccid, InvalidIccid};
pub use ids::{CardId, ConfigId, PackageId, PoolId};
pub use language::Language;
pub use measures::{Latency, Measures};
pub use pace::Pace;
pub use schedule::Window;
pub use sharing::{Demand, share_among_lanes, share_among_workers};
pub use stopping::{
    Brake, Command, CommandState, Dispatch, Hold, Policies, Policy, PolicyScope, Refusal,
    SendOutcome, Standing, Step, StopMemory, StopReason, StopRules, Switch, Urgency,
};
pub use tags::{InvalidTags, Tags};
pub use task::{Job, Lane, TaskType};
pub use trigger::{Precedence, Trigger, TriggerId, TriggerState};

/// An instant on the clock that all workers share.
pub type Time = chrono::DateTime<chrono::Utc>;

/// For `#[serde(default)]` on a flag that is on unless it is turned off.
pub fn yes() -> bool {
    true
}

/// Keeps stored JSON short, by leaving out what a missing field reads as anyway.
fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
