//! The program of a channeliser, and its times and frequencies.

use super::grid::Grid;
use crate::error::{detached, exception};
use crate::fuse::{Built, Call};
use crate::names::loaded;
use ptxfft::program::{Array, Builder};
use ptxfft::{FilterBank, Format, Samples};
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

/// The run that gives at least so many frames of a dense stream, each with its channels together.
///
/// It comes with the number of those frames, which is a whole number of blocks, so one plan serves any stream.
#[pyfunction]
pub fn call_of_channels(
    py: Python,
    settings: Settings,
    frames: usize,
    dtype: &str,
    double: bool,
) -> PyResult<(Call, usize)> {
    let (precision, (format, complex)) =
        (if double { Format::F64 } else { Format::F32 }, loaded(dtype)?);
    let bank = bank(settings)?;
    let bank = detached(py, || bank.channels(Samples::unscaled(precision, complex)))?;
    let ([input, _], p) = (bank.extents().map_err(exception)?, Builder::new());
    let samples = Array::new([input.span], complex).format(format).pitch(input.pitch);
    let channels = bank.apply(&p, p.input_from(samples));
    p.output_to(Array::new(channels.shape(), true), channels);
    let blocks = frames.div_ceil(bank.frames);
    let built = Built::new(p.build().map_err(exception)?, precision, blocks);
    Ok((Call::whole(py, built)?, blocks * bank.frames))
}
