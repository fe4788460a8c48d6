//! A running simulator, and the controls for its account.

use std::{io, net::SocketAddr, panic::Location, sync::Arc, time::Duration};

use simpoll_core::{Iccid, Time};

use crate::{
    CardHandle, Hold, Kind, Record, Script, Settings, hold::Stage, server::Server, shared::Shared,
};

/// One account at one carrier. It stops when dropped.
pub struct Simulator {
    shared: Arc<Shared>,
    server: Server,
}

impl Simulator {
    /// For tests: panics where [`Self::try_start`] fails.
    pub async fn start(settings: Settings) -> Self {
        Self::try_start(settings).await.expect("the simulator did not start")
    }

    /// Fails if a setting is out of range or the address is taken.
    pub async fn try_start(settings: Settings) -> io::Result<Self> {
        settings.check().map_err(|fault| io::Error::new(io::ErrorKind::InvalidInput, fault))?;
        let address = settings.listen;
        let shared = Arc::new(Shared::new(settings));
        let server = Server::start(address, shared.clone()).await.map_err(|error| {
            io::Error::new(error.kind(), format!("cannot listen on {address}: {error}"))
        })?;
        Ok(Self { shared, server })
    }

    pub fn address(&self) -> SocketAddr {
        self.server.address
    }

    /// Stands in for the real service's scheme and host, such as `http://127.0.0.1:9000`.
    pub fn url(&self) -> String {
        format!("http://{}", self.address())
    }

    /// Every ICCID exists: unverified, active and unused, unless the settings say otherwise.
    pub fn card(&self, iccid: impl ToString) -> CardHandle<'_> {
        CardHandle::new(&self.shared, Iccid::from_stored(&iccid.to_string()))
    }

    pub fn settings(&self) -> Settings {
        self.shared.carrier.lock().settings().clone()
    }

    /// Changes settings for the calls that follow. Panics if one is out of range or fixed.
    pub fn configure(&self, edit: impl FnOnce(&mut Settings)) {
        let mut settings = self.settings();
        edit(&mut settings);
        self.shared.carrier.lock().configure(settings).expect("the settings were refused");
    }

    pub fn set_latency(&self, latency: Duration) {
        self.configure(|settings| settings.latency = latency);
    }

    pub fn set_refuse_changes(&self, refuse: bool) {
        self.configure(|settings| settings.refuse_changes = refuse);
    }

    /// Scripts a fault for the whole account, in place of any earlier one.
    pub fn set_fault(&self, script: impl Into<Script>) {
        self.shared.carrier.lock().script = Some(script.into());
    }

    /// Calls that already hang go on hanging.
    pub fn clear_fault(&self) {
        self.shared.carrier.lock().script = None;
    }

    /// Kills the token in use, as a login from elsewhere would.
    pub fn expire_token(&self) {
        self.shared.carrier.lock().tokens.revoke();
    }

    /// Keeps calls open. The carrier looks at the card, or changes it, only on release.
    pub fn hold_calls(&self) -> Hold {
        Hold::new(&self.shared, Stage::Call, None)
    }

    pub fn hold_calls_of(&self, kind: Kind) -> Hold {
        Hold::new(&self.shared, Stage::Call, Some(kind))
    }

    /// Keeps calls open after the carrier has done its work, which makes their answers late.
    pub fn hold_answers(&self) -> Hold {
        Hold::new(&self.shared, Stage::Answer, None)
    }

    pub fn hold_answers_of(&self, kind: Kind) -> Hold {
        Hold::new(&self.shared, Stage::Answer, Some(kind))
    }

    /// A copy of the record as it is now.
    pub fn record(&self) -> Record {
        self.shared.recorder.lock().current().clone()
    }

    /// Starts the peaks, the mean and the busiest second afresh. Counts of calls stay.
    pub fn reset_peaks(&self) {
        self.shared.recorder.lock().reset_peaks();
    }

    /// Waits until the condition holds, and panics after 90 seconds. The condition is tried after
    /// every step of a call. It may read cards, but must not ask for the record again.
    #[track_caller]
    pub fn wait_until(
        &self,
        mut condition: impl FnMut(&Record) -> bool,
    ) -> impl Future<Output = ()> {
        let met = move || condition(self.shared.recorder.lock().current());
        self.shared.wait_until(Location::caller(), met)
    }

    /// The time on the carrier's clock.
    pub fn now(&self) -> Time {
        self.shared.carrier.lock().now()
    }

    /// Moves the clock of usage, cycles, changes and tokens. Latency and rates stay in real time.
    pub fn advance(&self, by: Duration) {
        self.shared.advance(by).expect("the clock was not advanced");
    }
}
