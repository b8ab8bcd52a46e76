//! The cross spectrum of two signals, and their coherence.

use super::lines::{Lines, length, moved, scaled_within};
use super::spectra::Segmenting;
use crate::fuse::Call;
use crate::names::named;
use ptxfft::Measure;
use pyo3::prelude::*;

#[derive(Clone, Copy)]
enum Cross {
    /// That of each segment. The segments are the result's last axis.
    Each,
    Mean,
    Coherence,
}

const MEASURES: [(&str, Cross); 3] =
    [("each", Cross::Each), ("mean", Cross::Mean), ("coherence", Cross::Coherence)];

/// Bins take the place of the samples. The shorter signal is padded with zeros.
#[pyfunction]
pub fn call_of_cross(
    py: Python,
    lines: Lines,
    cut: Segmenting,
    hop: usize,
    measure: &str,
) -> PyResult<Call> {
    let measure = named("the measure", measure, &MEASURES)?;
    lines.call(py, |item| {
        let (p, axis, precision) = (item.p, item.axis, item.precision);
        let spectra = cut.spectra(py, precision, false, Measure::Values)?;
        let window = cut.window(p, &spectra, precision)?;
        let longest = item.inputs.iter().map(|&x| length(x, axis)).max().unwrap_or(1);
        let frames = item.inputs[0].shape().len().saturating_sub(1);
        let bins = frames + 1;
        let [x, y] = [0, 1].map(|number| {
            let rows = moved(item.inputs[number].resize(axis, longest), axis, frames);
            let segments = rows.frames(frames, spectra.window.len(), hop);
            spectra.apply(cut.without_line(p, segments, lines.is_double), window)
        });

        let cross = x.conj() * y;
        // One side stands for both, but for the bins at 0 and at half the rate.
        let paired = if cut.onesided { spectra.length.div_ceil(2) } else { 0 };
        let doubled = |cross| scaled_within(cross, bins, 1..paired, 2.0);
        let result = match measure {
            Cross::Each => doubled(cross),
            Cross::Mean => doubled(cross).mean([frames]),
            Cross::Coherence => {
                let [cross, x, y] =
                    [cross, x.abs_squared(), y.abs_squared()].map(|it| it.mean([frames]));
                // The square of a power could leave the range of a float.
                (cross.abs() / x) * (cross.abs() / y)
            }
        };
        Ok(moved(result, bins, axis))
    })
}
