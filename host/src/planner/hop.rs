//! The order of an array's axes, and the lines that it has along each.

use super::line::Line;
use super::port::{Digit, Port};
use crate::{Direction, Fft, Kind, Layout};
use gpu_std::stage::Buffer;

/// One item in memory. Distances count real numbers.
pub struct Array {
    pub buffer: Buffer,
    origin: i64,
    strides: Vec<i64>,
    pub pitch: i64,
}

/// The transform along one axis, and the lengths of the array's axes as it starts.
pub struct Hop {
    pub axis: usize,
    pub line: Line,
    pub counts: Vec<u64>,
}

/// The order of the axes, which puts side by side the two that could be a tile of `array`.
fn order(fft: &Fft, array: &Array) -> Vec<usize> {
    let halved = fft.halved_axis();
    let changes = |&axis: &usize| fft.shape[axis] > 1 || kind_along(fft, axis) != Kind::Complex;
    let mut axes: Vec<_> = fft.axes.iter().copied().filter(changes).collect();
    axes.sort_by_key(|&axis| (Some(axis) != halved, array.strides[axis].abs()));
    match (halved, fft.direction) {
        (Some(_), Direction::Inverse) => axes.reverse(),
        // A tile that goes down its columns first loads whole rows.
        (None, _) if axes.len() > 1 => axes.swap(0, 1),
        _ => {}
    }
    axes
}

/// A real transform is complex along all its axes but one.
fn kind_along(fft: &Fft, axis: usize) -> Kind {
    if fft.halved_axis().is_some_and(|halved| halved != axis) { Kind::Complex } else { fft.kind }
}

/// A hop for each axis that changes anything. If none does, one along a spare axis makes a copy.
pub fn hops(fft: &Fft, [input, output]: &[Layout; 2], array: &Array) -> Vec<Hop> {
    let with_spare =
        |lengths: &[usize]| Vec::from_iter(lengths.iter().chain(&[1]).map(|&n| n as u64));
    let [lengths, given, wanted] =
        [&fft.shape, &input.shape, &output.shape].map(|shape| with_spare(shape));
    let mut counts: Vec<u64> =
        given.iter().zip(&lengths).map(|(&given, &n)| given.min(n)).collect();
    if let (Some(axis), Direction::Inverse) = (fft.halved_axis(), fft.direction) {
        counts[axis] = counts[axis].min(lengths[axis] / 2 + 1);
    }
    let axes = order(fft, array);
    if axes.is_empty() {
        return vec![Hop { axis: fft.shape.len(), line: Line::copy(input.extent.complex), counts }];
    }
    let hop = |(number, &axis): (usize, &usize)| {
        let scale = if number + 1 == axes.len() { fft.scale() } else { 1.0 };
        let line =
            Line::of(fft, kind_along(fft, axis), lengths[axis] as i64, counts[axis] as i64, scale);
        let hop = Hop { axis, line, counts: counts.clone() };
        counts[axis] = wanted[axis];
        hop
    };
    axes.iter().enumerate().map(hop).collect()
}

impl Hop {
    /// Lines are numbered from the axis of the smallest stride, or from a tile's other axis.
    pub fn ports(&self, arrays: [&Array; 2], partner: Option<usize>) -> [Port; 2] {
        let nearness = |axis: usize| {
            let strides = arrays.iter().map(|array| array.strides[axis].abs());
            strides.filter(|&stride| stride > 0).min()
        };
        let mut others: Vec<_> =
            (0..self.counts.len()).filter(|&axis| self.counts[axis] > 1).collect();
        others.retain(|&axis| axis != self.axis);
        others.sort_by_key(|&axis| (Some(axis) != partner, nearness(axis)));
        let inner = match partner {
            Some(_) => 1,
            None => others.partition_point(|&axis| nearness(axis) < nearness(self.axis)),
        };
        arrays.map(|&Array { buffer, origin, ref strides, pitch }| {
            let digit = |&axis: &usize| Digit { count: self.counts[axis], stride: strides[axis] };
            let [inner, outer] =
                [&others[..inner], &others[inner..]].map(|axes| axes.iter().map(digit).collect());
            Port { buffer, origin, stride: strides[self.axis], inner, outer, pitch }
        })
    }
}

impl Array {
    /// With the spare axis of length 1.
    pub fn of(buffer: Buffer, layout: &Layout) -> Self {
        let reals = |elements: isize| elements as i64 * layout.extent.parts() as i64;
        let strides = layout.strides.iter().chain(&[1]).map(|&stride| reals(stride)).collect();
        Self {
            buffer,
            origin: reals(layout.origin as isize),
            strides,
            pitch: reals(layout.extent.pitch as isize),
        }
    }

    /// Complex values with no gaps, whose axes are in the order of another array's but for the `fastest`.
    pub fn in_scratch(counts: &[u64], like: &Self, fastest: Option<usize>) -> Self {
        let mut axes: Vec<_> = (0..counts.len()).rev().collect();
        axes.sort_by_key(|&axis| (Some(axis) != fastest, like.strides[axis].abs()));
        let (mut strides, mut pitch) = (vec![0; counts.len()], 2);
        for axis in axes {
            strides[axis] = pitch;
            pitch *= counts[axis] as i64;
        }
        Self { buffer: Buffer::Scratch, origin: 0, strides, pitch }
    }
}
