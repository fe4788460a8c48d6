//! Drives the simulator over HTTP, as its clients do.

mod aliyun;
mod calls;
mod china_mobile;
mod china_telecom;
mod china_unicom;
mod cisco;
mod client;
mod control;
mod fleet;
mod gateway;
