//! Takes an array through its axes, one at a time or two as a tile.
//!
//! The first sweep reads the input, and the rest work in the output. Only an inverse real transform of
//! several axes cannot, since its output is smaller than its spectrum. It keeps that in scratch.

use super::line::Line;
use super::port::{Digit, Port};
use super::radices::has_radices;
use super::ways::Axis;
use super::{Limits, Schedule, Sweep, block};
use crate::recipe::Recipe;
use crate::{Direction, Extent, Fft, Kind, Layout, Real, Result};
use gpu_std::stage::Buffer;

/// The sweeps of a transform, in order. There is always one, if only to copy.
#[derive(Clone, Debug)]
pub struct Route {
    extents: [Extent; 2],
    scratch_len: usize,
    sweeps: Vec<Sweep>,
}

/// One item in memory. Distances count real numbers.
struct Array {
    buffer: Buffer,
    origin: i64,
    strides: Vec<i64>,
    pitch: i64,
}

/// The transform along one axis, and the lengths of the array's axes as it starts.
struct Hop {
    axis: usize,
    line: Line,
    counts: Vec<u64>,
}

impl Route {
    /// With `rank` 0, the planner's choice. With a higher one, each axis takes the way that is so far
    /// down its list, or else its last.
    pub fn new<T: Real>(fft: &Fft, limits: &Limits, rank: usize) -> Result<Self> {
        limits.check()?;
        let layouts = fft.layouts()?;
        let (input, output) =
            (Array::of(Buffer::Input, &layouts[0]), Array::of(Buffer::Output, &layouts[1]));
        let to_reals = fft.kind == Kind::Real && fft.direction == Direction::Inverse;
        let hops = hops(fft, &layouts, if to_reals { &input } else { &output });
        let middle = match hops.last() {
            Some(last) if to_reals && hops.len() > 1 => &Array::in_scratch(&last.counts, &input),
            _ => &output,
        };
        let reserved = if middle.buffer == Buffer::Scratch { middle.pitch } else { 0 };
        let ends = |first: usize, count: usize| {
            [
                if first == 0 { &input } else { middle },
                if first + count == hops.len() { &output } else { middle },
            ]
        };

        let (mut sweeps, mut number) = (Vec::new(), 0);
        while let Some(hop) = hops.get(number) {
            let tile = hops
                .get(number + 1)
                .and_then(|next| tile::<T>([hop, next], ends(number, 2), limits));
            if let Some(tile) = tile {
                sweeps.push(tile);
                number += 2;
                continue;
            }
            let ports = hop.ports(ends(number, 1), None);
            let mut ways = Axis { line: hop.line.clone(), ports, reserved }.ways::<T>(limits);
            sweeps.append(&mut ways.swap_remove(rank.min(ways.len() - 1)));
            number += 1;
        }

        let ports = sweeps.iter().flat_map(|sweep| &sweep.ports);
        let pitch =
            ports.filter(|port| port.buffer == Buffer::Scratch).map(|port| port.pitch).max();
        let pitch = pitch.unwrap_or(0);
        let sweeps = sweeps.into_iter().map(|sweep| sweep.with_scratch_pitch(pitch)).collect();
        Ok(Self {
            extents: layouts.map(|layout| layout.extent),
            scratch_len: pitch as usize / 2,
            sweeps,
        })
    }

    /// One for each launch.
    pub fn sweeps(&self) -> &[Sweep] {
        &self.sweeps
    }

    /// Its recipe, with one of the [`ranked`](super::ranked) schedules for each sweep.
    ///
    /// # Panics
    /// May panic if a schedule is not one for its sweep.
    pub fn recipe<T: Real>(&self, schedules: &[Schedule], limits: &Limits) -> Recipe {
        let [input, output] = self.extents;
        let mut recipe =
            Recipe { input, output, scratch_len: self.scratch_len, ..Recipe::default() };
        for (sweep, schedule) in self.sweeps.iter().zip(schedules) {
            block::add::<T>(&mut recipe, sweep, schedule, limits);
        }
        recipe
    }
}

/// The axes in their order, which puts side by side the two that could be a tile of `array`.
fn hops(fft: &Fft, [input, output]: &[Layout; 2], array: &Array) -> Vec<Hop> {
    // A Fourier transform of one value changes nothing. With no axis left, one more makes a copy.
    let (halved, fourier) = (fft.halved_axis(), matches!(fft.kind, Kind::Complex | Kind::Real));
    let mut axes = fft.axes.clone();
    axes.retain(|&axis| fft.shape[axis] > 1 || !fourier || Some(axis) == halved);
    axes.sort_by_key(|&axis| (Some(axis) != halved, array.strides[axis].abs()));
    match (halved, fft.direction) {
        (Some(_), Direction::Inverse) => axes.reverse(),
        (None, _) if axes.len() > 1 => axes.swap(0, 1),
        (None, _) if axes.is_empty() => axes.push(fft.shape.len()),
        _ => {}
    }

    let with_spare =
        |lengths: &[usize]| Vec::from_iter(lengths.iter().chain(&[1]).map(|&n| n as u64));
    let [lengths, given, wanted] =
        [&fft.shape, &input.shape, &output.shape].map(|shape| with_spare(shape));
    let mut counts: Vec<u64> =
        given.iter().zip(&lengths).map(|(&given, &n)| given.min(n)).collect();
    if let (Some(axis), Direction::Inverse) = (halved, fft.direction) {
        counts[axis] = counts[axis].min(lengths[axis] / 2 + 1);
    }
    let hop = |(number, &axis): (usize, &usize)| {
        let kind = if fourier && Some(axis) != halved { Kind::Complex } else { fft.kind };
        let scale = if number + 1 == axes.len() { fft.scale() } else { 1.0 };
        let line = match axis < fft.shape.len() {
            true => Line::of(fft, kind, lengths[axis] as i64, counts[axis] as i64, scale),
            false => Line::copy(input.extent.complex),
        };
        let hop = Hop { axis, line, counts: counts.clone() };
        counts[axis] = wanted[axis];
        hop
    };
    axes.iter().enumerate().map(hop).collect()
}

/// Two axes in one sweep, if they fit a block and hold the array's neighbouring elements.
fn tile<T>([first, second]: [&Hop; 2], arrays: [&Array; 2], limits: &Limits) -> Option<Sweep> {
    let leg = |hop: &Hop, other: &Hop| {
        let (line, lines) = (hop.line.halved(), hop.counts[other.axis]);
        let leg = has_radices(line.length as usize).then(|| line.leg(line.length))?;
        let fits = u64::from(leg.room()) * lines <= limits.block_capacity::<T>() as u64;
        (fits && lines > 1).then_some((leg, lines as u32))
    };
    let legs = vec![leg(first, second)?, leg(second, first)?];
    let [source, _] = first.ports(arrays, Some(second.axis));
    let [_, target] = second.ports(arrays, Some(first.axis));
    let is_innermost = |port: &Port| {
        let nearest = port.stride.abs().min(port.inner[0].stride.abs());
        port.outer.iter().all(|digit| digit.stride == 0 || digit.stride.abs() >= nearest)
    };
    (is_innermost(&source) && is_innermost(&target)).then(|| Sweep::new([source, target], legs))
}

impl Hop {
    /// Lines are numbered from the axis of the smallest stride, or from a tile's other axis.
    fn ports(&self, arrays: [&Array; 2], partner: Option<usize>) -> [Port; 2] {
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
    fn of(buffer: Buffer, layout: &Layout) -> Self {
        let reals = |elements: isize| elements as i64 * layout.extent.parts() as i64;
        let strides = layout.strides.iter().chain(&[1]).map(|&stride| reals(stride)).collect();
        Self {
            buffer,
            origin: reals(layout.origin as isize),
            strides,
            pitch: reals(layout.extent.pitch as isize),
        }
    }

    /// Complex values with no gaps, whose axes are in the order of another array's.
    fn in_scratch(counts: &[u64], like: &Self) -> Self {
        let mut axes: Vec<_> = (0..counts.len()).rev().collect();
        axes.sort_by_key(|&axis| like.strides[axis].abs());
        let (mut strides, mut pitch) = (vec![0; counts.len()], 2);
        for axis in axes {
            strides[axis] = pitch;
            pitch *= counts[axis] as i64;
        }
        Self { buffer: Buffer::Scratch, origin: 0, strides, pitch }
    }
}
