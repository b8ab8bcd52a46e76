//! The few lengths that shared kernels are padded to, and the convolution that runs on them.

use crate::planner::kernel::{Op, SharedOp};
use crate::planner::solvers::transform::bluestein::{Pruning, Tables};
use gpu_kernels::layout::Subtransforms;

/// The shortest length of at least `least` that is a power of two times one of these odd numbers.
pub fn at_least(least: u32, odd_parts: &[u32]) -> u32 {
    let shortest = |odd: &u32| odd * least.div_ceil(*odd).next_power_of_two();
    odd_parts.iter().map(shortest).min().expect("there is an odd part")
}

/// The one that comes before such a length.
pub fn before(length: u32, odd_parts: &[u32]) -> u32 {
    let longest = |odd: &u32| Some(odd << ((length - 1) / odd).checked_ilog2()?);
    odd_parts.iter().filter_map(longest).max().unwrap_or(0)
}

/// What Bluestein's algorithm does to `n` values in a block, between its two products with the chirp.
pub fn convolution(n: u32, pruning: Pruning, padded: u32) -> Vec<SharedOp> {
    let Tables { filter: table, .. } = Tables::new(n, pruning, vec![padded]);
    let filter = Op::Multiply { table, subtransforms: Subtransforms::single(), bound: None };
    [Op::Fft, filter, Op::Conjugate, Op::Fft, Op::Conjugate].map(SharedOp::Plain).into()
}
