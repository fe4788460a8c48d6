//! What the loops and the operations share.

use std::{collections::BTreeMap, sync::Arc};

use chrono::SubsecRound;
use parking_lot::RwLock;
use secrecy::SecretString;
use simpoll_carrier::Account;
use simpoll_coord::Coordinator;
use simpoll_core::{AccountName, Configs, Job, Lane, Time};
use simpoll_notify::Notifier;
use simpoll_store::{Db, Store};
use tokio_util::sync::CancellationToken;

use crate::{
    Error, Result, carrier::Carrier, forecast::KeptSample, monitor::Monitor, poll, upkeep::Upkeep,
};

pub struct Settings {
    pub store: Store,
    pub coordinator: Arc<dyn Coordinator>,
    pub accounts: Vec<Account>,
    /// Unique among the processes that ever run.
    pub process_name: String,
    /// False for a process that only serves the API.
    pub polls: bool,
    /// True if no other process can be running, as in the embedded deployment.
    pub alone: bool,
    pub admin_token: Option<SecretString>,
}

pub struct Engine {
    pub(crate) store: Store,
    pub(crate) coordinator: Arc<dyn Coordinator>,
    pub(crate) carriers: BTreeMap<AccountName, Arc<Carrier>>,
    pub(crate) upkeep: Upkeep,
    pub(crate) monitor: Monitor,
    pub(crate) kept_sample: KeptSample,
    pub(crate) notifier: Notifier,
    pub(crate) admin_token: Option<SecretString>,
    /// Each import that is being read takes memory, so only a few are at a time.
    pub(crate) import_turns: Arc<tokio::sync::Semaphore>,
    /// With the revision that they were read at.
    configs: RwLock<(i64, Arc<Configs>)>,
}

impl Engine {
    /// Joins the installation and restores its limits. Queues fill later, in [`Self::run`].
    pub async fn start(settings: Settings) -> Result<Arc<Self>> {
        let alone = settings.alone;
        let engine = Self::look_on(settings).await?;
        engine.join(alone).await?;
        Ok(engine)
    }

    /// Reads an installation without joining it, so that a running server does not notice.
    pub async fn look_on(settings: Settings) -> Result<Arc<Self>> {
        let Settings { store, coordinator, accounts, process_name, polls, admin_token, .. } =
            settings;
        coordinator.ping().await?;
        let carrier = |account: Account| {
            (account.name.clone(), Arc::new(Carrier::new(account, coordinator.clone())))
        };
        Ok(Arc::new(Self {
            store,
            carriers: accounts.into_iter().map(carrier).collect(),
            upkeep: Upkeep::new(process_name, polls, coordinator.clock().now()),
            coordinator,
            monitor: Monitor::default(),
            kept_sample: KeptSample::default(),
            notifier: Notifier::new(Notifier::DEFAULT_TIMEOUT)
                .map_err(|error| Error::Internal(format!("alerts cannot be sent: {error}")))?,
            admin_token,
            import_turns: Arc::new(tokio::sync::Semaphore::new(2)),
            configs: RwLock::default(),
        }))
    }

    /// Runs the loops. After `shutdown`, ends once results are written and slots are returned.
    pub async fn run(self: Arc<Self>, shutdown: CancellationToken) {
        let upkeep = self.spawn_upkeep();
        if self.upkeep.polls {
            poll::run(self.clone(), shutdown).await;
        } else {
            shutdown.cancelled().await;
        }
        self.leave(upkeep).await;
    }

    /// The shared time, as precise as a due time.
    pub fn now(&self) -> Time {
        self.coordinator.clock().now().trunc_subsecs(3)
    }

    /// Up to a second old. Whoever must not miss a change calls [`Self::fresh_configs`].
    pub(crate) fn configs(&self) -> Arc<Configs> {
        self.configs.read().1.clone()
    }

    pub(crate) async fn fresh_configs(&self, db: &mut Db) -> simpoll_store::Result<Arc<Configs>> {
        let revision = db.config_revision().await?;
        if revision > self.configs.read().0 {
            let configs = Arc::new(db.configs().await?);
            let mut cached = self.configs.write();
            if revision > cached.0 {
                *cached = (revision, configs);
            }
        }
        Ok(self.configs())
    }

    /// `None` if the account is not configured, or its carrier cannot do this job.
    pub(crate) fn lane(&self, job: Job, account: &AccountName) -> Option<Lane> {
        self.carriers.get(account)?.batch_size(job)?;
        Some(Lane { job, account: account.clone() })
    }

    pub(crate) fn lanes(&self) -> Vec<Lane> {
        let jobs = <Job as strum::VariantArray>::VARIANTS;
        let of_account = |account| jobs.iter().filter_map(move |&job| self.lane(job, account));
        self.carriers.keys().flat_map(of_account).collect()
    }
}
