//! Resampling by a ratio, in direct sums with the phases of a filter.
//!
//! With p = j·down + centre, output j is `up · Σ taps[p mod up + t·up] · x[p div up − t]`.

use super::extension::Extension;
use super::lines::{Lines, length, moved, shape_with, weighted};
use super::weights::Weights;
use crate::fuse::Call;
use ptxfft::Complex;
use ptxfft::program::{Edge, Reduction, Value};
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
    is_for_cpu: bool,
}

/// A view may have 2^40 elements, and that of the terms has one for each output and each tap. A line with more
/// than this is done in parts.
const MOST_VIEWED: usize = 1 << 39;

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
    let Polyphase { up, down, length: count, centre, ref padtype, cval, .. } = settings;
    let level = LEVELS.iter().find(|(name, _)| name == padtype);
    let extension = Extension::named(if level.is_some() { "constant" } else { padtype }, cval)?;
    lines.call(py, |item| {
        let (x, axis, taps) = (item.inputs[0], item.axis, taps.value(item.p, item.precision)?);
        let depth = length(taps, 0).div_ceil(up);
        // Column r has the taps of output r, from that of its earliest sample.
        let (rows, turn) = (taps.resize(0, depth * up).reshape([depth, up]), (up - 1) * down + 1);
        let phases = rows.flip(0).window(1, centre as isize, turn, Edge::Wrap);
        let phases = phases.slice_by(1, 0..turn, down);

        let level = level.map(|&(_, how)| x.reduce(how, [axis]));
        let after = settings.starts(count).saturating_sub(length(x, axis));
        let x = level.map_or(x, |level| x - level);
        let x = extension.of(item.p, x, axis, [depth - 1, after]);

        let abreast: usize = shape_with(x, axis..axis + 1, &[]).iter().product();
        let most = (MOST_VIEWED / abreast / (depth * up).max(down) / up).max(1) * up;
        let part = |first: usize| {
            let own = most.min(count - first);
            let x = x.slice(axis, first / up * down..length(x, axis));
            settings.outputs(x, axis, phases, own).pad(axis, first, count - first - own)
        };
        let y = (most..count).step_by(most).fold(part(0), |y, first| y + part(first));
        Ok(level.map_or(y, |level| y + level.reshape(shape_with(x, axis..axis + 1, &[1, 1]))))
    })
}

impl Polyphase {
    /// The samples up to that on which the terms of so many outputs last start.
    fn starts(&self, count: usize) -> usize {
        ((count - 1) * self.down + self.centre) / self.up + 1
    }

    /// The first so many, along an axis that is followed by one of length 1. `x` starts with their margin.
    fn outputs<'p>(&self, x: Value<'p>, axis: usize, phases: Value<'p>, kept: usize) -> Value<'p> {
        let Self { up, down, centre, .. } = *self;
        // A card's threads take neighbouring outputs. A core takes those of one phase, which are evenly spaced.
        let apart = if self.is_for_cpu && kept > up { up } else { 1 };
        let (count, depth) = (kept.next_multiple_of(apart), length(phases, 0));
        let (n, span) = (self.starts(count) + depth - 1, (depth - 1) * up + 1);
        let shape = |lengths: &[usize]| shape_with(x, axis..axis + 1, lengths);

        // With each sample repeated, an output's terms are `up` apart. That is only a view.
        let repeated = x.resize(axis, n).reshape(shape(&[n, 1])).broadcast(shape(&[n, up]));
        let reached = centre..centre + (count - 1) * down + span;
        let frames =
            repeated.reshape(shape(&[n * up])).slice(axis, reached).frames(axis, span, down);
        let taps = phases.window(1, 0, count, Edge::Wrap).permute([1, 0]);
        let terms = weighted(frames.slice_by(axis + 1, 0..span, up), axis + 1, taps);
        if apart == 1 {
            return terms.sum([axis + 1]).scale(up as f64);
        }
        let terms = moved(terms.reshape(shape(&[count / apart, apart, depth])), axis + 1, axis);
        let sums = moved(terms.sum([axis + 2]).scale(up as f64), axis, axis + 1);
        sums.reshape(shape(&[count, 1])).slice(axis, 0..kept)
    }
}
