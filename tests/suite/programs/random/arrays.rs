//! Draws shapes, and the arrays that a program starts and ends with.

use crate::programs::step::{Input, Numbers};
use crate::programs::storage::{Storage, rounded};
use crate::support::Precision;
use crate::support::draw::{length, strides};
use fastrand::Rng;
use ptxfft::{Complex, Format};

/// One to four axes, with at most about so many points.
pub fn shape(random: &mut Rng, points: usize) -> Vec<usize> {
    let (mut shape, mut room) = (Vec::new(), points);
    for _ in 1..random.choice([1, 1, 2, 2, 2, 3, 3, 4]).unwrap() {
        shape.push(length(random, 1..=(room / 2).max(1)));
        room /= shape[shape.len() - 1];
    }
    shape.push(length(random, room.div_ceil(2)..=room));
    random.shuffle(&mut shape);
    shape
}

/// A shape that broadcasts to this one. Often it is the same.
pub fn shape_within(random: &mut Rng, shape: &[usize]) -> Vec<usize> {
    if random.bool() {
        return shape.to_vec();
    }
    let kept = &shape[random.usize(..shape.len().max(1))..];
    kept.iter().map(|&length| if random.u8(..3) == 0 { 1 } else { length }).collect()
}

pub fn numbers(random: &mut Rng, count: usize, complex: bool) -> Numbers {
    let mut part = |exists: bool| if exists { 2.0 * random.f64() - 1.0 } else { 0.0 };
    Numbers {
        values: (0..count).map(|_| Complex::new(part(true), part(complex))).collect(),
        complex,
    }
}

/// Any format and strides, and any gap between the items. Often it is dense, and in the plan's precision.
pub fn output(random: &mut Rng, shape: &[usize], complex: bool, precision: Precision) -> Storage {
    let other = random.choice(Format::ALL).filter(|_| random.u8(..3) == 0);
    let mut storage = Storage::dense(shape, complex, other.unwrap_or(precision.format()));
    if random.u8(..3) == 0 {
        storage.strides = strides(random, shape);
        storage.pitch = storage.span() + random.usize(..4);
    }
    storage
}

/// The same, but its elements and its items may also overlap. Small integers make ties.
pub fn input(random: &mut Rng, shape: &[usize], complex: bool, precision: Precision) -> Input {
    let mut storage = output(random, shape, complex, precision);
    if !shape.is_empty() && random.u8(..8) == 0 {
        storage.strides[random.usize(..shape.len())] = random.isize(-1..=2);
    }
    storage.pitch = match random.u8(..10) {
        0 | 1 => 0,
        2 => random.usize(1..=storage.span()),
        _ => storage.pitch,
    };
    let input = Input::new(storage, random.u64(..1000));
    let whole_range = rounded(f64::MAX, input.storage.format);
    match random.u8(..4) {
        0 => Input { amplitude: 3.0, ..input },
        1 if whole_range <= u32::MAX.into() => Input { amplitude: whole_range, ..input },
        _ => input,
    }
}
