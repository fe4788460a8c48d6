//! Progress while a run lasts, and its figures at the end, as Markdown.

use std::{
    collections::BTreeMap,
    fmt::Display,
    time::{Duration, Instant},
};

use simpoll_core::Change;
use simpoll_sim::Outcome;

use crate::{
    business::{Business, Ledger},
    evidence::Load,
    faults::{Fault, Strike},
    stage::Stage,
    support::Deployment,
};

pub struct Report {
    title: String,
    started: Instant,
    faults: usize,
    /// For each round, the time from the end of its faults until polling had resumed.
    recoveries: Vec<Duration>,
    /// The same times, under each fault of the round.
    recoveries_after: BTreeMap<Fault, Vec<Duration>>,
    /// For each limit, the rounds in which it was reached, and those in which an excuse was needed.
    loads: BTreeMap<&'static str, (usize, usize)>,
    audits: Vec<Duration>,
}

impl Report {
    pub fn new(on: Deployment, seed: u64) -> Self {
        Self {
            title: format!("{on:?}, seed {seed}"),
            started: Instant::now(),
            faults: 0,
            recoveries: Vec::new(),
            recoveries_after: BTreeMap::new(),
            loads: BTreeMap::new(),
            audits: Vec::new(),
        }
    }

    pub fn note_strikes(&mut self, round: &[Strike]) {
        self.faults += round.len();
        let describe = |strike: &Strike| format!("{:?} {:.1?}", strike.fault, strike.lasts);
        self.say(&round.iter().map(describe).collect::<Vec<_>>().join(", "));
    }

    pub fn note_recovery(&mut self, round: &[Strike], took: Duration) {
        self.recoveries.push(took);
        for strike in round {
            self.recoveries_after.entry(strike.fault).or_default().push(took);
        }
        self.say(&format!("polling after {took:.1?}"));
    }

    pub fn note_load(&mut self, loads: &[Load]) {
        for load in loads {
            let (reached, excused) = self.loads.entry(load.limit).or_default();
            *reached += usize::from(load.seen >= load.allowed);
            *excused += usize::from(load.seen > load.allowed);
        }
    }

    pub fn note_audit(&mut self, took: Duration) {
        self.audits.push(took);
        self.say(&format!("every card is right after {took:.1?}"));
    }

    pub fn summary(&self, stage: &Stage, business: &Business) -> String {
        let record = stage.carrier().record();
        let applied = |change| {
            let changes = record.changes().iter();
            changes.filter(|it| it.change == change && it.outcome == Outcome::Applied).count()
        };
        let Ledger { writes, repeats, .. } = *business.ledger.lock();
        let mut lines = vec![
            format!("\n{}: every promise was kept for {:.0?}.", self.title, self.started.elapsed()),
            format!("{} faults, {} carrier calls.", self.faults, record.calls()),
            format!("{} stops, {} resumes.", applied(Change::Stop), applied(Change::Resume)),
            format!("{writes} acknowledged writes, {repeats} repeated requests.\n"),
            "| Fault | Count | Median recovery | Longest |\n|---|--:|--:|--:|".into(),
        ];
        lines.extend(self.recoveries_after.iter().map(|(fault, times)| row(fault, times)));
        lines.extend([row("All rounds", &self.recoveries), row("Audits", &self.audits)]);
        lines.push("\n| Limit | Rounds at it | Above it, by hung calls |\n|---|--:|--:|".into());
        for (limit, (reached, excused)) in &self.loads {
            lines.push(format!("| {limit} | {reached} | {excused} |"));
        }
        lines.join("\n")
    }

    fn say(&self, news: &str) {
        println!("{} {} #{}: {news}", chrono::Utc::now().format("%T"), self.title, self.faults);
    }
}

fn row(name: impl Display, times: &[Duration]) -> String {
    let mut seconds: Vec<f64> = times.iter().map(Duration::as_secs_f64).collect();
    seconds.sort_by(f64::total_cmp);
    let count = seconds.len();
    format!("| {name} | {count} | {:.1} s | {:.1} s |", seconds[count / 2], seconds[count - 1])
}
