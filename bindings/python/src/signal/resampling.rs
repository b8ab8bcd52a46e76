//! Resampling by cutting or padding the spectrum.

use super::lines::{Lines, length, scaled_within, weighted};
use super::weights::Weights;
use crate::fuse::Call;
use ptxfft::program::{Transform, Value};
use ptxfft::{Kind, Norm};
use pyo3::prelude::*;

/// From lines of samples, or else of bins, to lines of `count` samples. A window has a weight for each bin.
#[pyfunction]
pub fn call_of_resample(
    py: Python,
    lines: Lines,
    count: usize,
    is_spectrum: bool,
    window: Option<Weights>,
) -> PyResult<Call> {
    lines.call(py, |item| {
        let (x, axis) = (item.inputs[0], item.axis);
        let (n, is_real) = (length(x, axis), !is_spectrum && !x.is_complex());
        let kind = if is_real { Kind::Real } else { Kind::Complex };
        let transform = Transform::new(kind, [axis]).norm(Norm::Forward);
        let mut spectrum =
            if is_spectrum { x.unscale(n as f64) } else { x.transform(transform.clone()) };
        if let Some(window) = window {
            let window = window.value(item.p, item.precision)?;
            spectrum = weighted(spectrum, axis, if is_real { folded(window) } else { window });
        }
        let resized = if is_real { one_side } else { both_sides };
        Ok(resized(spectrum, axis, n, count).transform_to(transform.inverse(), count))
    })
}

/// The mean of the weights of each frequency and of its negative.
fn folded(window: Value) -> Value {
    (window + window.flip(0).roll(0, 1)).scale(0.5).slice(0, 0..length(window, 0) / 2 + 1)
}

/// The bins that `n` real samples share with `count`. Where the fewer are even, their last stands for two.
fn one_side(spectrum: Value, axis: usize, n: usize, count: usize) -> Value {
    let last = n.min(count) / 2;
    let kept = spectrum.slice(axis, 0..last + 1);
    match n != count && n.min(count).is_multiple_of(2) {
        true => scaled_within(kept, axis, last..last + 1, if count < n { 2.0 } else { 0.5 }),
        false => kept,
    }
}

/// The spectrum of `count` complex samples. A bin at half the lower rate is split in two, or is the sum of two.
fn both_sides(spectrum: Value, axis: usize, n: usize, count: usize) -> Value {
    if n == count {
        return spectrum;
    }
    let last = n.min(count) / 2;
    // Of a longer spectrum, only the bins that are kept go to memory.
    let band = match count < n {
        true => spectrum.roll(axis, last as isize).slice(axis, 0..2 * last + 1),
        false => scaled_within(spectrum, axis, last..last + 1 - n % 2, 0.5),
    };
    let (zero, lowest) = if count < n { (last, 0) } else { (0, n - last) };
    let positive = band.slice(axis, zero..zero + last + 1).resize(axis, count);
    match last {
        0 => positive,
        _ => positive + band.slice(axis, lowest..lowest + last).pad(axis, count - last, 0),
    }
}
