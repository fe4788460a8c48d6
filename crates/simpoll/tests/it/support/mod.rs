//! What the tests share.

mod api;
mod app;
mod installation;
mod logs;
mod process;

pub use api::Api;
pub use app::App;
pub use installation::{Deployment, Installation};
pub use process::Process;
pub use serde_json::{Value, json};
pub use simpoll_sim::{Fault, Kind};
pub use simpoll_testbed::eventually;

/// Makes two tests of `async fn name(on: Deployment)`: `name::embedded` and `name::cluster`.
macro_rules! on_both {
    ($name:ident) => {
        on_both!($name: embedded = Embedded, cluster = Cluster);
    };
    ($name:ident: $($test:ident = $deployment:ident),+) => {
        mod $name {
            $(#[test]
            fn $test() {
                $crate::support::run(super::$name($crate::support::Deployment::$deployment));
            })+
        }
    };
}

/// For a behaviour that only a cluster has.
macro_rules! on_cluster {
    ($name:ident) => {
        on_both!($name: cluster = Cluster);
    };
}

/// Runs a test on a runtime of its own, whose logs no other test sees.
pub fn run(test: impl Future<Output = ()>) {
    let logs = logs::Logs::default();
    logs.capture_on_this_thread();
    let _shown = logs::ShownOnFailure(logs.clone());
    let mut runtime = tokio::runtime::Builder::new_multi_thread();
    runtime.worker_threads(2).enable_all().on_thread_start(move || logs.capture_on_this_thread());
    runtime.build().unwrap().block_on(test);
}

/// The ICCID of the test card with this number.
pub fn iccid(number: usize) -> String {
    format!("89860{number:015}")
}

pub fn time(value: &Value) -> simpoll_core::Time {
    serde_json::from_value(value.clone()).unwrap_or_else(|_| panic!("{value} is no time"))
}
