//! A short sorted run of integer pairs, in eight bytes each where they lie close together.

pub type Pair = (i64, i64);

pub enum Chunk {
    Narrow(Frame, Vec<u64>),
    Wide(Vec<Pair>),
}

/// Packs a pair into one word, as two offsets from `origin`. Words sort as their pairs do.
#[derive(Clone, Copy)]
pub struct Frame {
    origin: Pair,
    /// The bits of the second offset, from 1 to 63. The first has the rest.
    low_bits: u32,
}

/// A chunk grows by this many pairs, since doubling would waste a quarter of all memory.
const GROWTH: usize = 16;

impl Chunk {
    /// `pairs` must be sorted.
    pub fn new(pairs: &[Pair]) -> Self {
        let narrow = Frame::around(pairs).and_then(|frame| {
            let mut words = Vec::with_capacity(pairs.len());
            for &pair in pairs {
                words.push(frame.pack(pair)?);
            }
            Some(Self::Narrow(frame, words))
        });
        narrow.unwrap_or_else(|| Self::Wide(pairs.to_vec()))
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Narrow(_, words) => words.len(),
            Self::Wide(pairs) => pairs.len(),
        }
    }

    pub fn get(&self, index: usize) -> Option<Pair> {
        match self {
            Self::Narrow(frame, words) => words.get(index).map(|&word| frame.unpack(word)),
            Self::Wide(pairs) => pairs.get(index).copied(),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = Pair> {
        (0..).map_while(|index| self.get(index))
    }

    /// The number of pairs below `bound`.
    pub fn rank(&self, bound: Pair) -> usize {
        match self {
            Self::Narrow(frame, words) => words.partition_point(|&word| frame.unpack(word) < bound),
            Self::Wide(pairs) => pairs.partition_point(|&pair| pair < bound),
        }
    }

    pub fn insert(&mut self, pair: Pair) {
        let index = self.rank(pair);
        match self {
            Self::Wide(pairs) => insert_tightly(pairs, index, pair),
            Self::Narrow(frame, words) => match frame.pack(pair) {
                Some(word) => insert_tightly(words, index, word),
                None => {
                    let mut pairs: Vec<Pair> = self.iter().collect();
                    pairs.insert(index, pair);
                    *self = Self::new(&pairs);
                }
            },
        }
    }

    pub fn remove(&mut self, index: usize) {
        match self {
            Self::Narrow(_, words) => remove_tightly(words, index),
            Self::Wide(pairs) => remove_tightly(pairs, index),
        }
    }
}

impl Frame {
    /// Spreads the bits to spare evenly around `pairs`, so that their next neighbours fit too.
    fn around(pairs: &[Pair]) -> Option<Self> {
        let firsts = (pairs.first()?.0, pairs.last()?.0);
        let seconds = pairs.iter().map(|pair| pair.1);
        let seconds = (seconds.clone().min()?, seconds.max()?);
        let bits = |(least, most): Pair| (most.abs_diff(least) | 1).ilog2() + 1;
        let spare = u64::BITS.checked_sub(bits(firsts) + bits(seconds))?;
        let low_bits = bits(seconds) + spare / 2;
        let origin = |(least, most): Pair, bits: u32| {
            least.saturating_sub_unsigned(((1 << bits) - 1 - most.abs_diff(least)) / 2)
        };
        let origin = (origin(firsts, u64::BITS - low_bits), origin(seconds, low_bits));
        Some(Self { origin, low_bits })
    }

    fn pack(self, (first, second): Pair) -> Option<u64> {
        let high = u64::try_from(first.checked_sub(self.origin.0)?).ok()?;
        let low = u64::try_from(second.checked_sub(self.origin.1)?).ok()?;
        let fits = high.leading_zeros() >= self.low_bits && low >> self.low_bits == 0;
        fits.then_some(high << self.low_bits | low)
    }

    fn unpack(self, word: u64) -> Pair {
        let (high, low) = (word >> self.low_bits, word & ((1 << self.low_bits) - 1));
        (self.origin.0 + high as i64, self.origin.1 + low as i64)
    }
}

fn insert_tightly<T>(items: &mut Vec<T>, index: usize, item: T) {
    if items.len() == items.capacity() {
        items.reserve_exact(GROWTH);
    }
    items.insert(index, item);
}

fn remove_tightly<T>(items: &mut Vec<T>, index: usize) {
    items.remove(index);
    if items.capacity() - items.len() > 2 * GROWTH {
        items.shrink_to_fit();
    }
}
