//! A sorted set of integer pairs that takes about ten bytes a pair, and never moves many at once.

use std::collections::BTreeMap;

use super::chunk::{Chunk, Pair};

/// Each chunk holds the pairs from its key up to the next key. None is empty.
#[derive(Default)]
pub struct PairSet(BTreeMap<Pair, Chunk>);

const LARGEST_CHUNK: usize = 256;
const SMALLEST_CHUNK: usize = 16;

impl PairSet {
    pub const START: Pair = (i64::MIN, i64::MIN);

    /// `pair` must not be in the set.
    pub fn insert(&mut self, pair: Pair) {
        let Some((_, chunk)) = self.0.range_mut(..=pair).next_back() else {
            self.0.insert(Self::START, Chunk::new(&[pair]));
            return;
        };
        chunk.insert(pair);
        if chunk.len() > LARGEST_CHUNK {
            let pairs: Vec<Pair> = chunk.iter().collect();
            let (lower, upper) = pairs.split_at(pairs.len() / 2);
            *chunk = Chunk::new(lower);
            self.0.insert(upper[0], Chunk::new(upper));
        }
    }

    pub fn remove(&mut self, pair: Pair) {
        let Some((&key, chunk)) = self.0.range_mut(..=pair).next_back() else { return };
        let index = chunk.rank(pair);
        if chunk.get(index) != Some(pair) {
            return;
        }
        chunk.remove(index);
        // What is left of a small chunk joins the one before. The first has none to join.
        let smallest = if key == Self::START { 1 } else { SMALLEST_CHUNK };
        if chunk.len() < smallest
            && let Some(rest) = self.0.remove(&key)
        {
            rest.iter().for_each(|pair| self.insert(pair));
        }
    }

    /// The least pair that is not below `bound`.
    pub fn first_from(&self, bound: Pair) -> Option<Pair> {
        let home = self.0.range(..bound).next_back();
        home.and_then(|(_, chunk)| chunk.get(chunk.rank(bound)))
            .or_else(|| self.0.range(bound..).next()?.1.get(0))
    }

    /// The greatest pair below `bound`.
    pub fn last_below(&self, bound: Pair) -> Option<Pair> {
        let mut chunks = self.0.range(..bound).rev();
        chunks.find_map(|(_, chunk)| chunk.get(chunk.rank(bound).checked_sub(1)?))
    }

    /// The number of pairs in `from..to`, at the cost of one step a chunk.
    pub fn count(&self, from: Pair, to: Pair) -> usize {
        let mut count = 0;
        for (position, (&key, chunk)) in self.0.range(..to).rev().enumerate() {
            count += if position == 0 { chunk.rank(to) } else { chunk.len() };
            if key <= from {
                return count - chunk.rank(from);
            }
        }
        count
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn behaves_as_a_plain_sorted_set_at_any_spread() {
        let mut random = fastrand::Rng::with_seed(1);
        let ranges =
            [0..=300, -(1 << 31)..=1 << 31, i64::MAX - 300..=i64::MAX, i64::MIN..=i64::MAX];
        for (firsts, seconds) in ranges.iter().flat_map(|a| ranges.iter().map(move |b| (a, b))) {
            let (mut set, mut model) = (PairSet::default(), BTreeSet::new());
            for step in 0..4000 {
                let mut pick = || (random.i64(firsts.clone()), random.i64(seconds.clone()));
                let (pair, other) = (pick(), pick());
                let next = model.range(pair..).next().copied();
                assert_eq!(set.first_from(pair), next);
                assert_eq!(set.last_below(pair), model.range(..pair).next_back().copied());
                if step % 20 == 0 {
                    let (from, to) = (pair.min(other), pair.max(other));
                    assert_eq!(set.count(from, to), model.range(from..to).count());
                }
                // The set grows at first, and then shrinks to nothing.
                if step < 1500 || step % 5 == 0 {
                    if model.insert(pair) {
                        set.insert(pair);
                    }
                } else if let Some(present) = next.or(model.first().copied()) {
                    model.remove(&present);
                    set.remove(present);
                }
            }
        }
    }
}
