//! Each transform as the sum that SciPy defines it by. They check the oracle, and sizes too large for it.

use super::Trial;
use ptxfft::{Complex, Direction, Kind, Norm, Type};
use std::f64::consts::{SQRT_2, TAU};

/// One element of an array: its index along each axis, and its value.
pub type Point = (Vec<usize>, Complex<f64>);

/// The output at `index`, for an input that is zero but for `points`.
pub fn output_at(trial: &Trial, points: &[Point], index: &[usize]) -> Complex<f64> {
    let term = |(from, value): &Point| {
        let along = |axis: usize| match trial.axes.contains(&axis) {
            true => coefficient(trial, axis, from[axis], index[axis]),
            false => f64::from(from[axis] == index[axis]).into(),
        };
        value * (0..index.len()).map(along).product::<Complex<f64>>()
    };
    let sum: Complex<f64> = points.iter().map(term).sum();
    let to_real = trial.kind == Kind::Real && trial.direction == Direction::Inverse;
    if to_real { sum.re.into() } else { sum }
}

/// What input j is multiplied by in output k, along one axis.
fn coefficient(trial: &Trial, axis: usize, j: usize, k: usize) -> Complex<f64> {
    use Kind::{Cosine, Sine};
    let (n, forward) = (trial.shape[axis], trial.direction == Direction::Forward);
    let kind = match trial.kind {
        Cosine(Type::II) if !forward => Cosine(Type::III),
        Cosine(Type::III) if !forward => Cosine(Type::II),
        Sine(Type::II) if !forward => Sine(Type::III),
        Sine(Type::III) if !forward => Sine(Type::II),
        kind => kind,
    };
    let cos = |turns, of| Complex::from(root(turns, of).re);
    let sin = |turns, of| Complex::from(root(turns, of).im);
    let twice_unless = |single: bool| if single { 1.0 } else { 2.0 };
    let (first, last) = (|i| i == 0, |i| i == n - 1);
    let (term, points) = match kind {
        Kind::Complex | Kind::Real if forward => (root(j * k, n).conj(), n),
        Kind::Real if trial.axes.last() == Some(&axis) => {
            (twice_unless(first(j) || 2 * j == n) * root(j * k, n), n)
        }
        Kind::Complex | Kind::Real => (root(j * k, n), n),
        Cosine(Type::I) => (twice_unless(first(j) || last(j)) * cos(k * j, 2 * n - 2), 2 * n - 2),
        Cosine(Type::II) => (2.0 * cos(k * (2 * j + 1), 4 * n), 2 * n),
        Cosine(Type::III) => (twice_unless(first(j)) * cos((2 * k + 1) * j, 4 * n), 2 * n),
        Cosine(Type::IV) => (2.0 * cos((2 * k + 1) * (2 * j + 1), 8 * n), 2 * n),
        Sine(Type::I) => (2.0 * sin((k + 1) * (j + 1), 2 * n + 2), 2 * n + 2),
        Sine(Type::II) => (2.0 * sin((k + 1) * (2 * j + 1), 4 * n), 2 * n),
        Sine(Type::III) => (twice_unless(last(j)) * sin((2 * k + 1) * (j + 1), 4 * n), 2 * n),
        Sine(Type::IV) => (2.0 * sin((2 * k + 1) * (2 * j + 1), 8 * n), 2 * n),
    };
    let root_two_if = |holds: bool| if holds { SQRT_2 } else { 1.0 };
    let orthogonalizer = match kind {
        Cosine(Type::I) => root_two_if(first(j) || last(j)) / root_two_if(first(k) || last(k)),
        Cosine(Type::II) => root_two_if(first(k)).recip(),
        Cosine(Type::III) => root_two_if(first(j)),
        Sine(Type::II) => root_two_if(last(k)).recip(),
        Sine(Type::III) => root_two_if(last(j)),
        _ => 1.0,
    };
    match (trial.norm, forward) {
        (Norm::Ortho, _) => term * orthogonalizer / (points as f64).sqrt(),
        (Norm::Backward, false) | (Norm::Forward, true) => term / points as f64,
        _ => term,
    }
}

/// `exp(2πi·turns/of)`. Whole quarter turns are taken out as integers, so that the angle is small.
pub fn root(turns: usize, of: usize) -> Complex<f64> {
    let fourths = 4 * (turns % of);
    let quarters = (fourths + of / 2) / of;
    let rest = (fourths as f64 - (quarters * of) as f64) / (4 * of) as f64;
    Complex::<f64>::I.powu(quarters as u32) * Complex::cis(TAU * rest)
}
