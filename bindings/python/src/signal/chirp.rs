//! The chirp z-transform, by Bluestein's algorithm: a convolution with a chirp, between two products.

use super::convolution::Convolver;
use super::lines::{Lines, length, weighted};
use crate::device::Device;
use crate::fuse::Call;
use numpy::PyReadonlyArray1;
use ptxfft::{Complex, Convolution, Method, Mode};
use pyo3::prelude::*;

/// The runs, given the weights of the samples and those of the results. Their plan needs an operand: the
/// chirp, as the convolver prepares it.
#[pyfunction]
pub fn call_of_chirp(
    py: Python,
    device: &Device,
    lines: Lines,
    before: PyReadonlyArray1<Complex<f64>>,
    after: PyReadonlyArray1<Complex<f64>>,
) -> PyResult<(Call, Convolver)> {
    let (before, after, mut chosen) = (before.as_slice()?, after.as_slice()?, None);
    let mut built = lines.built(|item| {
        let (p, axis) = (item.p, item.axis);
        let x = weighted(item.inputs[0], axis, p.constant([before.len()], before));
        let lags = |it| if it == axis { length(x, axis) + after.len() - 1 } else { 1 };
        let problem = Convolution::new(x.shape(), Vec::from_iter((0..x.shape().len()).map(lags)));
        let problem = problem.axes([axis]).mode(Mode::Valid).method(Method::Whole);
        let convolver = Convolver::of(py, device, &problem, x.shape().len(), item.precision)?;
        let y = chosen.insert(convolver).convolver.apply_prepared(p, x);
        Ok(weighted(y, axis, p.constant([after.len()], after)))
    })?;
    built.inputs.truncate(1);
    Ok((Call::whole(py, built)?, chosen.expect("the program has been built")))
}
