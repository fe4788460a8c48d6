//! Why a card should be stopped, and the way of a command until the carrier confirms it.
//! `docs/stops.md` has the rules.

mod brake;
mod command;
mod policy;
mod reasons;
mod standing;
mod steps;
mod switch;

pub use brake::Brake;
pub use command::{Command, CommandState, Urgency};
pub use policy::{Policies, Policy, PolicyScope};
pub use reasons::{Hold, StopReason};
pub use standing::{Refusal, Standing, StopMemory};
pub use steps::{Dispatch, SendOutcome, Step};
pub use switch::{StopRules, Switch};
