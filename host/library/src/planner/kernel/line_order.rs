//! The order in which a kernel takes the lines of an array.

use super::lines::{Dimension, Lines};
use super::view::StridedView;
use crate::planner::task::{Index, Variable};

/// How a kernel numbers its lines, in any array. Each dimension is an axis and its count. An axis that
/// comes twice is cut into two digits, of which the first is the low one.
#[derive(Clone, Debug, Default)]
pub struct LineOrder {
    pub axis: usize,
    /// A tile's other axis. It is the only inner dimension, but for that of a stack.
    pub tile_axis: Option<usize>,
    pub inner: Vec<(usize, usize)>,
    pub outer: Vec<(usize, usize)>,
}

impl LineOrder {
    /// Where the lines lie in a view.
    pub fn lines_in(&self, view: &StridedView) -> Lines {
        let &StridedView { buffer, origin, pitch, iteration_stride, encoding, is_computed, .. } =
            view;
        let mut strides = view.strides.clone();
        let mut dimension = |&(axis, count): &(usize, usize)| {
            let dimension = Dimension { count: count as u64, stride: strides[axis] };
            strides[axis] = dimension.span();
            dimension
        };
        Lines {
            origin,
            inner: self.inner.iter().map(&mut dimension).collect(),
            outer: self.outer.iter().map(&mut dimension).collect(),
            iteration_stride,
            encoding,
            is_computed,
            ..Lines::of_one_line(buffer, view.strides[self.axis], pitch)
        }
    }

    /// That of a tile's lines, if a unit has so many tiles along an axis. They come first if they are `abreast`.
    pub fn stacked(mut self, axis: usize, tiles: usize, abreast: bool) -> Self {
        let at = self.outer.iter().position(|it| it.0 == axis).expect("the axis has several tiles");
        let (_, count) = self.outer.remove(at);
        self.outer.insert(0, (axis, count / tiles));
        (if abreast { &mut self.inner } else { &mut self.outer }).insert(0, (axis, tiles));
        self
    }

    /// Lines that are numbered in `their` order, in this one. Both orders have the same axes.
    pub fn renumbered(&self, lines: &Lines, their: &Self) -> Lines {
        let theirs =
            their.inner.iter().chain(&their.outer).zip(lines.inner.iter().chain(&lines.outer));
        let dimensions = |axes: &[(usize, usize)]| {
            let same = |axis| theirs.clone().find(|&(known, _)| known == axis);
            axes.iter().filter_map(same).map(|(_, &dimension)| dimension).collect()
        };
        Lines { inner: dimensions(&self.inner), outer: dimensions(&self.outer), ..lines.clone() }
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
        let (mut passed, mut weight, mut digits) = (1, 1, None::<Index>);
        for &(axis, count) in self.inner.iter().chain(&cut).chain(&self.outer) {
            if variable == Variable::Axis(axis) && axis != self.axis {
                let digit = line.quotient(passed).remainder(count as i64) * weight;
                (digits, weight) =
                    (Some(digits.unwrap_or_default() + digit), weight * count as i64);
            }
            passed *= count as i64;
        }
        if variable == Variable::Item { Some(line.quotient(passed)) } else { digits }
    }
}
