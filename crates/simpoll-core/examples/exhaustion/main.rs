//! Runs exhaustion-aware polling against fixed hourly polling, over a simulated month.
//!
//! `cargo run --release -p simpoll-core --example exhaustion` prints the table in
//! docs/adaptive-polling.md, and fails if a target is missed. With `-- tune` it runs the seeds and
//! the fleet on which the policy's constants were chosen, and which that table leaves out.

mod fleet;

use std::{ops::AddAssign, process::ExitCode, time::Duration};

use chrono::TimeDelta;
use fleet::{ALLOWANCE, HOUR, MONTH, Shape, Usage};
use simpoll_core::{
    Checks, ConfigId, Configs, Job, Pace, PollingConfig, PollingRule, Profile, Time,
};

const CARDS_A_SEED: usize = 10_000;
const LAG: f64 = 900.0;

/// The normal and the least interval.
const FIXED: (u32, Option<u32>) = (3600, None);
const SAME_CALLS: (u32, Option<u32>) = (3660, Some(60));
const DEFAULTS: (u32, Option<u32>) = (3600, Some(60));

const TYPICAL: Shape = Shape {
    name: "typical",
    median: 1.0 / 3.0,
    spread: 0.955,
    rhythm: 0.7,
    noise: 0.5,
    runaway_share: 0.01,
    burn_hours: 4.0..48.0,
};
const TUNING: Shape = Shape {
    name: "tuning",
    median: 0.3,
    rhythm: 0.5,
    noise: 0.4,
    burn_hours: 6.0..36.0,
    ..TYPICAL
};
const OTHERS: [Shape; 4] = [
    Shape { name: "noisy", rhythm: 0.95, noise: 1.0, ..TYPICAL },
    Shape { name: "heavy users", median: 0.6, ..TYPICAL },
    Shape { name: "fast runaways", burn_hours: 1.0..12.0, ..TYPICAL },
    Shape {
        name: "quiet, then gone within the hour",
        median: 0.01,
        burn_hours: 0.1..0.9,
        ..TYPICAL
    },
];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Figures {
    Live,
    /// Always 15 minutes old.
    Lagging,
    /// Brought up to date every 15 minutes.
    Stepped,
}

#[derive(Clone, Copy, Default)]
struct Cost {
    calls: f64,
    overage: f64,
    exhausted: f64,
}

fn main() -> ExitCode {
    let tuning = std::env::args().any(|argument| argument == "tune");
    let (seeds, shapes) = match tuning {
        true => (1..3, vec![&TUNING]),
        false => (101..104, [&TYPICAL].into_iter().chain(&OTHERS).collect()),
    };
    println!("| Fleet | Run out | Figures | 61 min: calls | overage | 60 min: calls | overage |");
    println!("|---|---|---|---|---|---|---|");
    let mut on_target = true;
    for shape in shapes {
        for (figures, [fixed, same_calls, defaults]) in run(shape, seeds.clone()) {
            let cells = |cost: Cost| {
                let (calls, gain) = (cost.calls / fixed.calls, fixed.overage / cost.overage);
                format!("{:.1}% | {gain:.1}x lower", 100.0 * calls)
            };
            let exhausted = 100.0 * fixed.exhausted / (CARDS_A_SEED * seeds.clone().count()) as f64;
            let (name, first, second) = (shape.name, cells(same_calls), cells(defaults));
            println!("| {name} | {exhausted:.1}% | {figures:?} | {first} | {second} |");
            let target = if figures == Figures::Live { 10.0 } else { 2.0 };
            on_target &= shape.name != TYPICAL.name
                || same_calls.calls <= fixed.calls && fixed.overage >= target * same_calls.overage;
        }
    }
    if on_target { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Every policy meets the same cards.
fn run(shape: &Shape, seeds: impl Iterator<Item = u64>) -> [(Figures, [Cost; 3]); 3] {
    let policies = [FIXED, SAME_CALLS, DEFAULTS].map(configs);
    let mut results =
        [Figures::Live, Figures::Lagging, Figures::Stepped].map(|it| (it, [Cost::default(); 3]));
    for mut random in seeds.map(fastrand::Rng::with_seed) {
        for _ in 0..CARDS_A_SEED {
            let (usage, first_reading) = (Usage::draw(shape, &mut random), random.f64() * HOUR);
            for (figures, costs) in &mut results {
                for (cost, configs) in costs.iter_mut().zip(&policies) {
                    *cost += poll(&usage, first_reading, *figures, configs);
                }
            }
        }
    }
    results
}

/// The card is stopped at the first reading that shows it exhausted, and is still read afterwards.
fn poll(usage: &Usage, mut now: f64, figures: Figures, configs: &Configs) -> Cost {
    let refresh = if figures == Figures::Live { 0.0 } else { LAG };
    let instant = |time: f64| Time::UNIX_EPOCH + TimeDelta::milliseconds((time * 1000.0) as i64);
    let (profile, mut checks, mut pace) = (Profile::default(), Checks::default(), Pace::default());
    let (mut calls, mut booked, mut booked_at, mut stopped_at) = (0.0, 0, 0.0, MONTH);
    while now < MONTH {
        let shown = match figures {
            Figures::Stepped => now - now % LAG,
            _ => now - refresh,
        };
        let total = usage.until(shown.min(stopped_at)) as i64;
        pace.observe(total - booked, instant(booked_at), instant(now));
        (calls, booked, booked_at) = (calls + 1.0, total, now);
        let remaining = ALLOWANCE as i64 - booked;
        if remaining <= 0 {
            stopped_at = stopped_at.min(now);
        }
        checks.safe_usage_wait = pace.safe_wait(None, remaining, Duration::from_secs_f64(refresh));
        let interval = configs.interval(Job::CardData, &profile, &checks);
        now += interval.expect("the config checks usage").as_seconds_f64();
    }
    let overage = (usage.until(stopped_at) - ALLOWANCE).max(0.0);
    Cost { calls, overage, exhausted: f64::from(overage > 0.0) }
}

fn configs((interval, least): (u32, Option<u32>)) -> Configs {
    let rule = PollingRule {
        card_data_check_enabled: true,
        card_data_check_interval: Some(interval),
        card_data_check_min_interval: least,
        ..PollingRule::default()
    };
    Configs::new(vec![PollingConfig { id: ConfigId(1), rule }])
}

impl AddAssign for Cost {
    fn add_assign(&mut self, other: Self) {
        self.calls += other.calls;
        self.overage += other.overage;
        self.exhausted += other.exhausted;
    }
}
