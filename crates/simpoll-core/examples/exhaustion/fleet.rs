//! What cards use in a month. Times are seconds into it, and sizes are bytes.

use std::{f64::consts::TAU, ops::Range};

use fastrand::Rng;

pub const HOUR: f64 = 3600.0;
pub const MONTH: f64 = 720.0 * HOUR;
pub const ALLOWANCE: f64 = 1e9;

pub struct Shape {
    pub name: &'static str,
    /// Monthly usage is log-normal: its median as a share of the allowance, and its sigma.
    pub median: f64,
    pub spread: f64,
    /// How far the busiest time of day lies above the mean.
    pub rhythm: f64,
    /// The sigma of each hour's log-normal noise.
    pub noise: f64,
    pub runaway_share: f64,
    /// The hours in which a runaway burns a whole allowance, drawn log-uniformly.
    pub burn_hours: Range<f64>,
}

pub struct Usage {
    /// The total at the start of each hour.
    hourly: Vec<f64>,
    runaway_from: f64,
    runaway_rate: f64,
}

impl Usage {
    pub fn draw(shape: &Shape, random: &mut Rng) -> Self {
        let monthly = ALLOWANCE * shape.median * (shape.spread * normal(random)).exp();
        let phase = random.f64();
        let mut hourly = vec![0.0];
        for hour in 0..=720 {
            let rhythm = 1.0 + shape.rhythm * (TAU * (hour as f64 / 24.0 + phase)).sin();
            let noise = (shape.noise * normal(random) - shape.noise.powi(2) / 2.0).exp();
            hourly.push(hourly[hour] + monthly / 720.0 * rhythm * noise);
        }
        let Range { start, end } = shape.burn_hours;
        let burn = HOUR * start * (end / start).powf(random.f64());
        let runaway_rate = if random.f64() < shape.runaway_share { ALLOWANCE / burn } else { 0.0 };
        Self { hourly, runaway_from: random.f64() * MONTH, runaway_rate }
    }

    pub fn until(&self, time: f64) -> f64 {
        let hours = time.clamp(0.0, MONTH) / HOUR;
        let (before, after) = (self.hourly[hours as usize], self.hourly[hours as usize + 1]);
        let runaway = self.runaway_rate * (time - self.runaway_from).max(0.0);
        before + (after - before) * hours.fract() + runaway
    }
}

/// Box and Muller's method.
fn normal(random: &mut Rng) -> f64 {
    (-2.0 * (1.0 - random.f64()).ln()).sqrt() * (TAU * random.f64()).cos()
}
