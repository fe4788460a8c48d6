//! What several connectors need, written once.

mod changes;
mod fields;
mod months;
mod rows;
mod size;

pub(crate) use changes::{guard_activation, unless_already_done};
pub(crate) use fields::{carrier_status, required, text};
pub(crate) use months::{beijing_midnight, beijing_time, month_of, month_reading};
pub(crate) use rows::{match_rows, only_card};
pub(crate) use size::{Unit, size_with_unit};
