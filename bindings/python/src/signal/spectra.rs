//! Segments, their windows, and the plans of their spectra.

use super::doubles;
use super::grid::Grid;
use crate::device::Device;
use crate::error::detached;
use crate::names::{named, samples};
use crate::plan::Plan;
use bytemuck::cast_slice;
use ptxfft::{Bins, Format, Measure, Scaling, Window};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

/// The library's settings for segments. `ptxfft.signal._segments` makes them of SciPy's arguments.
#[pyclass(frozen, module = "ptxfft._native")]
pub struct Segments(pub ptxfft::Segments);

#[pymethods]
impl Segments {
    /// The window is the bytes of a double for each sample of a segment.
    #[new]
    fn new(
        window: &[u8],
        overlap: usize,
        nfft: usize,
        rate: f64,
        scaling: &str,
        onesided: bool,
        remove_mean: bool,
    ) -> PyResult<Self> {
        let scalings = [
            ("density", Scaling::Density),
            ("spectrum", Scaling::Spectrum),
            ("unscaled", Scaling::Unscaled),
        ];
        let window = doubles(window)?;
        let segments = ptxfft::Segments::new(window.len())
            .window(Window::Values(window))
            .overlap(overlap)
            .nfft(nfft)
            .rate(rate)
            .scaling(named("the scaling", scaling, &scalings)?)
            .bins(bins(onesided))
            .remove_mean(remove_mean);
        Ok(Self(segments))
    }
}

/// The segments of a signal of `len` samples. Any `gap` lies between them, as a negative overlap would.
#[pyfunction]
pub fn segment_grid(
    lengths: [usize; 3],
    gap: usize,
    rate: f64,
    onesided: bool,
    len: usize,
) -> PyResult<Grid> {
    let [nperseg, overlap, nfft] = lengths;
    let segments = ptxfft::Segments::new(nperseg).overlap(overlap).nfft(nfft).rate(rate);
    let mut grid = segments.bins(bins(onesided)).grid(!onesided);
    grid.iter_mut().for_each(|grid| grid.hop = grid.hop.saturating_add(gap));
    Grid::of(grid, len)
}

fn bins(onesided: bool) -> Bins {
    if onesided { Bins::OneSided } else { Bins::Wrapped }
}

/// The bytes of the doubles of a periodic window, such as `kaiser:8.6`.
#[pyfunction]
pub fn window_values<'py>(
    py: Python<'py>,
    name: &str,
    len: usize,
) -> PyResult<Bound<'py, PyBytes>> {
    let values = detached(py, || name.parse::<Window>()?.values(len))?;
    PyBytes::new_with(py, size_of_val(&*values), |bytes| {
        bytes.copy_from_slice(cast_slice(&values));
        Ok(())
    })
}

/// Plans the sum of the powers of a group of segments, or with no group, one segment's transform.
#[pyfunction]
pub fn plan_spectra(
    py: Python,
    device: &Device,
    segments: &Segments,
    dtype: &str,
    group: Option<usize>,
) -> PyResult<Plan> {
    let samples = samples(dtype)?;
    let measure = match group {
        None => Measure::Values,
        Some(1) => Measure::Power,
        Some(group) => Measure::Sum(group),
    };
    let problem = detached(py, || segments.0.spectra(samples, measure))?;
    Plan::of(py, device, problem.into(), samples.format == Format::F64)
}
