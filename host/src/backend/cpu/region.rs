//! Pads, cuts and broadcasts arrays in C order.

use std::ops::Range;

/// An array that lies in another of the same rank, the whole. It wraps around at the whole's ends, so
/// an axis of length 1 there is broadcast.
pub struct Region(Vec<Axis>);

struct Axis {
    length: usize,
    whole: usize,
    start: usize,
}

impl Region {
    /// A region whose first element is at `start(axis)` along each axis of the whole.
    pub fn new(shape: &[usize], whole: &[usize], start: impl Fn(usize) -> usize) -> Self {
        let axis = |axis| Axis { length: shape[axis], whole: whole[axis], start: start(axis) };
        Self((0..shape.len()).map(axis).collect())
    }

    /// The number of its elements.
    pub fn len(&self) -> usize {
        self.0.iter().map(|axis| axis.length).product()
    }

    /// The number of the whole's elements.
    pub fn whole_len(&self) -> usize {
        self.0.iter().map(|axis| axis.whole).product()
    }

    /// Visits each run of elements that are neighbours in both, with its place here and in the whole.
    pub fn for_each_run(&self, mut visit: impl FnMut(Range<usize>, Range<usize>)) {
        let Some((last, others)) = self.0.split_last() else { return };
        for row in 0..self.len() / last.length {
            let (mut rest, mut origin, mut stride) = (row, 0, last.whole);
            for axis in others.iter().rev() {
                origin += (axis.start + rest % axis.length) % axis.whole * stride;
                (rest, stride) = (rest / axis.length, stride * axis.whole);
            }
            let mut done = 0;
            while done < last.length {
                let column = (last.start + done) % last.whole;
                let len = (last.length - done).min(last.whole - column);
                let (here, there) = (row * last.length + done, origin + column);
                visit(here..here + len, there..there + len);
                done += len;
            }
        }
    }
}
