//! Draws the views and transforms that suit a shape.

use crate::programs::step::Step;
use crate::support::draw::{kind, length};
use fastrand::Rng;
use ptxfft::program::Reduction::{self, *};
use ptxfft::program::{Edge, Transform};
use ptxfft::{Direction, Kind, Norm};

pub const REDUCTIONS: [Reduction; 7] = [Sum, Mean, MeanError, Max, Min, ArgMax, ArgMin];

const MOST_AXES: usize = 5;

/// Any view of a shape with at least one axis. It has at most about `growth` times as many elements.
pub fn view(random: &mut Rng, shape: &[usize], growth: usize) -> Step {
    let (rank, axis, by) = (shape.len(), random.usize(..shape.len()), random.usize(..shape.len()));
    let (whole, reach) = (shape[axis], shape[axis] as isize);
    match random.u8(..13) {
        0..7 => view_along(random, axis, whole, growth),
        7 if by != axis => Step::Shear { axis, by, step: random.isize(-reach..=reach) },
        8 if rank < MOST_AXES => {
            let length = length(random, 1..=whole);
            Step::Frames { axis, length, hop: random.usize(length.div_ceil(growth)..=length + 2) }
        }
        9 if rank < MOST_AXES => {
            let spread = |&length: &usize| if length == 1 { random.usize(1..=2) } else { length };
            let spread: Vec<_> = shape.iter().map(spread).collect();
            Step::Broadcast([vec![random.usize(1..=growth)], spread].concat())
        }
        10 if rank > 1 => Step::Permute(order(random, rank)),
        _ => Step::Reshape(reshaped(random, shape, axis)),
    }
}

/// A view that changes only one axis, whose length is `whole`.
pub fn view_along(random: &mut Rng, axis: usize, whole: usize, growth: usize) -> Step {
    let (reach, half) = (whole as isize, whole.div_ceil(2));
    match random.u8(..8) {
        0 | 1 => {
            let start = if random.bool() { 0 } else { random.usize(..half) };
            let range = start..random.usize(half..=whole);
            Step::Slice { axis, range, step: random.choice([1, 1, 2, 3]).unwrap() }
        }
        2 => Step::Flip { axis },
        3 | 4 => {
            let added = length(random, whole..=growth * whole + 1) - whole;
            let before = if random.bool() { 0 } else { random.usize(..=added) };
            Step::Pad { axis, before, after: added - before }
        }
        5 => Step::Window {
            axis,
            start: random.isize(-reach..=reach),
            length: length(random, half..=growth * whole),
            edge: random.choice([Edge::Zero, Edge::Wrap]).unwrap(),
        },
        6 => Step::Roll { axis, shift: reach / 2 },
        _ => Step::Roll { axis, shift: random.isize(-2 * reach..=2 * reach) },
    }
}

/// Splits an axis, joins it to the next, or deals out all the factors anew.
fn reshaped(random: &mut Rng, shape: &[usize], axis: usize) -> Vec<usize> {
    let (mut shape, way) = (shape.to_vec(), random.u8(..3));
    let mut split = |length: usize| {
        let factors: Vec<_> =
            (1..=length).filter(|&factor| length.is_multiple_of(factor)).collect();
        let factor = random.choice(factors).unwrap();
        [factor, length / factor]
    };
    match way {
        0 if shape.len() < MOST_AXES => drop(shape.splice(axis..=axis, split(shape[axis]))),
        1 if axis + 1 < shape.len() => shape[axis] *= shape.remove(axis + 1),
        _ => shape = split(shape.iter().product()).into(),
    }
    shape
}

fn order(random: &mut Rng, rank: usize) -> Vec<usize> {
    let mut order: Vec<_> = (0..rank).collect();
    random.shuffle(&mut order);
    order
}

/// At least one. Often they are the last ones.
pub fn axes(random: &mut Rng, rank: usize) -> Vec<usize> {
    let order = if random.bool() { (0..rank).collect() } else { order(random, rank) };
    order[random.usize(..rank)..].to_vec()
}

pub fn transform(random: &mut Rng, rank: usize) -> Transform {
    let axes = axes(random, rank);
    let kind = if random.u8(..3) == 0 { Kind::Complex } else { kind(random) };
    let direction = random.choice([Direction::Forward, Direction::Inverse]).unwrap();
    let norm = random.choice([Norm::Backward, Norm::Ortho, Norm::Forward]).unwrap();
    Transform { kind, axes, direction, norm }
}

/// The real length that an inverse real transform is asked for, given so many bins.
pub fn real_length(random: &mut Rng, bins: usize) -> Option<usize> {
    match random.u8(..4) {
        0 | 1 if bins > 1 => None,
        2 => Some(2 * bins - 1),
        _ => Some(length(random, bins..=2 * bins + 3)),
    }
}
