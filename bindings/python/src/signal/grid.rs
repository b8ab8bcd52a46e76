//! The times and frequencies of one signal's frames.

use crate::error::exception;
use crate::fuse::{Built, Call};
use ptxfft::program::Builder;
use ptxfft::{Format, Groups, Ramp};
use pyo3::prelude::*;

/// A ramp's step, offset and divisor.
type Terms = (f64, f64, f64);

/// The fields of `ptxfft.signal._grid.Grid`.
#[derive(IntoPyObject)]
pub struct Grid {
    frames: usize,
    span: usize,
    hop: usize,
    group: usize,
    groups: Vec<(usize, usize, usize)>,
    bins: usize,
    harmonics: Vec<(i64, i64)>,
    seconds: Terms,
    hertz: Terms,
}

impl Grid {
    /// That of a signal of `len` samples, which must hold a frame.
    pub fn of(grid: ptxfft::Result<ptxfft::Grid>, len: usize) -> PyResult<Self> {
        let grid =
            grid.and_then(|grid| grid.check_signal(len).map(|()| grid)).map_err(exception)?;
        let runs = grid.harmonics().into_iter().filter(|run| !run.is_empty());
        let batch = |Groups { start, frames, count }| (start, frames, count);
        let terms = |Ramp { step, offset, divisor }| (step, offset, divisor);
        Ok(Self {
            frames: grid.frames_in(len),
            span: grid.span,
            hop: grid.hop,
            group: grid.group(),
            groups: grid.groups_in(len).into_iter().map(batch).collect(),
            bins: runs.clone().map(Iterator::count).sum(),
            harmonics: runs.map(|run| (run.start, run.end)).collect(),
            seconds: terms(grid.seconds()),
            hertz: terms(grid.hertz()),
        })
    }
}

/// The run that gives so many values: the frequencies of some runs of harmonics, and then the times of frames.
#[pyfunction]
pub fn call_of_axes(
    py: Python,
    harmonics: Vec<(i64, i64)>,
    hertz: Terms,
    seconds: Terms,
    length: usize,
) -> PyResult<Call> {
    let (p, ramp) = (Builder::new(), |(step, offset, divisor)| Ramp { step, offset, divisor });
    let places = p.index(length);
    let (mut numbers, mut bins) = (places, 0.0);
    for (start, end) in harmonics.into_iter().map(|run| (run.0 as f64, run.1 as f64)) {
        numbers = places.less(bins).select(numbers, places + (start - bins));
        bins += end - start;
    }
    let (frequencies, times) = (ramp(hertz).at(numbers), ramp(seconds).at(places - bins));
    p.output::<f64>(places.less(bins).select(frequencies, times));
    Call::whole(py, Built::new(p.build().map_err(exception)?, Format::F64, 1))
}
