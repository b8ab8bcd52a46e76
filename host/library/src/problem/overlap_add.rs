//! The sum of weighted segments that overlap.

use super::{Extent, LONGEST, Layout};
use crate::{Complex, Error, Result};
use std::sync::Arc;

/// Joins segments into a stream. With K = [`depth`](Self::depth), an item is K segments in and a hop
/// out, and the next starts one segment later. Value i of item m is
///
/// `Σ weights[k·hop + i]·segment[m + K − 1 − k][k·hop + i]`.
#[derive(Clone, Debug, PartialEq)]
pub struct OverlapAdd {
    /// For the start of each segment. Real segments take only their real parts.
    pub weights: Arc<[Complex<f64>]>,
    /// The values of a segment in the input. Any beyond the weights are ignored.
    pub length: usize,
    /// From the start of one segment to the start of the next, in the output.
    pub hop: usize,
    /// Whether the segments and the output are complex.
    pub complex: bool,
}

impl OverlapAdd {
    /// The most segments that cover one value of the output.
    pub fn depth(&self) -> usize {
        self.weights.len().div_ceil(self.hop.max(1))
    }

    /// The memory of one item's input and output, or what is wrong with the problem.
    pub fn extents(&self) -> Result<[Extent; 2]> {
        let Self { length, hop, complex, .. } = *self;
        Error::check_range("the length of a segment", length, 1..=LONGEST)?;
        Error::check_range("the number of weights", self.weights.len(), 1..=length)?;
        Error::check_range("the hop between segments", hop, 1..=self.weights.len())?;
        let segments = Layout::new(&[self.depth(), length], None, complex)?.extent;
        Ok([Extent { pitch: length, ..segments }, Extent::dense(hop, complex)])
    }
}
