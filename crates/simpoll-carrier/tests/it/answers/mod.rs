//! Each carrier's answers as small inputs, with what they must be taken to mean.

mod aliyun;
mod china_mobile;
mod china_telecom;
mod china_unicom;
mod cisco;
mod gateway;
