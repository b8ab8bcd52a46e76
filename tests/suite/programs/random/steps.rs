//! Draws the views and transforms that suit a shape.

use crate::programs::step::Step;
use crate::support::draw::{kind, length};
use fastrand::Rng;
use ptxfft::program::Reduction::{self, *};
use ptxfft::program::{Edge, Transform};
use ptxfft::{Direction, Kind, Norm, Type};

pub const REDUCTIONS: [Reduction; 7] = [Sum, Mean, MeanError, Max, Min, ArgMax, ArgMin];

const MOST_AXES: usize = 5;

/// Any view of a shape with at least one axis. It has at most about `growth` times as many elements.
pub fn view(random: &mut Rng, shape: &[usize], growth: usize) -> Step {
    let (rank, axis, by) = (shape.len(), random.usize(..shape.len()), random.usize(..shape.len()));
    let (whole, reach) = (shape[axis], shape[axis] as isize);
    let spare = (growth - 1) * whole;
    match random.u8(..13) {
        0 | 1 => {
            let start = if random.bool() { 0 } else { random.usize(..whole.div_ceil(2)) };
            let range = start..random.usize(whole.div_ceil(2)..=whole);
            Step::Slice { axis, range, step: random.choice([1, 1, 2, 3]).unwrap() }
        }
        2 => Step::Flip { axis },
        3 | 4 => {
            let added = length(random, whole..=whole + spare + 1) - whole;
            let before = if random.bool() { 0 } else { random.usize(..=added) };
            Step::Pad { axis, before, after: added - before }
        }
        5 => Step::Window {
            axis,
            start: random.isize(-reach..=reach),
            length: length(random, whole.div_ceil(2)..=whole + spare),
            edge: random.choice([Edge::Zero, Edge::Wrap]).unwrap(),
        },
        6 if random.bool() => Step::Roll { axis, shift: reach / 2 },
        6 => Step::Roll { axis, shift: random.isize(-2 * reach..=2 * reach) },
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

/// Any transform that a shape has.
pub fn transform(random: &mut Rng, shape: &[usize]) -> Transform {
    let axes = axes(random, shape.len());
    let kind = match if random.u8(..3) == 0 { Kind::Complex } else { kind(random) } {
        Kind::Cosine(Type::I) if axes.iter().any(|&axis| shape[axis] == 1) => Kind::Sine(Type::I),
        kind => kind,
    };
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
