//! The times and frequencies of one signal's frames.

use crate::device::Device;
use crate::error::exception;
use crate::plan::Plan;
use ptxfft::{Groups, Ramp};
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

/// The plan from the numbers of frames or of harmonics to their times or frequencies.
#[pyfunction]
pub fn plan_ramp(py: Python, device: &Device, terms: Terms) -> PyResult<Plan> {
    let (step, offset, divisor) = terms;
    let program = Ramp { step, offset, divisor }.program().map_err(exception)?;
    Plan::of(py, device, program.into(), true)
}
