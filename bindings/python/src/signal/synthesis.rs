//! The inverse of the short-time transform: inverse transforms, and a weighted overlap-add.

use super::lines::{Lines, length, moved, shape_with, weighted};
use super::weights::Weights;
use crate::fuse::Call;
use ptxfft::Kind;
use ptxfft::program::{Transform, Value};
use pyo3::prelude::*;

/// Up to so many terms for each sample are written out, so that the division shares their launch. More could
/// make too long an expression.
const MOST_WRITTEN_OUT: usize = 8;

/// The fields of `ptxfft.signal._short_time.Synthesis`.
#[derive(FromPyObject)]
pub struct Synthesis {
    nfft: usize,
    hop: usize,
    onesided: bool,
    /// The samples that are kept.
    start: usize,
    length: usize,
    /// A sample is not divided by a sum of squared weights that is no more than this.
    least_weight: f64,
    /// The factor that undoes the scaling. If `power` is 1 or 2, the window's norm of that order is one too.
    gain: f64,
    power: u8,
}

/// The lines run through time, and the bins are the last axis.
#[pyfunction]
pub fn call_of_istft(
    py: Python,
    lines: Lines,
    settings: Synthesis,
    window: Weights,
) -> PyResult<Call> {
    let Synthesis { nfft, hop, onesided, start, length: count, least_weight, gain, power } =
        settings;
    lines.call(py, |item| {
        let window = window.value(item.p, item.precision)?;
        let (nperseg, bins) = (length(window, 0), item.inputs[0].shape().len().saturating_sub(1));
        let frames = bins.saturating_sub(1);
        let kind = if onesided { Kind::Real } else { Kind::Complex };
        let spectra = moved(item.inputs[0], item.axis, frames);
        let segments = spectra.transform_to(Transform::new(kind, [bins]).inverse(), nfft);
        let segments = weighted(segments.slice(bins, 0..nperseg), bins, window);

        let squares = (window * window).broadcast([length(segments, frames), nperseg]);
        let [sums, weights] = [(segments, frames), (squares, 0)]
            .map(|(x, axis)| overlap_add(x, axis, hop).slice(axis, start..start + count));
        let x = sums.unscale(weights.greater(least_weight).select(weights, 1.0)).scale(gain);
        let x = match power {
            1 => x.scale(window.sum([0])),
            2 => x.scale((window * window).sum([0]).sqrt()),
            _ => x,
        };
        Ok(moved(x, frames, item.axis))
    })
}

/// Joins the last two axes, of which the first counts segments that start `hop` apart.
///
/// Hop k of segment m lands on hop m + k. That is the same either way round, so the sums run along the shorter.
fn overlap_add(segments: Value, axis: usize, hop: usize) -> Value {
    let (count, depth) = (length(segments, axis), length(segments, axis + 1).div_ceil(hop));
    let shape = |lengths: &[usize]| shape_with(segments, axis..axis + 2, lengths);
    let hops = segments.resize(axis + 1, depth * hop).reshape(shape(&[count, depth, hop]));
    let hops = if depth <= count { moved(hops, axis + 1, axis) } else { hops };
    let (terms, reach) = (count.min(depth), count + depth - 1);
    let sums = if terms <= MOST_WRITTEN_OUT {
        let term = |k: usize| hops.slice(axis, k..k + 1).pad(axis + 1, k, terms - 1 - k);
        (1..terms).fold(term(0), |sum, k| sum + term(k))
    } else {
        hops.resize(axis + 1, reach).shear(axis + 1, axis, 1).sum([axis])
    };
    sums.reshape(shape(&[reach * hop]))
}
