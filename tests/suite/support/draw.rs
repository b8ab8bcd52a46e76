//! Trials drawn from a seed: any kind, lengths, axes and layout.

use super::{Trial, is_prime, is_smooth, kinds};
use fastrand::Rng;
use ptxfft::{Kind, Type};
use std::ops::RangeInclusive;

/// An array of one to four axes, and of at most about `points`.
pub fn any_trial(seed: u64, points: usize) -> Trial {
    let random = &mut Rng::with_seed(seed);
    let (mut shape, mut room) = (Vec::new(), points);
    for _ in 0..random.usize(1..=4) {
        shape.push(length(random, 1..=room));
        room = (room / shape[shape.len() - 1]).max(2);
    }
    random.shuffle(&mut shape);
    let mut axes: Vec<usize> = (0..shape.len()).collect();
    random.shuffle(&mut axes);
    axes.truncate(random.usize(1..=shape.len()));
    let kind = match kind(random) {
        Kind::Cosine(Type::I) if axes.iter().any(|&axis| shape[axis] == 1) => Kind::Sine(Type::I),
        kind => kind,
    };
    let trial = Trial::of(kind, &shape, seed).axes(&axes);
    if random.u8(..3) == 0 { trial } else { with_any_layout(trial, random) }
}

/// Complex and real transforms are each as likely as all the others together.
pub fn kind(random: &mut Rng) -> Kind {
    let trigonometric = kinds().nth(random.usize(2..kinds().count())).unwrap();
    random.choice([Kind::Complex, Kind::Real, trigonometric]).unwrap()
}

/// A power of two, a smooth length, a prime or any length, spread evenly over the octaves.
pub fn length(random: &mut Rng, range: RangeInclusive<usize>) -> usize {
    let (least, most) = (*range.start() as f64, *range.end() as f64);
    let near = (least * (most / least).powf(random.f64())).round() as usize;
    let classes: [fn(usize) -> bool; 5] =
        [usize::is_power_of_two, is_smooth, is_smooth, is_prime, |_| true];
    let class = random.choice(classes).unwrap();
    (*range.start()..=near).rev().find(|&length| class(length)).unwrap_or(near)
}

/// Pads or cuts some of the input's axes, and gives each side strides. Often both get the same ones,
/// so that the trial can run in place.
pub fn with_any_layout(mut trial: Trial, random: &mut Rng) -> Trial {
    let [mut input, output] = trial.shapes();
    if random.u8(..3) == 0 {
        for &axis in &trial.axes {
            let near =
                [input[axis] + 1, (input[axis] - 1).max(1), random.usize(1..=2 * input[axis])];
            input[axis] = random.choice(near).unwrap();
        }
    }
    let output_strides = strides(random, &output);
    let mut input_strides = strides(random, &input);
    if input == output && random.bool() {
        input_strides.clone_from(&output_strides);
    } else if random.u8(..5) == 0 {
        input_strides[random.usize(..input.len())] = 0;
    }
    (trial.input_strides, trial.output_strides) = (Some(input_strides), Some(output_strides));
    Trial { input_shape: Some(input), ..trial }
}

/// Axes in C order, in Fortran order or in any other, some of them padded and some reversed.
pub fn strides(random: &mut Rng, shape: &[usize]) -> Vec<isize> {
    let mut fastest_first: Vec<usize> = (0..shape.len()).collect();
    match random.u8(..4) {
        0 => {}
        1 => random.shuffle(&mut fastest_first),
        _ => fastest_first.reverse(),
    }
    let (mut strides, mut covered) = (vec![0; shape.len()], 1);
    for axis in fastest_first {
        let stride = covered + if random.u8(..3) == 0 { random.isize(1..=3) } else { 0 };
        strides[axis] = if random.u8(..5) == 0 { -stride } else { stride };
        covered = stride * shape[axis] as isize;
    }
    strides
}
