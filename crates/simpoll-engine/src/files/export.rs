//! The API's lists as files.

use std::sync::Arc;

use serde::Serialize;
use serde_json::{Value, json};
use simpoll_core::{CardFilter, Iccid, Package, PackageId, PackageState, Terms, TriggerId};
use simpoll_sheet::Format;

use super::Download;
use crate::{
    AlertFilter, AuditFilter, CommandFilter, Engine, FeedFilter, PackageFilter, PackageView, Page,
    Paging, PoolFilter, Result, TriggerFilter,
};

const CARDS: &[&str] = &[
    "iccid",
    "msisdn",
    "imsi",
    "note",
    "tags",
    "account",
    "card_category",
    "pool",
    "real_name_status",
    "network_status",
    "stop_reasons",
    "our_stop",
    "cycle_used_bytes",
    "remaining_bytes",
    "matched_config_id",
    "last_realname_check_at",
    "last_card_data_check_at",
    "last_error",
    "created_at",
];
const PACKAGES: &[&str] = &[
    "iccid",
    "pool",
    "reference",
    "name",
    "allowance_bytes",
    "used_bytes",
    "remaining_bytes",
    "overage_bytes",
    "state",
    "period",
    "cycle_day",
    "on_exhausted",
    "thresholds",
    "starts_at",
    "starts_on",
    "starts_after",
    "expires_at",
    "valid_days",
    "valid_cycles",
    "id",
];
const POOLS: &[&str] = &[
    "name",
    "account",
    "members",
    "allowance_bytes",
    "used_bytes",
    "remaining_bytes",
    "created_at",
];
const COMMANDS: &[&str] = &[
    "iccid",
    "account",
    "change",
    "state",
    "reason",
    "stop_reasons",
    "network_status",
    "sends",
    "failures",
    "last_error",
    "created_at",
    "sent_at",
];
const TRIGGERS: &[&str] = &[
    "id",
    "task_type",
    "state",
    "total",
    "succeeded",
    "failed",
    "filter",
    "operator",
    "created_at",
    "finished_at",
];
const TRIGGER_FAILURES: &[&str] = &["iccid", "error", "at"];
const ALERTS: &[&str] = &[
    "id",
    "rule_name",
    "measure",
    "severity",
    "task_type",
    "account",
    "state",
    "value",
    "threshold",
    "examples",
    "silenced",
    "started_at",
    "fired_at",
    "ended_at",
];
const EVENTS: &[&str] = &["id", "at", "kind", "iccid", "pool_id", "operator", "detail"];
const AUDIT: &[&str] = &["id", "at", "operator", "action", "target", "detail"];

/// Declares the export of a list that the engine gives a page at a time.
macro_rules! export {
    ($name:ident($filter:ty): $file:literal, $fields:ident, $list:ident) => {
        pub async fn $name(self: Arc<Self>, filter: $filter, format: Format) -> Result<Download> {
            let shared = Arc::new((self, filter));
            let page = move |paging| {
                let shared = shared.clone();
                async move { shared.0.$list(&shared.1, &paging).await }
            };
            Download::of_list($file, format, $fields, page).await
        }
    };
}

impl Engine {
    export!(export_cards(CardFilter): "cards", CARDS, cards);
    export!(export_packages(PackageFilter): "packages", PACKAGES, listed_packages);
    export!(export_pools(PoolFilter): "pools", POOLS, pools);
    export!(export_commands(CommandFilter): "commands", COMMANDS, commands);
    export!(export_triggers(TriggerFilter): "triggers", TRIGGERS, triggers);
    export!(export_alerts(AlertFilter): "alerts", ALERTS, alerts);
    export!(export_audit(AuditFilter): "audit", AUDIT, audit_records);

    pub async fn export_trigger_failures(
        self: Arc<Self>,
        id: TriggerId,
        format: Format,
    ) -> Result<Download> {
        let page = move |paging| {
            let engine = self.clone();
            async move { engine.trigger_failures(id, &paging).await }
        };
        Download::of_list("failures", format, TRIGGER_FAILURES, page).await
    }

    /// The end is fixed first, so that no slow writer cuts the file short and no busy one prolongs it.
    pub async fn export_events(
        self: Arc<Self>,
        filter: FeedFilter,
        format: Format,
    ) -> Result<Download> {
        let end = self.feed_end().await?;
        let shared = Arc::new((self, filter));
        let page = move |paging| {
            let shared = shared.clone();
            async move {
                let page = shared.0.feed_through(end, &shared.1, &paging).await?;
                Ok(Page {
                    items: page.items,
                    next_cursor: page.has_more.then_some(page.next_cursor),
                })
            }
        };
        Download::of_list("events", format, EVENTS, page).await
    }

    async fn listed_packages(
        &self,
        filter: &PackageFilter,
        paging: &Paging,
    ) -> Result<Page<ListedPackage>> {
        let Page { items, next_cursor } = self.packages(filter, paging).await?;
        Ok(Page { items: items.into_iter().map(ListedPackage::from).collect(), next_cursor })
    }
}

/// A package as a row that can be imported: here to no effect, and elsewhere with its balance.
#[derive(Serialize)]
pub(super) struct ListedPackage {
    id: PackageId,
    iccid: Option<Iccid>,
    pool: Option<String>,
    reference: String,
    state: PackageState,
    used_bytes: i64,
    remaining_bytes: i64,
    overage_bytes: i64,
    #[serde(flatten)]
    terms: Terms,
    /// It replaces that of `terms`, since an empty cell would mean the default ones.
    thresholds: Value,
}

impl ListedPackage {
    const OWN_REFERENCE: &str = "simpoll:";

    /// One that was sold without a reference is known by its id, and by its time in case another
    /// installation has the same id.
    pub fn reference_of(view: &PackageView) -> String {
        let Package { id, created_at, .. } = &view.package;
        let own = || format!("{}{id}:{}", Self::OWN_REFERENCE, created_at.timestamp_millis());
        view.reference.clone().unwrap_or_else(own)
    }

    pub fn id_in(reference: &str) -> Option<PackageId> {
        let (id, _) = reference.strip_prefix(Self::OWN_REFERENCE)?.split_once(':')?;
        id.parse().ok().map(PackageId)
    }

    /// A start or an end that is known by now takes the place of the rule that gave it.
    pub fn terms_of(package: &Package) -> Terms {
        let Package { starts_at, expires_at, .. } = *package;
        Terms {
            name: package.name.trim().into(),
            allowance_bytes: package.allowance_bytes,
            period: package.period,
            cycle_day: package.cycle_day,
            on_exhausted: package.on_exhausted,
            thresholds: Some(package.thresholds.clone()),
            starts_at,
            starts_on: package.starts_on.filter(|_| starts_at.is_none()),
            starts_after: package.starts_after.filter(|_| starts_at.is_none()),
            expires_at,
            valid_days: package.valid_days.filter(|_| expires_at.is_none()),
            valid_cycles: package.valid_cycles.filter(|_| expires_at.is_none()),
            opening_used_bytes: None,
        }
    }
}

impl From<PackageView> for ListedPackage {
    fn from(view: PackageView) -> Self {
        let package = &view.package;
        Self {
            id: package.id,
            reference: Self::reference_of(&view),
            state: package.state,
            used_bytes: package.used_bytes,
            remaining_bytes: view.remaining_bytes,
            overage_bytes: package.overage_bytes,
            terms: Self::terms_of(package),
            thresholds: if package.thresholds.is_empty() {
                json!("none")
            } else {
                json!(package.thresholds)
            },
            iccid: view.iccid,
            pool: view.pool,
        }
    }
}
