//! The sum of weighted segments that overlap.

use crate::program::{Array, Builder, LONGEST};
use crate::{Complex, Error, Extent, Layout, Program, Result, host_memory};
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

    pub(crate) fn program(&self) -> Result<Program> {
        let ([input, _], p) = (self.extents()?, Builder::new());
        let Self { length, hop, complex, .. } = *self;
        let (depth, weighted) = (self.depth(), self.weights.len());
        let segments = p.input_from(Array::new([input.span], complex).pitch(input.pitch));
        let weights = match complex {
            true => p.constant([weighted], &self.weights),
            false => {
                let real_parts = self.weights.iter().map(|weight| weight.re);
                p.constant([weighted], &host_memory::collect(real_parts)?)
            }
        };
        // The oldest segment gives its last hop, and each later one the hop before that.
        let (first, last) = ((depth - 1) * hop, (depth - 1) * length);
        let hops = segments.slice(0, first..last + hop).frames(0, hop, (length - hop).max(1));
        let values = hops.flip(0).reshape([depth * hop]).slice(0, 0..weighted);
        let terms = (weights * values).resize(0, depth * hop).reshape([depth, hop]);
        p.output_to(Array::new([1, hop], complex), terms.sum([0]));
        p.build()
    }
}
