//! A carrier simulator for simpoll's tests, demo and benchmarks.
//!
//! There is one model of a carrier, and a thin module for each protocol that it can speak. It
//! shares no wire types or signing code with the connectors, so that it can catch their mistakes.
//!
//! ```
//! use simpoll_sim::{Fault, Kind, Settings, Simulator};
//!
//! # #[tokio::main] async fn main() {
//! let carrier = Simulator::start(Settings::default()).await;
//! carrier.card("89860123456789012345").verify().set_usage(1 << 20);
//! carrier.card("89860123456789012346").set_fault(Fault::Hang.only(Kind::Usage).times(1));
//! assert!(carrier.url().starts_with("http://127.0.0.1:"));
//! assert_eq!(carrier.record().calls(), 0);
//! # }
//! ```

mod call;
mod card_handle;
mod control;
mod exchange;
mod fault;
mod hold;
mod model;
mod protocol;
mod record;
mod reply;
mod server;
mod settings;
mod shared;
mod simulator;
mod window;

pub use call::Kind;
pub use card_handle::CardHandle;
pub use fault::{Fault, Script};
pub use hold::Hold;
pub use model::{ChangeRecord, Outcome};
pub use protocol::IDENTITY_NUMBER;
pub use record::{CallRecord, Record};
pub use settings::{DEFAULT_CUSTOMER, DEFAULT_KEY, DEFAULT_SECRET, Protocol, Quirk, Settings};
pub use simulator::Simulator;
