//! The times and frequencies of one signal's frames.

use crate::error::exception;
use pyo3::prelude::*;

/// The fields of `ptxfft.signal._grid.Grid`.
#[derive(IntoPyObject)]
pub struct Grid {
    frames: usize,
    span: usize,
    hop: usize,
    group: usize,
    middle: f64,
    rate: f64,
    bins: usize,
    bin_width: f64,
    harmonics: Vec<(i64, i64)>,
}

impl Grid {
    /// That of a signal of `len` samples, which must hold a frame.
    pub fn of(grid: ptxfft::Result<ptxfft::Grid>, len: usize) -> PyResult<Self> {
        let grid =
            grid.and_then(|grid| grid.check_signal(len).map(|()| grid)).map_err(exception)?;
        let runs = grid.harmonics().into_iter().filter(|run| !run.is_empty());
        Ok(Self {
            frames: grid.frames_in(len),
            span: grid.span,
            hop: grid.hop,
            group: grid.group(),
            middle: grid.middle,
            rate: grid.rate(),
            bins: runs.clone().map(Iterator::count).sum(),
            bin_width: grid.bin_width(),
            harmonics: runs.map(|run| (run.start, run.end)).collect(),
        })
    }
}
