//! The order in which a kernel takes the lines of an array.

use super::lines::{Dimension, Lines};
use super::view::StridedView;
use crate::planner::task::{Index, Variable};

/// How a kernel numbers its lines, in any array. Each dimension is an axis and its count.
#[derive(Clone, Debug, Default)]
pub struct LineOrder {
    pub axis: usize,
    /// A tile's other axis. It is the only inner dimension.
    pub tile_axis: Option<usize>,
    pub inner: Vec<(usize, usize)>,
    pub outer: Vec<(usize, usize)>,
}

impl LineOrder {
    /// Where the lines lie in a view.
    pub fn lines_in(&self, view: &StridedView) -> Lines {
        let &StridedView { buffer, origin, pitch, iteration_stride, encoding, is_computed, .. } =
            view;
        let dimension = |&(axis, count): &(usize, usize)| Dimension {
            count: count as u64,
            stride: view.strides[axis],
        };
        Lines {
            origin,
            inner: self.inner.iter().map(dimension).collect(),
            outer: self.outer.iter().map(dimension).collect(),
            iteration_stride,
            encoding,
            is_computed,
            ..Lines::of_one_line(buffer, view.strides[self.axis], pitch)
        }
    }

    /// The number of each element in the batch, if an array with this shape lies in the order of the lines.
    /// Along their own axis it has one element for each sub-transform.
    pub fn number(&self, shape: &[usize]) -> Index {
        let (at, cut) = (Index::axes(shape), [(self.axis, 1)]);
        let slowest_first = self.inner.iter().chain(&cut).chain(&self.outer).rev();
        slowest_first.fold(Index::unbounded(Variable::Item), |number, &(axis, _)| {
            number * shape[axis] as i64 + at[axis].clone()
        })
    }

    /// The item, or the coordinate along another axis, in terms of the number of the line, when each
    /// transform is cut into so many sub-transforms.
    pub fn coordinate(&self, variable: Variable, subtransforms: usize) -> Option<Index> {
        let (line, cut) = (Index::unbounded(Variable::Line), [(self.axis, subtransforms)]);
        let mut passed = 1;
        for &(axis, count) in self.inner.iter().chain(&cut).chain(&self.outer) {
            if variable == Variable::Axis(axis) && axis != self.axis {
                return Some(line.quotient(passed).remainder(count as i64));
            }
            passed *= count as i64;
        }
        (variable == Variable::Item).then(|| line.quotient(passed))
    }
}
