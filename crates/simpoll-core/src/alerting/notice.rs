//! What people are told, in their language.

use strum::Display;

use super::{Alert, AlertSubject, Measure, Severity, Unit};
use crate::Language;

/// One message about some alerts of one rule.
#[derive(Clone, Copy, Debug)]
pub struct Notice<'a> {
    pub kind: NoticeKind,
    pub alerts: &'a [Alert],
}

/// The string is a webhook's `type`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Display)]
#[strum(serialize_all = "snake_case", prefix = "alert.")]
pub enum NoticeKind {
    Firing,
    Resolved,
    Digest,
    Test,
}

impl Notice<'_> {
    pub fn title(&self, language: Language) -> String {
        let Some(alert) = self.alerts.first() else {
            return language.pick(("Test message", "测试消息")).into();
        };
        let label = language.pick(match (self.kind, alert.severity) {
            (NoticeKind::Resolved, _) => ("Resolved: ", "已恢复："),
            (_, Severity::Info) => ("Notice: ", "通知："),
            (_, Severity::Warning) => ("Warning: ", "警告："),
            (_, Severity::Critical) => ("Critical: ", "严重："),
        });
        format!("{label}{}", alert.rule_name)
    }

    pub fn lines(&self, language: Language) -> Vec<String> {
        let mut lines = Vec::new();
        for alert in self.alerts {
            lines.push(self.line(alert, language));
            if !alert.examples.is_empty() {
                let among = language.pick(("Among them: ", "其中包括："));
                lines.push(format!("{among}{}", alert.examples.join(", ")));
            }
        }
        lines
    }

    fn line(&self, alert: &Alert, language: Language) -> String {
        let AlertSubject { task_type, account } = &alert.subject;
        let account = account.iter().map(|account| format!("{account} / "));
        let mut line: String = account.chain(task_type.map(|name| format!("{name} / "))).collect();
        line += language.pick(label(alert.measure));
        let unit = alert.measure.info().unit;
        if let Some(threshold) = alert.threshold {
            let word = language.pick(("threshold", "阈值"));
            line += &format!(" ({word} {})", amount(threshold, unit));
        }
        match self.kind {
            NoticeKind::Digest => line += &format!(": {}", alert.value),
            NoticeKind::Firing if unit.is_some() => {
                line += &format!(": {}", amount(alert.value, unit));
            }
            _ => {}
        }
        let since = language.pick((", since", "，始于"));
        format!("{line}{since} {}", alert.started_at.format("%Y-%m-%d %H:%M UTC"))
    }
}

fn label(measure: Measure) -> (&'static str, &'static str) {
    match measure {
        Measure::FailureRate => ("failure rate", "失败率"),
        Measure::Lag => ("lag", "轮询延迟"),
        Measure::Backlog => ("cards due", "积压卡数"),
        Measure::Latency => ("p95 latency", "P95 耗时"),
        Measure::Freshness => ("freshness", "按时检查率"),
        Measure::Saturation => ("slots in use", "并发占用率"),
        Measure::Demand => ("demand against capacity", "需求与容量之比"),
        Measure::AccountDown => ("account down", "运营商账户不可用"),
        Measure::RedisDown => ("Redis down", "Redis 不可用"),
        Measure::StuckCommands => ("stuck stops and resumes", "未完成的停复机指令"),
        Measure::HeldStops => ("stops held by the brake", "被停机保护拦下的指令"),
        Measure::FailingReceivers => ("failing channels and subscriptions", "推送失败的渠道和订阅"),
        Measure::PackageThreshold => ("package thresholds crossed", "套餐用量达到阈值"),
        Measure::PackageExpiring => ("packages about to expire", "即将到期的套餐"),
        Measure::FoundLive => ("stopped cards found live", "应停机却仍在线的卡"),
    }
}

fn amount(value: f64, unit: Option<Unit>) -> String {
    let symbol = match unit {
        Some(Unit::Percent) => "%",
        Some(Unit::Seconds) => " s",
        Some(Unit::Milliseconds) => " ms",
        Some(Unit::Count) | None => "",
    };
    format!("{}{symbol}", (value * 10.0).round() / 10.0)
}
