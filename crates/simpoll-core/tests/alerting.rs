//! Alert rules, judged minute by minute.

use chrono::TimeDelta;
use serde_json::{Value, json};
use simpoll_core::{NoticeKind::*, *};

const HEARD: Audience = Audience { has_channels: true, silences: &[] };

fn rule(terms: Value) -> AlertRule {
    AlertRule { id: AlertRuleId(1), terms: serde_json::from_value(terms).unwrap() }
}

fn lag_rule() -> AlertRule {
    rule(
        json!({ "name": "Late", "measure": "lag", "threshold": 10, "for_seconds": 120, "repeat_seconds": 180 }),
    )
}

fn minute(number: usize) -> Time {
    Time::default() + TimeDelta::minutes(number as i64)
}

fn sample(task_type: TaskType, value: f64) -> Sample {
    Sample {
        subject: AlertSubject { task_type: Some(task_type), account: Some(AccountName::default()) },
        value,
    }
}

/// Takes a value for each minute. Answers with the notices and their minutes.
fn watch(rule: &AlertRule, audience: Audience, values: &[u8]) -> Vec<(usize, NoticeKind)> {
    let (mut open, mut notices) = (Vec::new(), Vec::new());
    for (at, &value) in values.iter().enumerate() {
        let samples = [sample(TaskType::RealName, value.into())];
        let judged = rule.judge(open, &samples, audience, minute(at));
        notices.extend(judged.iter().filter_map(|(_, notice)| Some((at, (*notice)?))));
        open = judged.into_iter().map(|(alert, _)| alert).collect();
        open.retain(|alert| alert.ended_at.is_none());
    }
    notices
}

/// Takes the percentages that were crossed in each minute. Answers with minutes and counts.
fn digests(crossings: &[&[u8]]) -> Vec<(usize, f64)> {
    let rule = rule(
        json!({ "name": "Low", "measure": "package_threshold", "threshold": 80, "for_seconds": 60, "repeat_seconds": 240 }),
    );
    let (mut open, mut sent) = (None, Vec::<(usize, f64)>::new());
    for (at, percents) in crossings.iter().enumerate() {
        let (kind, now) = (EventKind::ThresholdCrossed, minute(at));
        let event =
            |percent| Event::about_pool(PoolId(1), kind, now, json!({ "percent": percent }));
        open = rule.gather(open, &percents.iter().map(event).collect::<Vec<_>>(), now);
        let previous = sent.last().map(|&(at, _)| minute(at));
        let done = open.take_if(|digest| rule.report(digest, previous, HEARD, now).is_some());
        sent.extend(done.map(|digest| (at, digest.value)));
    }
    sent
}

#[test]
fn an_alert_fires_after_its_wait_reminds_and_resolves() {
    let notices = watch(&lag_rule(), HEARD, &[0, 10, 10, 10, 10, 10, 10, 9]);
    assert_eq!(notices, [(3, Firing), (6, Firing), (7, Resolved)]);
}

#[test]
fn a_break_starts_the_wait_afresh() {
    assert_eq!(watch(&lag_rule(), HEARD, &[10, 10, 0, 10, 10, 0]), []);
}

#[test]
fn freshness_fires_below_its_threshold_and_does_not_repeat_unless_asked() {
    let rule = rule(json!({ "name": "Stale", "measure": "freshness", "threshold": 90 }));
    assert_eq!(watch(&rule, HEARD, &[90, 89, 0, 0, 100]), [(1, Firing), (4, Resolved)]);
}

#[test]
fn a_silence_delays_only_what_it_covers_and_never_the_end_of_what_was_told() {
    let silenced = |from: usize, to: usize, task_type: &str| {
        let terms = json!({ "starts_at": minute(from), "ends_at": minute(to), "task_type": task_type, "reason": "" });
        let terms = serde_json::from_value(terms).unwrap();
        let silences = &[Silence { id: SilenceId(1), operator: String::new(), terms }];
        watch(&lag_rule(), Audience { silences, ..HEARD }, &[10, 10, 10, 10, 10, 0])
    };
    assert_eq!(silenced(0, 4, "realname"), [(4, Firing), (5, Resolved)]);
    assert_eq!(silenced(0, 9, "realname"), []);
    assert_eq!(silenced(3, 9, "realname"), [(2, Firing), (5, Resolved)]);
    assert_eq!(silenced(0, 9, "carddata"), [(2, Firing), (5, Resolved)]);
}

#[test]
fn each_subject_in_scope_has_one_alert_with_its_highest_value() {
    let rule = rule(
        json!({ "name": "Late", "measure": "lag", "threshold": 10, "task_type": "stoprestart" }),
    );
    let samples =
        [(TaskType::StopRestart, 30.04), (TaskType::StopRestart, 20.0), (TaskType::RealName, 99.0)];
    let samples = samples.map(|(task_type, value)| sample(task_type, value));
    let judged = rule.judge(Vec::new(), &samples, HEARD, minute(0));
    let alerts: Vec<Alert> = judged.into_iter().map(|(alert, _)| alert).collect();
    assert_eq!(
        Notice { kind: Firing, alerts: &alerts }.lines(Language::En),
        ["default / stoprestart / lag (threshold 10 s): 30 s, since 1970-01-01 00:00 UTC"]
    );
}

#[test]
fn a_digest_waits_for_a_lull_and_counts_only_what_reaches_its_threshold() {
    assert_eq!(digests(&[&[50], &[80, 100], &[80, 79], &[], &[]]), [(3, 3.0)]);
}

#[test]
fn digests_keep_their_distance_and_are_not_put_off_for_ever() {
    assert_eq!(digests(&[&[80], &[], &[80], &[], &[], &[]]), [(1, 1.0), (5, 1.0)]);
    assert_eq!(digests(&[&[80][..]; 10]), [(4, 5.0), (9, 5.0)]);
}
