//! The plan of a channeliser, and its times and frequencies.

use super::grid::Grid;
use crate::device::Device;
use crate::error::detached;
use crate::names::samples;
use crate::plan::Plan;
use ptxfft::{FilterBank, Format};
use pyo3::prelude::*;

/// The channels, any oversampling, and the bytes of the doubles of any taps.
type Settings<'a> = (usize, Option<usize>, Option<&'a [u8]>);

fn bank((channels, oversampling, taps): Settings) -> PyResult<FilterBank> {
    let bank = oversampling.into_iter().fold(FilterBank::new(channels), FilterBank::oversampling);
    Ok(taps.map(super::doubles).transpose()?.into_iter().fold(bank, FilterBank::taps))
}

/// The frames of a signal of `len` samples.
#[pyfunction]
pub fn channel_grid(settings: Settings, rate: f64, len: usize) -> PyResult<Grid> {
    Grid::of(bank(settings)?.rate(rate).grid(), len)
}

/// The plan of one block of frames.
#[pyfunction]
pub fn plan_channels(
    py: Python,
    device: &Device,
    settings: Settings,
    dtype: &str,
) -> PyResult<Plan> {
    let (bank, samples) = (bank(settings)?, samples(dtype)?);
    let problem = detached(py, || bank.channels(samples))?;
    Plan::of(py, device, problem.into(), samples.format == Format::F64)
}
