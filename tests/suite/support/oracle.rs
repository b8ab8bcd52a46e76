//! What each transform should give: complex transforms in f64, a line at a time.
//!
//! It shares only rustfft's scalar transforms of prime length with the CPU back end.

use super::Trial;
use super::definitions::root;
use ptxfft::{Complex, Direction, Kind, Norm, Type};
use rustfft::{FftDirection, FftPlannerScalar};
use std::f64::consts::FRAC_1_SQRT_2;

type Line = Vec<Complex<f64>>;

/// Items of one shape in C order, end to end. Real values have no imaginary part.
pub struct Array {
    pub shape: Vec<usize>,
    pub values: Vec<Complex<f64>>,
}

/// The length of the periodic signal that a line stands for, which is also SciPy's N for scaling.
pub fn period(kind: Kind, length: usize) -> usize {
    match kind {
        Kind::Complex | Kind::Real => length,
        Kind::Cosine(Type::I) => 2 * (length - 1),
        Kind::Sine(Type::I) => 2 * (length + 1),
        Kind::Cosine(_) | Kind::Sine(_) => 2 * length,
    }
}

/// Transforms an input that is already padded or cut.
pub fn transform(trial: &Trial, mut array: Array) -> Array {
    let forward = trial.direction == Direction::Forward;
    for &axis in &trial.axes {
        let length = trial.shape[axis];
        let halved = trial.kind == Kind::Real && trial.axes.last() == Some(&axis);
        array = match trial.kind {
            Kind::Cosine(_) | Kind::Sine(_) => {
                array.map_lines(axis, length, trigonometric(trial, length))
            }
            _ if halved && !forward => array.map_lines(axis, length, complex_to_real(length)),
            _ => {
                let kept = if halved { length / 2 + 1 } else { length };
                array.map_lines(axis, kept, fourier(length, forward))
            }
        };
    }
    let divisor = divisor(trial);
    array.values.iter_mut().for_each(|value| *value /= divisor);
    array
}

/// About how many times as large as white noise its transform is.
pub fn noise_gain(trial: &Trial) -> f64 {
    points(trial).sqrt() / divisor(trial)
}

fn points(trial: &Trial) -> f64 {
    trial.axes.iter().map(|&axis| period(trial.kind, trial.shape[axis]) as f64).product()
}

fn divisor(trial: &Trial) -> f64 {
    match (trial.norm, trial.direction) {
        (Norm::Ortho, _) => points(trial).sqrt(),
        (Norm::Backward, Direction::Inverse) | (Norm::Forward, Direction::Forward) => points(trial),
        _ => 1.0,
    }
}

impl Array {
    /// Replaces each line along `axis` with the first `length` values that `map` gives for it.
    fn map_lines(mut self, axis: usize, length: usize, map: impl Fn(Line) -> Line) -> Self {
        let stride: usize = self.shape[axis + 1..].iter().product();
        let mut values = vec![Complex::ZERO; self.values.len() / self.shape[axis] * length];
        let slabs = self.values.chunks(self.shape[axis] * stride);
        for (source, target) in slabs.zip(values.chunks_mut(length * stride)) {
            for column in 0..stride {
                let line = map(source[column..].iter().step_by(stride).copied().collect());
                let slots = target[column..].iter_mut().step_by(stride);
                slots.zip(line).for_each(|(slot, value)| *slot = value);
            }
        }
        self.shape[axis] = length;
        Self { values, ..self }
    }
}

/// Transforms any whole number of lines. rustfft's rounded angles would use up to 90% of the error that
/// f64 is allowed, so it takes only the prime factors, and the roots between them are exact.
fn fourier(length: usize, forward: bool) -> Box<dyn Fn(Line) -> Line> {
    let Some(rows) = (2..=length.isqrt()).rev().find(|&rows| length.is_multiple_of(rows)) else {
        let direction = if forward { FftDirection::Forward } else { FftDirection::Inverse };
        let fft = FftPlannerScalar::new().plan_fft(length, direction);
        return Box::new(move |mut lines| {
            fft.process(&mut lines);
            lines
        });
    };
    let columns = length / rows;
    let [down, along] = [rows, columns].map(|length| fourier(length, forward));
    let roots = (0..length).map(|at| root(at / rows * (at % rows), length));
    let twiddles: Line = roots.map(|root| if forward { root.conj() } else { root }).collect();
    Box::new(move |lines| {
        let mut middle = down(transposed(&lines, rows, columns));
        middle
            .iter_mut()
            .zip(twiddles.iter().cycle())
            .for_each(|(value, twiddle)| *value *= twiddle);
        transposed(&along(transposed(&middle, columns, rows)), rows, columns)
    })
}

fn transposed(matrices: &[Complex<f64>], rows: usize, columns: usize) -> Line {
    let mut result = Vec::with_capacity(matrices.len());
    for matrix in matrices.chunks(rows * columns) {
        (0..columns).for_each(|column| result.extend(matrix[column..].iter().step_by(columns)));
    }
    result
}

/// Mirrors half of a spectrum. Dropping the result's imaginary part drops those of the bins that are
/// their own mirrors.
fn complex_to_real(length: usize) -> impl Fn(Line) -> Line {
    let inverse = fourier(length, false);
    move |half| {
        let bin = |k: usize| half.get(k).copied().unwrap_or_else(|| half[length - k].conj());
        inverse((0..length).map(bin).collect()).iter().map(|value| value.re.into()).collect()
    }
}

/// Each type is `y[k] = 2·Σ x[j]·cos(2π·(j + a)·(k + b)/N)`, or the same with sines, over the period N.
/// Where a or b is a half, the Fourier transform is made twice as long, so that all indices are whole.
/// Points at 0 and at N/2 are their own mirrors, and have weights of their own.
fn trigonometric(trial: &Trial, length: usize) -> impl Fn(Line) -> Line {
    let (of_type, sine) = match trial.kind {
        Kind::Cosine(of_type) => (of_type, false),
        Kind::Sine(of_type) => (of_type, true),
        Kind::Complex | Kind::Real => unreachable!(),
    };
    let mut halves = match of_type {
        Type::I => [false, false],
        Type::II => [true, false],
        Type::III => [false, true],
        Type::IV => [true, true],
    };
    if trial.direction == Direction::Inverse {
        halves.reverse();
    }
    let period = period(trial.kind, length);
    let end_weights = if trial.norm == Norm::Ortho { [FRAC_1_SQRT_2; 2] } else { [0.5, 1.0] };
    // The index and the weight of point i of the input (side 0) or the output (side 1).
    let point = move |side: usize, i: usize| match (halves[side], i + usize::from(sine)) {
        (true, _) => (2 * i + 1, 1.0),
        (false, at) if at == 0 || 2 * at == period => (at, end_weights[side]),
        (false, at) => (at, 1.0),
    };
    let whole = period << halves.iter().filter(|&&half| half).count();
    let forward = fourier(whole, true);
    move |line| {
        let mut spread = vec![Complex::ZERO; whole];
        for (j, value) in line.iter().enumerate() {
            let (at, weight) = point(0, j);
            spread[at] = value * weight;
        }
        let spectrum = forward(spread);
        let output = |(at, weight): (usize, f64)| {
            Complex::from(2.0 * weight * if sine { -spectrum[at].im } else { spectrum[at].re })
        };
        (0..length).map(|k| output(point(1, k))).collect()
    }
}
