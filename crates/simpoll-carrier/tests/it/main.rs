//! Connectors as the engine sees them: against canned answers, and against the simulator.

mod answers;
mod canned;
mod client;
mod contract;
mod settings;
mod transport;
