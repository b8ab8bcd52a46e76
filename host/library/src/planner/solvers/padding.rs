//! Chooses a fast length for a transform that may be padded, as a convolution's may.

use super::transform::bluestein::padded_lengths;
use crate::planner::schedule::cost::work_estimate;

/// A line too long for a block is padded to a multiple of this, so that it splits well.
const LONG_GRAIN: u32 = 256;

/// The length of at least `least` that looks cheapest, in a block of this `capacity` if any fits one.
pub fn cheap_length(least: u32, capacity: u32) -> u32 {
    let fitting = padded_lengths(least).into_iter().filter(|&length| length <= capacity);
    let long = || LONG_GRAIN * padded_lengths(least.div_ceil(LONG_GRAIN))[0];
    fitting.min_by_key(|&length| work_estimate(length)).unwrap_or_else(long)
}
