//! The contract of a coordinator, on both implementations, and what only Redis can show.

mod agreement;
mod conformance;
mod faults;
mod keys;
mod rig;
mod workers;
