//! `ptxfft._native`: the library's devices and plans, for the Python package beside this crate.
//!
//! The package checks arguments, and makes and converts arrays. This crate plans and runs, and
//! passes on what the library knows of a problem: its shapes, scaling, times and frequencies.

mod cards;
mod device;
mod error;
mod fft;
mod file;
mod fuse;
mod names;
mod runner;
mod signal;
mod stop;

use pyo3::prelude::*;

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add("LONG_POINTS", stop::LONG_POINTS)?;
    module.add("LOADED_DTYPES", Vec::from_iter(names::loaded_dtypes().map(|(name, _)| name)))?;
    module.add("GpuError", module.py().get_type::<error::GpuError>())?;
    module.add_class::<device::Device>()?;
    module.add_class::<file::File>()?;
    module.add_class::<file::Stretch>()?;
    module.add_class::<stop::Stop>()?;
    module.add_function(wrap_pyfunction!(cards::count_cards, module)?)?;
    module.add_function(wrap_pyfunction!(fft::describe_fft, module)?)?;
    fuse::add_to(module)?;
    signal::add_to(module)?;
    Ok(())
}
