//! The programs behind `ptxfft.signal`.

mod analytic;
mod channels;
mod chirp;
mod convolution;
mod cross;
mod extension;
mod grid;
mod lines;
mod polyphase;
mod resampling;
mod spectra;
mod synthesis;
mod trend;
mod weights;

pub use spectra::Segments;

use crate::error::exception;
use bytemuck::pod_read_unaligned;
use pyo3::prelude::*;
use rustfft_nd::memory::reserved;
use std::sync::Arc;

pub fn add_to(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("MODES", convolution::MODES.map(|(name, _)| name))?;
    module.add_class::<convolution::Convolver>()?;
    module.add_class::<Segments>()?;
    module.add_function(wrap_pyfunction!(analytic::call_of_hilbert, module)?)?;
    module.add_function(wrap_pyfunction!(chirp::call_of_chirp, module)?)?;
    module.add_function(wrap_pyfunction!(cross::call_of_cross, module)?)?;
    module.add_function(wrap_pyfunction!(extension::call_of_margins, module)?)?;
    module.add_function(wrap_pyfunction!(polyphase::call_of_polyphase, module)?)?;
    module.add_function(wrap_pyfunction!(resampling::call_of_resample, module)?)?;
    module.add_function(wrap_pyfunction!(synthesis::call_of_istft, module)?)?;
    module.add_function(wrap_pyfunction!(channels::channel_grid, module)?)?;
    module.add_function(wrap_pyfunction!(channels::call_of_channels, module)?)?;
    module.add_function(wrap_pyfunction!(convolution::convolution_batch, module)?)?;
    module.add_function(wrap_pyfunction!(convolution::kept_span, module)?)?;
    module.add_function(wrap_pyfunction!(convolution::convolution_shape, module)?)?;
    module.add_function(wrap_pyfunction!(convolution::with_operand, module)?)?;
    module.add_function(wrap_pyfunction!(grid::call_of_axes, module)?)?;
    module.add_function(wrap_pyfunction!(spectra::call_of_mean, module)?)?;
    module.add_function(wrap_pyfunction!(spectra::call_of_spectra, module)?)?;
    module.add_function(wrap_pyfunction!(spectra::segment_grid, module)?)?;
    module.add_function(wrap_pyfunction!(spectra::window_values, module)?)
}

/// The doubles that have these bytes. A window may take gigabytes, so the copy can fail.
fn doubles(bytes: &[u8]) -> PyResult<Arc<[f64]>> {
    let values = bytes.chunks_exact(size_of::<f64>()).map(pod_read_unaligned);
    reserved::<f64, _>(values.len(), || values.collect()).map_err(|error| exception(error.into()))
}
