//! Drives the simulator over HTTP, as its clients do.

mod calls;
mod client;
mod gateway;
