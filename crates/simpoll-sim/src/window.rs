//! Counting calls in a sliding second.

use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

#[derive(Debug, Default)]
pub(crate) struct SlidingSecond(VecDeque<Instant>);

impl SlidingSecond {
    /// How many calls were added in the second before `now`.
    pub fn count(&mut self, now: Instant) -> usize {
        let is_old = |arrival: &mut Instant| now - *arrival >= Duration::from_secs(1);
        while self.0.pop_front_if(is_old).is_some() {}
        self.0.len()
    }

    pub fn add(&mut self, now: Instant) {
        self.0.push_back(now);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_counts_for_exactly_one_second() {
        let start = Instant::now();
        let at = |millis| start + Duration::from_millis(millis);
        let mut window = SlidingSecond::default();
        window.add(at(0));
        window.add(at(900));
        let counts = [999, 1000, 1899, 1900].map(|millis| window.count(at(millis)));
        assert_eq!(counts, [2, 1, 1, 0]);
    }
}
