//! An open device.

use crate::error::detached;
use pyo3::prelude::*;
use std::ffi::OsString;

/// A GPU, several GPUs, the CPU or the simulator.
#[pyclass(frozen, module = "ptxfft._native")]
pub struct Device(pub ptxfft::Device);

#[pymethods]
impl Device {
    #[new]
    fn new(py: Python, name: &str) -> PyResult<Self> {
        detached(py, || ptxfft::Device::open(name.parse()?)).map(Self)
    }

    /// The name in `PTXFFT_DEVICE`. Asking `os.environ` would take a tenth of a small transform's time.
    #[staticmethod]
    fn named_in_environment() -> Option<OsString> {
        std::env::var_os(ptxfft::DeviceChoice::VARIABLE)
    }

    fn __str__(&self) -> String {
        self.0.to_string()
    }

    /// The number of its first card, if it is a GPU.
    #[getter]
    fn card(&self) -> Option<u32> {
        self.0.card().map(|card| card.index)
    }

    /// Whether it needs no kernels.
    #[getter]
    fn is_cpu(&self) -> bool {
        self.0.limits().is_none()
    }

    /// Empties the library's own cache of kernels.
    fn clear_cache(&self, py: Python) {
        py.detach(|| self.0.clear_cache());
    }
}
