//! The analytic signal.

use super::lines::Lines;
use crate::fuse::Call;
use ptxfft::Kind;
use ptxfft::program::Transform;
use pyo3::prelude::*;

/// The real part is the signal itself, so real transforms are enough for the other.
#[pyfunction]
pub fn call_of_hilbert(py: Python, lines: Lines, length: usize) -> PyResult<Call> {
    lines.call(py, |item| {
        let x = item.inputs[0].resize(item.axis, length);
        let transform = Transform::new(Kind::Real, [item.axis]);
        let spectrum = x.transform(transform.clone());
        // Times −i. The bins at 0 and at half the rate become imaginary, so the inverse ignores them.
        let turned = spectrum.im().with_im(-spectrum.re());
        Ok(x.with_im(turned.transform_to(transform.inverse(), length)))
    })
}
