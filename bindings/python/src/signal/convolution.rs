//! The programs of a convolution, and how a plan is given its filter's spectrum.

use crate::device::Device;
use crate::error::{detached, exception};
use crate::fuse::{Batch, Built, Call, ProgramPlan, View};
use crate::names::{loaded, named};
use crate::runner::AnyPlan;
use numpy::PyReadonlyArray1;
use ptxfft::program::{Array, Builder};
use ptxfft::{Convolution, Error, Format, Method, Mode, Program, Real};
use pyo3::exceptions::PyValueError;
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

/// The method for one item of a convolution, on one device.
#[pyclass(frozen, module = "ptxfft._native")]
pub struct Convolver {
    pub convolver: ptxfft::Convolver,
    rank: usize,
    precision: Format,
}

impl Problem {
    fn convolution(&self) -> PyResult<Convolution> {
        let operations: [(_, fn(_) -> _); 5] = [
            ("convolve", |plain| plain),
            ("oaconvolve", |plain: Convolution| plain.method(Method::Blocks)),
            ("correlate", Convolution::correlate),
            ("correlate_directly", |plain: Convolution| plain.correlate().method(Method::Direct)),
            ("phase_correlate", Convolution::phase_correlate),
        ];
        let operation = named("the operation", &self.operation, &operations)?;
        let plain = Convolution::new(&*self.signal, &*self.filter).axes(&*self.axes);
        Ok(operation(plain).mode(named("the mode", &self.mode, &MODES)?))
    }
}

/// The result's shape, or what is wrong with the problem. It needs no device.
#[pyfunction]
pub fn convolution_shape(problem: Problem) -> PyResult<Vec<usize>> {
    let [.., result] = problem.convolution()?.layouts().map_err(exception)?;
    Ok(result.shape)
}

/// How many leading axes of these arrays are a batch, whose signals share the filter or each have their own.
#[pyfunction]
pub fn convolution_batch(problem: Problem, signal: View, filter: Option<View>) -> PyResult<usize> {
    let shared = problem.convolution()?.batch_axes();
    let is_paired = |&axis: &usize| match (problem.signal.get(axis), problem.filter.get(axis)) {
        (Some(1), Some(1)) => axis < shared || !problem.axes.contains(&axis),
        (Some(first), Some(second)) => first == second && !problem.axes.contains(&axis),
        _ => false,
    };
    let paired = filter.as_ref().map_or(0, |_| (0..).take_while(is_paired).count());
    let is_batch =
        |&axes: &usize| filter.iter().chain([&signal]).all(|it| it.batch(axes).is_some());
    Ok((0..=shared.max(paired)).rfind(is_batch).unwrap_or(0))
}

/// Where a mode's result starts and ends in the full one, for a signal of `n` values and a filter of `m`.
#[pyfunction]
pub fn kept_span(mode: &str, n: usize, m: usize) -> PyResult<(usize, usize)> {
    let kept = named("the mode", mode, &MODES)?.kept(n, m);
    Ok((kept.start, kept.end))
}

impl Convolver {
    pub fn of(
        py: Python,
        device: &Device,
        convolution: &Convolution,
        rank: usize,
        precision: Format,
    ) -> PyResult<Self> {
        let convolver =
            detached(py, || convolution.convolver(precision, device.0.limits().as_ref()))?;
        Ok(Self { convolver, rank, precision })
    }
}

#[pymethods]
impl Convolver {
    #[new]
    fn new(
        py: Python,
        device: &Device,
        problem: Problem,
        complex: (bool, bool),
        double: bool,
    ) -> PyResult<Self> {
        let convolution = problem.convolution()?.complex(complex.0, complex.1);
        let precision = if double { Format::F64 } else { Format::F32 };
        Self::of(py, device, &convolution, problem.signal.len(), precision)
    }

    /// The runs on arrays whose further, leading axes are a batch. With no filter, the plan needs an operand.
    fn call(&self, py: Python, signal: View, filter: Option<View>, dtype: &str) -> PyResult<Call> {
        let batch = |view: &View| {
            let batch = view.shape.len().checked_sub(self.rank).and_then(|axes| view.batch(axes));
            batch.ok_or_else(|| PyValueError::new_err("an array's leading axes are no batch"))
        };
        let (signals, (format, complex)) = (batch(&signal)?, loaded(dtype)?);
        let build = |filters: Option<Batch>| -> PyResult<Program> {
            let p = Builder::new();
            let x = signal.input(&p, signals, self.precision)?;
            let y = match filter.as_ref().zip(filters) {
                None => self.convolver.apply_prepared(&p, x),
                Some((filter, filters)) => {
                    self.convolver.apply(x, filter.input(&p, filters, self.precision)?)
                }
            };
            p.output_to(Array::new(y.shape(), complex).format(format), y);
            p.build().map_err(exception)
        };
        let filters = filter.as_ref().map(batch).transpose()?;
        let mut program = build(filters.map(|filters| Batch { pitch: Some(0), ..filters }))?;
        // A row with a filter of its own has the bits that it would have alone.
        if filters.is_some_and(|filters| filters.items != 1) {
            program = build(filters)?.rounding_as(program);
        }
        let mut built = Built::new(program, self.precision, signals.items);
        built.inputs.truncate(1 + usize::from(filter.is_some()));
        Call::whole(py, built)
    }

    /// The run from a filter in C order and in the plan's precision to its spectrum, and the length of that.
    fn preparation(&self, py: Python) -> PyResult<(Call, usize)> {
        let program = self.convolver.preparation().map_err(exception)?;
        let length = program.outputs()[0].0.layout.extent.pitch;
        Ok((Call::whole(py, Built::new(program, self.precision, 1))?, length))
    }
}

/// The same plan, with a copy of the operand on its device.
#[pyfunction]
pub fn with_operand(plan: &ProgramPlan, operand: PyReadonlyArray1<u8>) -> PyResult<ProgramPlan> {
    let bind = if plan.plan.typed::<f64>().is_some() { bind::<f64> } else { bind::<f32> };
    Ok(plan.with(bind(operand.py(), &plan.plan, operand.as_slice()?)?))
}

fn bind<T: Real>(py: Python, plan: &AnyPlan, operand: &[u8]) -> PyResult<AnyPlan> {
    let plan = plan.typed::<T>().expect("a plan that is not in f64 is in f32");
    let address = operand.as_ptr().addr() as u64;
    let bound = detached(py, || {
        let misaligned = Error::Misaligned { address, alignment: align_of::<T>() };
        let values = bytemuck::try_cast_slice(operand).or(Err(misaligned))?;
        plan.with_operand(plan.device().upload(values)?.into())
    });
    bound.map(AnyPlan::new)
}
