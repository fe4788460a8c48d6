//! Alert rules, and what they make of measurements and events.
//!
//! A rule on a level, such as lag, has an alert for each subject that is over its threshold:
//! pending, then firing, then resolved. A rule on events gathers them into one digest.

mod alert;
mod digest;
mod levels;
mod measure;
mod notice;
mod rule;

pub use alert::{Alert, AlertId, AlertState, AlertSubject, Silence, SilenceId, SilenceTerms};
pub use levels::{Audience, Sample};
pub use measure::{Measure, MeasureInfo, Unit};
pub use notice::{Notice, NoticeKind};
pub use rule::{AlertRule, AlertRuleId, AlertTerms, Severity};
