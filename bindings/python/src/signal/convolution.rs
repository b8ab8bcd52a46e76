//! The plans of a convolution, and how one is given its filter's spectrum.

use crate::device::Device;
use crate::error::{detached, exception};
use crate::names::{named, samples};
use crate::plan::Plan;
use numpy::PyReadonlyArray1;
use ptxfft::{Convolution, Error, Format, Method, Mode, Real};
use pyo3::prelude::*;

pub const MODES: [(&str, Mode); 4] = [
    ("full", Mode::Full),
    ("same", Mode::Same),
    ("valid", Mode::Valid),
    ("circular", Mode::Circular),
];

/// The fields of `ptxfft.signal._plans.Problem`.
#[derive(FromPyObject)]
pub struct Problem {
    signal: Vec<usize>,
    filter: Vec<usize>,
    axes: Vec<usize>,
    mode: String,
    operation: String,
}

impl Problem {
    fn convolution(self) -> PyResult<Convolution> {
        let operations: [(_, fn(_) -> _); 5] = [
            ("convolve", |plain| plain),
            ("oaconvolve", |plain: Convolution| plain.method(Method::Blocks)),
            ("correlate", Convolution::correlate),
            ("correlate_directly", |plain: Convolution| plain.correlate().method(Method::Direct)),
            ("phase_correlate", Convolution::phase_correlate),
        ];
        let operation = named("the operation", &self.operation, &operations)?;
        let plain = Convolution::new(self.signal, self.filter).axes(self.axes);
        Ok(operation(plain).mode(named("the mode", &self.mode, &MODES)?))
    }
}

/// The result's shape and the number of batch axes, or what is wrong with the problem. It needs no device.
#[pyfunction]
pub fn describe_convolution(problem: Problem) -> PyResult<(Vec<usize>, usize)> {
    let convolution = problem.convolution()?;
    let [.., result] = convolution.layouts().map_err(exception)?;
    Ok((result.shape, convolution.batch_axes()))
}

/// Where a mode's result starts and ends in the full one, for a signal of `n` values and a filter of `m`.
#[pyfunction]
pub fn kept_span(mode: &str, n: usize, m: usize) -> PyResult<(usize, usize)> {
    let kept = named("the mode", mode, &MODES)?.kept(n, m);
    Ok((kept.start, kept.end))
}

/// The plan from the filter to its spectrum, and the one from the signal to the result, which lacks
/// that spectrum.
#[pyfunction]
pub fn plan_convolution(
    py: Python,
    device: &Device,
    problem: Problem,
    signal_dtype: &str,
    filter_dtype: &str,
) -> PyResult<(Plan, Plan)> {
    let (signal, filter) = (samples(signal_dtype)?, samples(filter_dtype)?);
    let convolution = problem.convolution()?.complex(signal.complex, filter.complex);
    let double = [signal.format, filter.format].contains(&Format::F64);
    let plan = |problem| Plan::of(py, device, problem, double);
    let preparation = plan(ptxfft::Problem::FilterSpectrum(convolution.clone()))?;
    Ok((preparation, plan(ptxfft::Problem::Convolution(convolution))?))
}

/// The same plan, with a copy of the operand on its device.
#[pyfunction]
pub fn with_operand(plan: &Plan, operand: PyReadonlyArray1<u8>) -> PyResult<Plan> {
    let bind = if plan.typed::<f64>().is_some() { bind::<f64> } else { bind::<f32> };
    bind(operand.py(), plan, operand.as_slice()?)
}

fn bind<T: Real>(py: Python, plan: &Plan, operand: &[u8]) -> PyResult<Plan> {
    let long_run = plan.long_run;
    let plan = plan.typed::<T>().expect("a plan that is not in f64 is in f32");
    let address = operand.as_ptr().addr() as u64;
    let bound = detached(py, || {
        let misaligned = Error::Misaligned { address, alignment: align_of::<T>() };
        let values = bytemuck::try_cast_slice(operand).or(Err(misaligned))?;
        plan.with_operand(plan.device().upload(values)?.into())
    });
    let mut bound = Plan::new(py, bound?);
    bound.long_run = long_run;
    Ok(bound)
}
