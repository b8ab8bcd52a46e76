//! The order in which a kernel takes the lines of an array.

use super::lines::{Dimension, Lines};
use super::view::StridedView;

/// How a kernel numbers its lines, in any array. Each dimension is an axis and its count.
#[derive(Clone, Debug, Default)]
pub struct LineOrder {
    pub axis: usize,
    pub inner: Vec<(usize, u64)>,
    /// For overlap-save, a dimension between the others that counts the blocks of a line. Else 0.
    pub blocks: u64,
    pub outer: Vec<(usize, u64)>,
}

impl LineOrder {
    /// Where the lines lie in a view.
    pub fn lines_in(&self, view: &StridedView) -> Lines {
        let &StridedView { buffer, origin, ref strides, pitch, iteration_stride, encoding } = view;
        let dimension = |&(axis, count): &(usize, u64)| Dimension { count, stride: strides[axis] };
        let blocks = (self.blocks > 0).then_some(Dimension { count: self.blocks, stride: 0 });
        let inner = self.inner.iter().map(dimension).collect();
        let outer = blocks.into_iter().chain(self.outer.iter().map(dimension)).collect();
        Lines {
            origin,
            inner,
            outer,
            iteration_stride,
            encoding,
            ..Lines::of_one_line(buffer, strides[self.axis], pitch)
        }
    }
}
