//! Pads, cuts and broadcasts arrays in C order.

use std::ops::Range;

/// An array that lies in another of the same rank, the whole.
pub struct Region {
    axes: Vec<Axis>,
    wraps: bool,
}

#[derive(Clone, Copy)]
struct Axis {
    length: usize,
    whole: usize,
    start: isize,
}

impl Region {
    /// A region whose first element is at `start(axis)` along each axis of the whole. It wraps around at
    /// the whole's ends, so an axis of length 1 there is broadcast.
    pub fn new(shape: &[usize], whole: &[usize], start: impl Fn(usize) -> isize) -> Self {
        let axis = |axis| Axis { length: shape[axis], whole: whole[axis], start: start(axis) };
        let mut axes: Vec<_> = (0..shape.len()).map(axis).collect();
        // A last axis that is taken as it is makes the runs longer.
        while let [.., outer, Axis { length, whole, start: 0 }] = &mut axes[..]
            && length == whole
        {
            outer.length *= *length;
            outer.whole *= *length;
            outer.start *= *length as isize;
            axes.pop();
        }
        Self { axes, wraps: true }
    }

    /// Leaves out the elements that are beyond the whole's ends.
    pub fn clipped(self) -> Self {
        Self { wraps: false, ..self }
    }

    /// The number of its elements.
    pub fn len(&self) -> usize {
        self.axes.iter().map(|axis| axis.length).product()
    }

    /// The number of the whole's elements.
    pub fn whole_len(&self) -> usize {
        self.axes.iter().map(|axis| axis.whole).product()
    }

    /// Visits each run of elements that are neighbours in both, with its place here and in the whole.
    pub fn for_each_run(&self, mut visit: impl FnMut(Range<usize>, Range<usize>)) {
        let Some((last, others)) = self.axes.split_last() else { return };
        'rows: for row in 0..self.len() / last.length {
            let (mut rest, mut origin, mut stride) = (row, 0, last.whole);
            for axis in others.iter().rev() {
                let Some(index) = self.index(axis, rest % axis.length) else { continue 'rows };
                origin += index * stride;
                (rest, stride) = (rest / axis.length, stride * axis.whole);
            }
            let mut done = if self.wraps { 0 } else { last.start.min(0).unsigned_abs() };
            while let Some(column) = self.index(last, done).filter(|_| done < last.length) {
                let len = (last.length - done).min(last.whole - column);
                let (here, there) = (row * last.length + done, origin + column);
                visit(here..here + len, there..there + len);
                done += len;
            }
        }
    }

    /// The index in the whole of an index here.
    fn index(&self, axis: &Axis, here: usize) -> Option<usize> {
        let (there, whole) = (axis.start + here as isize, axis.whole as isize);
        (self.wraps || (0..whole).contains(&there)).then(|| there.rem_euclid(whole) as usize)
    }
}
