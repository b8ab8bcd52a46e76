//! Takes an array through its axes, one at a time or two as a tile.
//!
//! The first sweep reads the input, and the rest work in the output. Only an inverse real transform of
//! several axes cannot, since its output is smaller than its spectrum. It keeps that in scratch.

use super::hop::{Array, Hop, hops};
use super::port::Port;
use super::radices::has_radices;
use super::search::choose;
use super::ways::Axis;
use super::{Limits, Schedule, Sweep, block};
use crate::recipe::Recipe;
use crate::{Direction, Extent, Fft, Kind, Real, Result};
use gpu_std::stage::Buffer;

/// The sweeps of a transform, in order. There is always one, if only to copy.
#[derive(Clone, Debug)]
pub struct Route {
    extents: [Extent; 2],
    scratch_len: usize,
    sweeps: Vec<Sweep>,
}

impl Route {
    /// With `choice` 0, the planner's choice. With a higher one, each axis takes the way that is so far
    /// down its list, or else its last.
    pub fn new<T: Real>(fft: &Fft, limits: &Limits, choice: usize) -> Result<Self> {
        limits.check()?;
        let layouts = fft.layouts()?;
        let (input, output) =
            (Array::of(Buffer::Input, &layouts[0]), Array::of(Buffer::Output, &layouts[1]));
        let to_reals = fft.kind == Kind::Real && fft.direction == Direction::Inverse;
        let hops = hops(fft, &layouts, if to_reals { &input } else { &output });
        let through =
            |middle: &Array| sweeps::<T>(&hops, [&input, middle, &output], limits, choice);
        let sweeps = match &hops[..] {
            // Rows of n/2 + 1 values straddle sectors, so it may pay to store the first axis as rows.
            [first, .., last] if to_reals => {
                let layouts = [None, Some(first.axis)];
                let ways = layouts
                    .map(|fastest| through(&Array::in_scratch(&last.counts, &input, fastest)));
                choose::<T>(ways.into(), limits, choice)
            }
            _ => through(&output),
        };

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

/// The sweeps from the first array to the last, through the one between.
fn sweeps<T>(
    hops: &[Hop],
    [input, middle, output]: [&Array; 3],
    limits: &Limits,
    choice: usize,
) -> Vec<Sweep> {
    let reserved = if middle.buffer == Buffer::Scratch { middle.pitch } else { 0 };
    let ends = |first: usize, count: usize| {
        [
            if first == 0 { input } else { middle },
            if first + count == hops.len() { output } else { middle },
        ]
    };
    let (mut sweeps, mut number) = (Vec::new(), 0);
    while let Some(hop) = hops.get(number) {
        let next = hops.get(number + 1);
        if let Some(tile) = next.and_then(|next| tile::<T>([hop, next], ends(number, 2), limits)) {
            sweeps.push(tile);
            number += 2;
        } else {
            let ports = hop.ports(ends(number, 1), None);
            let ways = Axis { line: hop.line.clone(), ports, reserved }.ways::<T>(limits);
            sweeps.extend(choose::<T>(ways, limits, choice));
            number += 1;
        }
    }
    sweeps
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
