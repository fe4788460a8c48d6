//! Gathering many cards' events into one message.

use chrono::TimeDelta;

use super::{Alert, AlertRule, AlertState, AlertSubject, Audience, NoticeKind};
use crate::{Event, Time};

const EXAMPLES: usize = 10;
/// Events that never let up are reported this often, if the rule has no repeat interval.
const LONGEST_GATHERING: TimeDelta = TimeDelta::hours(1);

impl AlertRule {
    /// Adds the events that concern this rule to its open digest, or to a new one.
    pub fn gather(&self, mut open: Option<Alert>, events: &[Event], now: Time) -> Option<Alert> {
        for event in events.iter().filter(|event| self.concerns(event)) {
            let digest =
                open.get_or_insert_with(|| Alert::pending(self, AlertSubject::default(), now));
            digest.value += 1.0;
            digest.grew_at = Some(now);
            if digest.examples.len() < EXAMPLES {
                let card = event.iccid.as_ref().map(ToString::to_string);
                let name = card.or(event.pool_id.map(|pool| format!("pool {pool}")));
                digest.examples.extend(name.filter(|name| !digest.examples.contains(name)));
            }
        }
        open
    }

    /// Finishes the digest once its events have let up, or it has gathered for long enough.
    /// `previous` is when the rule's last digest was finished.
    pub fn report(
        &self,
        digest: &mut Alert,
        previous: Option<Time>,
        audience: Audience<'_>,
        now: Time,
    ) -> Option<NoticeKind> {
        digest.follow(self, audience.silences, now);
        let (wait, repeat) = (self.terms.wait(), self.terms.repeat());
        let has_let_up = digest.grew_at.is_none_or(|grew| now - grew >= wait);
        let is_overdue = now - digest.started_at >= repeat.unwrap_or(LONGEST_GATHERING).max(wait);
        let is_too_soon = previous.zip(repeat).is_some_and(|(last, repeat)| now - last < repeat);
        if is_too_soon || !(has_let_up || is_overdue) {
            return None;
        }
        digest.state = AlertState::Reported;
        (digest.fired_at, digest.ended_at) = (Some(now), Some(now));
        audience.tell(digest, now)
    }

    fn concerns(&self, event: &Event) -> bool {
        let reaches = |least| event.detail["percent"].as_f64().is_some_and(|seen| seen >= least);
        self.terms.measure.event_kind() == Some(event.kind)
            && self.terms.threshold.is_none_or(reaches)
    }
}
