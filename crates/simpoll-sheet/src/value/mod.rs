//! Sizes and dates as people write them.

mod moment;
mod size;

pub use moment::Moment;
pub use size::{Size, Unit};
