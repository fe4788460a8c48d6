//! Judging a rule against measurements.

use std::collections::BTreeMap;

use super::{Alert, AlertRule, AlertState, AlertSubject, NoticeKind, Silence};
use crate::Time;

#[derive(Clone, Debug, PartialEq)]
pub struct Sample {
    pub subject: AlertSubject,
    pub value: f64,
}

/// Who would hear of a rule's alerts.
#[derive(Clone, Copy, Debug)]
pub struct Audience<'a> {
    pub has_channels: bool,
    pub silences: &'a [Silence],
}

impl AlertRule {
    /// Takes the rule's open alerts and all samples of its measure. Answers with those alerts and
    /// any new ones as they are now, each with what channels are to be told of it.
    pub fn judge(
        &self,
        open: Vec<Alert>,
        samples: &[Sample],
        audience: Audience<'_>,
        now: Time,
    ) -> Vec<(Alert, Option<NoticeKind>)> {
        let mut open: BTreeMap<AlertSubject, Alert> =
            open.into_iter().map(|alert| (alert.subject.clone(), alert)).collect();
        let mut judged = Vec::new();
        for (subject, value) in self.breaches(samples) {
            let new = || Alert::pending(self, subject.clone(), now);
            let mut alert = Alert { value, ..open.remove(subject).unwrap_or_else(new) };
            let notice = self.persist(&mut alert, audience, now);
            judged.push((alert, notice));
        }
        for mut alert in open.into_values() {
            alert.end(now);
            // Whoever heard that it began hears that it ended, even during a silence.
            let notice = alert.notified_at.map(|_| NoticeKind::Resolved);
            judged.push((alert, notice));
        }
        judged
    }

    /// A subject may have several samples, such as one for each queue. The highest stands for it.
    fn breaches<'a>(&self, samples: &'a [Sample]) -> BTreeMap<&'a AlertSubject, f64> {
        let terms = &self.terms;
        let mut breaches = BTreeMap::new();
        for Sample { subject, value } in samples {
            if subject.is_within(terms.task_type, terms.account.as_ref())
                && terms.is_passed_by(*value)
            {
                let highest = breaches.entry(subject).or_insert(*value);
                *highest = value.max(*highest);
            }
        }
        breaches
    }

    fn persist(&self, alert: &mut Alert, audience: Audience<'_>, now: Time) -> Option<NoticeKind> {
        alert.follow(self, audience.silences, now);
        if alert.state == AlertState::Pending && now - alert.started_at >= self.terms.wait() {
            (alert.state, alert.fired_at) = (AlertState::Firing, Some(now));
        }
        let is_due = alert
            .notified_at
            .is_none_or(|told| self.terms.repeat().is_some_and(|repeat| now - told >= repeat));
        if alert.state == AlertState::Firing && is_due { audience.tell(alert, now) } else { None }
    }
}

impl Audience<'_> {
    pub(super) fn tell(self, alert: &mut Alert, now: Time) -> Option<NoticeKind> {
        if alert.silenced || !self.has_channels {
            return None;
        }
        alert.notified_at = Some(now);
        Some(if alert.measure.info().digest { NoticeKind::Digest } else { NoticeKind::Firing })
    }
}
