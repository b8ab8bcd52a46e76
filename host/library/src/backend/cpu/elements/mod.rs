//! Element-wise work on the CPU: finding elements in memory, and evaluating expressions over them.

mod arrays;
mod evaluator;
mod pool;
mod region;
mod runs;
mod stage;
mod stripes;

pub use arrays::{Arrays, Common, Sources, Values};
pub use evaluator::{BLOCK, Evaluator};
pub use pool::Lease;
pub use region::{PIECE, Region};

/// The real numbers in an element.
pub fn parts(complex: bool) -> usize {
    1 + usize::from(complex)
}
