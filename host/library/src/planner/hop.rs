//! The order of an array's axes, and the lines that it has along each.

use super::array::Array;
use super::leg::Leg;
use super::line::Line;
use super::port::{Digit, Port};
use super::radices::has_radices;
use crate::{Direction, Fft, Kind, Layout};

/// How a sweep numbers its lines, in any array. Each digit is an axis and its count.
#[derive(Clone, Debug, Default)]
pub struct Numbering {
    axis: usize,
    inner: Vec<(usize, u64)>,
    /// For overlap-save, a digit between the others that counts the blocks of a line. Else 0.
    pub blocks: u64,
    outer: Vec<(usize, u64)>,
}

/// The transform along one axis, and the lengths of the array's axes as it starts.
#[derive(Clone)]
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
pub fn hops(fft: &Fft, [input, _]: &[Layout; 2], array: &Array) -> Vec<Hop> {
    let lengths: Vec<_> = fft.shape.iter().chain(&[1]).map(|&n| n as u64).collect();
    let given = Array::counts(input);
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
        counts = hop.counts_after();
        hop
    };
    axes.iter().enumerate().map(hop).collect()
}

impl Hop {
    /// The lengths of the array's axes once it is done.
    pub fn counts_after(&self) -> Vec<u64> {
        let mut counts = self.counts.clone();
        counts[self.axis] = self.line.store.elements() as u64;
        counts
    }

    /// The lines that it would have in a tile with another axis, if that could be one.
    pub fn lines_beside(&self, axis: usize, capacity: u32) -> Option<u32> {
        let lines = self.counts[axis];
        (axis != self.axis && (2..=2 * u64::from(capacity)).contains(&lines))
            .then_some(lines as u32)
    }

    /// Its leg in a tile with another axis, with that leg's lines and its ports, if it needs no padding.
    pub fn tile_leg(
        &self,
        partner: usize,
        arrays: [&Array; 2],
        capacity: u32,
    ) -> Option<((Leg, u32), [Port; 2])> {
        let lines = self.lines_beside(partner, capacity)?;
        let (line, ports) = self.placed(arrays, Some(partner));
        let line = line.halved();
        has_radices(line.length as usize).then(|| ((line.leg(line.length), lines), ports))
    }

    /// Its line, and its ports in two arrays. Lines are numbered from the axis of the smallest stride,
    /// or from a tile's other axis.
    pub fn placed(&self, arrays: [&Array; 2], partner: Option<usize>) -> (Line, [Port; 2]) {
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
        let digits = |axes: &[usize]| axes.iter().map(|&axis| (axis, self.counts[axis])).collect();
        let (inner, outer) = (digits(&others[..inner]), digits(&others[inner..]));
        let lines = Numbering { axis: self.axis, inner, outer, blocks: self.line.lines.blocks };
        let ports = arrays.map(|array| lines.port(array));
        (Line { lines, ..self.line.clone() }, ports)
    }
}

impl Numbering {
    pub fn port(&self, array: &Array) -> Port {
        let &Array { buffer, origin, ref strides, pitch, lap, encoding } = array;
        let digit = |&(axis, count): &(usize, u64)| Digit { count, stride: strides[axis] };
        let blocks = (self.blocks > 0).then_some(Digit { count: self.blocks, stride: 0 });
        let inner = self.inner.iter().map(digit).collect();
        let outer = blocks.into_iter().chain(self.outer.iter().map(digit)).collect();
        Port {
            origin,
            inner,
            outer,
            lap,
            encoding,
            ..Port::of_one_line(buffer, strides[self.axis], pitch)
        }
    }
}
