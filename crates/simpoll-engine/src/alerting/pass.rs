//! The transaction in which rules are applied.

use std::collections::BTreeMap;

use simpoll_core::{Alert, AlertRule, Audience, Notice, NoticeKind, Silence, Time};
use simpoll_store::{Db, Purpose, Receiver};
use tracing::info;

use crate::{Result, delivery::notice_delivery};

/// It keeps a webhook's body within what receivers take.
const ALERTS_A_MESSAGE: usize = 30;

pub(super) struct Pass {
    pub db: Db,
    now: Time,
    open: Vec<Alert>,
    silences: Vec<Silence>,
    channels: Vec<Receiver>,
}

impl Pass {
    /// Takes a transaction that holds the alerting lock. Answers with the enabled rules too.
    pub async fn begin(mut db: Db, now: Time) -> Result<(Self, Vec<AlertRule>)> {
        let mut rules = db.alert_rules().await?;
        rules.retain(|rule| rule.terms.enabled);
        let mut channels = db.receivers(Purpose::Channel).await?;
        channels.retain(|channel| channel.enabled);
        let (open, silences) = (db.open_alerts().await?, db.silences_ending_after(now).await?);
        Ok((Self { db, now, open, silences, channels }, rules))
    }

    pub fn open(&self, rule: &AlertRule) -> Vec<Alert> {
        self.open.iter().filter(|alert| alert.rule_id == rule.id).cloned().collect()
    }

    pub fn audience(&self, rule: &AlertRule) -> Audience<'_> {
        let has_channels = self.channels.iter().any(|channel| rule.terms.tells(channel.id));
        Audience { has_channels, silences: &self.silences }
    }

    /// Alerts of one rule that have the same news share a message.
    pub async fn save(
        &mut self,
        rule: &AlertRule,
        judged: Vec<(Alert, Option<NoticeKind>)>,
    ) -> Result<()> {
        let mut news: BTreeMap<NoticeKind, Vec<Alert>> = BTreeMap::new();
        for (mut alert, notice) in judged {
            let before = self.open.iter().find(|open| open.id == alert.id);
            if before != Some(&alert) {
                self.db.save_alert(&mut alert).await?;
            }
            if alert.fired_at.is_some() && before.is_none_or(|before| before.state != alert.state) {
                let (state, value) = (<&str>::from(alert.state), alert.value);
                info!(alert = %alert.id, rule = alert.rule_name, state, value, "alert changed");
            }
            if let Some(kind) = notice {
                news.entry(kind).or_default().push(alert);
            }
        }
        let mut deliveries = Vec::new();
        for channel in self.channels.iter().filter(|channel| rule.terms.tells(channel.id)) {
            for (&kind, alerts) in &news {
                let message = |alerts| notice_delivery(channel, Notice { kind, alerts }, self.now);
                deliveries.extend(alerts.chunks(ALERTS_A_MESSAGE).map(message));
            }
        }
        Ok(self.db.insert_deliveries(&deliveries).await?)
    }

    pub async fn commit(self) -> Result<()> {
        Ok(self.db.commit().await?)
    }
}
