//! The state that the server's thread shares with the simulator's owner.

use std::{panic::Location, time::Duration};

use parking_lot::Mutex;
use tokio::sync::Notify;

use crate::{Settings, hold::Holds, model::Carrier, protocol::Dialect, record::Recorder};

/// Long enough for a loaded machine, yet a test that waits in vain ends with a message.
const PATIENCE: Duration = Duration::from_secs(90);

/// We never hold two of the locks at once, so a condition that is given the record may read cards.
pub(crate) struct Shared {
    pub dialect: Box<dyn Dialect>,
    pub carrier: Mutex<Carrier>,
    pub recorder: Mutex<Recorder>,
    pub holds: Mutex<Holds>,
    /// Fires whenever a call arrives, is held, changes a card or ends, and when the clock jumps.
    pub activity: Notify,
}

impl Shared {
    pub fn new(settings: Settings) -> Self {
        Self {
            dialect: settings.protocol.dialect(),
            carrier: Mutex::new(Carrier::new(settings)),
            recorder: Mutex::new(Recorder::new()),
            holds: Mutex::default(),
            activity: Notify::new(),
        }
    }

    pub fn advance(&self, by: Duration) -> Result<(), String> {
        self.carrier.lock().advance(by)?;
        self.activity.notify_waiters();
        Ok(())
    }

    pub async fn wait_until(&self, caller: &Location<'_>, mut condition: impl FnMut() -> bool) {
        let met = async {
            loop {
                // Armed before the check, so that activity in between is not missed.
                let activity = self.activity.notified();
                if condition() {
                    return;
                }
                activity.await;
            }
        };
        if tokio::time::timeout(PATIENCE, met).await.is_err() {
            let record = self.recorder.lock().current().summary();
            panic!("{caller} waited {PATIENCE:?} for the simulator in vain; its record: {record}");
        }
    }
}
