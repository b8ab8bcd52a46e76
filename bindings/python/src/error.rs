//! The library's errors, as Python's exceptions.

use ptxfft::Error;
use pyo3::exceptions::{PyMemoryError, PyRuntimeError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use std::io;

pyo3::create_exception!(
    ptxfft,
    GpuError,
    PyRuntimeError,
    "A GPU cannot be used, or a call to it failed."
);

/// The exception that stands for an error. Most errors are about the value of an argument.
pub fn exception(error: Error) -> PyErr {
    let message = error.to_string();
    match error {
        Error::Gpu(_) => GpuError::new_err(message),
        Error::OutOfMemory { .. } | Error::OutOfDeviceMemory { .. } => {
            PyMemoryError::new_err(message)
        }
        Error::WrongElement { .. } | Error::WrongFormat { .. } => PyTypeError::new_err(message),
        Error::Io { kind, .. } => io::Error::new(kind, message).into(),
        Error::Fault(_) | Error::Fuser(_) | Error::Stopped => PyRuntimeError::new_err(message),
        // As in SciPy.
        Error::TooShortForDct1 { .. } => PyRuntimeError::new_err(message),
        _ => PyValueError::new_err(message),
    }
}

/// Calls the library with the GIL released.
pub fn detached<R: Send>(
    py: Python,
    call: impl FnOnce() -> ptxfft::Result<R> + Send,
) -> PyResult<R> {
    py.detach(call).map_err(exception)
}
