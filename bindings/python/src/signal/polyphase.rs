//! Resampling by a ratio, in direct sums with the phases of a filter.
//!
//! With p = j·down + centre, output j is `up · Σ taps[p mod up + t·up] · x[p div up − t]`.

use super::extension::Extension;
use super::lines::{Lines, length, shape_with, weighted};
use super::weights::Weights;
use crate::fuse::Call;
use ptxfft::Complex;
use ptxfft::program::{Edge, Reduction};
use pyo3::prelude::*;

/// The fields of `ptxfft.signal._polyphase.Polyphase`.
#[derive(FromPyObject)]
pub struct Polyphase {
    up: usize,
    down: usize,
    /// The outputs of a line.
    length: usize,
    /// The tap that lies on a sample when an output does.
    centre: usize,
    padtype: String,
    cval: Complex<f64>,
}

/// The levels that are taken from each line before the filter, and put back after it.
const LEVELS: [(&str, Reduction); 3] =
    [("mean", Reduction::Mean), ("minimum", Reduction::Min), ("maximum", Reduction::Max)];

#[pyfunction]
pub fn call_of_polyphase(
    py: Python,
    lines: Lines,
    settings: Polyphase,
    taps: Weights,
) -> PyResult<Call> {
    let Polyphase { up, down, length: count, centre, padtype, cval } = settings;
    let level = LEVELS.iter().find(|(name, _)| *name == padtype);
    let extension = Extension::named(if level.is_some() { "constant" } else { &padtype }, cval)?;
    lines.call(py, |item| {
        let (x, axis, taps) = (item.inputs[0], item.axis, taps.value(item.p, item.precision)?);
        let depth = length(taps, 0).div_ceil(up);
        let phases = taps.resize(0, depth * up).reshape([depth, up]).flip(0);
        let turn = phases.window(1, centre as isize, (up - 1) * down + 1, Edge::Wrap);
        let turn = turn.slice_by(1, 0..(up - 1) * down + 1, down);
        let phases = turn.window(1, 0, count, Edge::Wrap).permute([1, 0]);

        let level = level.map(|&(_, how)| x.reduce(how, [axis]));
        let end = (count - 1) * down + centre + 1;
        let margins = [depth - 1, end.div_ceil(up).saturating_sub(length(x, axis))];
        let x = extension.of(item.p, level.map_or(x, |level| x - level), axis, margins);

        // With each sample repeated, an output's terms are evenly spaced. It is only a view, as the phases are.
        let (n, span) = (length(x, axis), (depth - 1) * up + 1);
        let shape = |lengths: &[usize]| shape_with(x, axis..axis + 1, lengths);
        let repeated = x.reshape(shape(&[n, 1])).broadcast(shape(&[n, up])).reshape(shape(&[n * up]));
        let frames = repeated.slice(axis, centre..end + span - 1).frames(axis, span, down);
        let terms = weighted(frames.slice_by(axis + 1, 0..span, up), axis + 1, phases);
        let y = terms.sum([axis + 1]).scale(up as f64);
        Ok(level.map_or(y, |level| y + level.reshape(shape(&[1, 1]))))
    })
}
