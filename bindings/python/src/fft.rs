//! Plans of Fourier, cosine and sine transforms.

use crate::device::Device;
use crate::error::exception;
use crate::names::{dtype, named};
use crate::plan::Plan;
use ptxfft::{Direction, Fft, Format, Kind, Norm, Type};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

/// The fields of `ptxfft._transform.Problem`.
#[derive(FromPyObject)]
pub struct Problem {
    kind: String,
    r#type: i64,
    inverse: bool,
    norm: String,
    double: bool,
    shape: Vec<usize>,
    input_shape: Option<Vec<usize>>,
    axes: Vec<usize>,
}

impl Problem {
    /// The transform with a length of 1 along every other axis, and its own axes.
    pub fn alone(mut self) -> PyResult<(Fft, Vec<usize>)> {
        let others =
            self.shape.iter_mut().enumerate().filter(|(axis, _)| !self.axes.contains(axis));
        others.for_each(|(_, length)| *length = 1);
        self.input_shape = None;
        Ok((self.fft()?, self.axes))
    }

    fn fft(&self) -> PyResult<Fft> {
        let of_type = |name| match self.r#type {
            number @ 1..=4 => Ok(Type::ALL[number as usize - 1]),
            other => Err(PyValueError::new_err(format!(
                "invalid {name} type {other}; it must be 1, 2, 3 or 4"
            ))),
        };
        let kind = match self.kind.as_str() {
            "cosine" => Kind::Cosine(of_type("DCT")?),
            "sine" => Kind::Sine(of_type("DST")?),
            other => named("the kind", other, &[("complex", Kind::Complex), ("real", Kind::Real)])?,
        };
        let norms =
            [("backward", Norm::Backward), ("ortho", Norm::Ortho), ("forward", Norm::Forward)];
        let direction = if self.inverse { Direction::Inverse } else { Direction::Forward };
        let fft = Fft::of(kind, &*self.shape).axes(&*self.axes).direction(direction);
        let fft = fft.norm(named("the norm", &self.norm, &norms)?);
        Ok(self.input_shape.clone().into_iter().fold(fft, Fft::input_shape))
    }
}

/// The shapes of the input and the result, the result's dtype and its scale. It needs no device.
#[pyfunction]
pub fn describe_fft(problem: Problem) -> PyResult<(Vec<usize>, Vec<usize>, &'static str, f64)> {
    let (fft, format) = (problem.fft()?, if problem.double { Format::F64 } else { Format::F32 });
    let [input, output] = fft.layouts().map_err(exception)?;
    Ok((input.shape, output.shape, dtype(format, output.extent.complex), fft.scale()))
}

/// Plans one item of a transform.
#[pyfunction]
pub fn plan_fft(py: Python, device: &Device, problem: Problem) -> PyResult<Plan> {
    Plan::of(py, device, problem.fft()?.into(), problem.double)
}
