//! Any plan of the library, in either precision, run on bytes of the host or of a card.

use crate::device::Device;
use crate::dlpack::Memory;
use crate::error::{detached, exception};
use crate::runner::{AnyPlan, RawRun};
use crate::{names, stop};
use numpy::{PyReadonlyArray1, PyReadwriteArray1};
use ptxfft::{Error, Extent, Format, Problem, Real};
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyString};

/// A plan. `ptxfft._arrays` runs it on an array of any kind.
#[pyclass(frozen, module = "ptxfft._native")]
pub struct Plan {
    plan: AnyPlan,
    input: Side,
    output: Side,
    /// NumPy's name for the input's elements. A complex integer sample is two of them.
    #[pyo3(get)]
    input_dtype: Py<PyString>,
    /// NumPy's name for the output's elements.
    #[pyo3(get)]
    output_dtype: Py<PyString>,
    /// The elements from one item of the output to the next.
    #[pyo3(get)]
    output_pitch: usize,
    /// The scratch that each item needs on a card.
    #[pyo3(get)]
    scratch_bytes: usize,
    /// The memory that the plan keeps.
    #[pyo3(get)]
    nbytes: usize,
    /// A run on the host's data is worth a thread of its own if its output has so many elements.
    #[pyo3(get)]
    pub long_run: usize,
}

impl Plan {
    /// Plans a problem, with the GIL released.
    pub fn of(py: Python, device: &Device, problem: Problem, double: bool) -> PyResult<Self> {
        let points = stop::points_of(&problem).map_err(exception)?;
        let mut plan = match double {
            true => {
                Self::new(py, detached(py, || ptxfft::Plan::<f64>::for_slices(&device.0, problem))?)
            }
            false => {
                Self::new(py, detached(py, || ptxfft::Plan::<f32>::for_slices(&device.0, problem))?)
            }
        };
        plan.long_run = stop::long_run(&device.0, points, plan.output_pitch);
        Ok(plan)
    }

    pub fn new<T: Real>(py: Python, plan: ptxfft::Plan<T>) -> Self {
        let [input, output] = [plan.input(), plan.output()].map(Side::new::<T>);
        Self {
            input_dtype: PyString::intern(py, input.dtype()).unbind(),
            output_dtype: PyString::intern(py, output.dtype()).unbind(),
            output_pitch: output.extent.pitch,
            scratch_bytes: plan.scratch_bytes(1),
            nbytes: plan.held_bytes(),
            long_run: 0,
            input,
            output,
            plan: AnyPlan::new(plan),
        }
    }

    /// The library's plan, if its precision is `T`.
    pub fn typed<T: Real>(&self) -> Option<&ptxfft::Plan<T>> {
        self.plan.typed()
    }

    /// The items that fill an output, if an input is long enough for them.
    fn batch(&self, input_bytes: usize, output_len: usize) -> PyResult<usize> {
        let output = self.output.extent.batch_in(output_len).map_err(exception)?;
        if input_bytes < self.input.bytes(output) {
            let input = self.input.extent.batch_in(input_bytes / self.input.element_bytes());
            let input = input.map_err(exception)?;
            return Err(exception(Error::BatchMismatch { input, output }));
        }
        Ok(output)
    }
}

#[pymethods]
impl Plan {
    /// Fills `output` from the start of `input`, and waits for the result.
    fn run(
        &self,
        py: Python,
        input: PyReadonlyArray1<u8>,
        mut output: PyReadwriteArray1<u8>,
    ) -> PyResult<()> {
        let (input, output) = (input.as_slice()?, output.as_slice_mut()?);
        let batch = self.batch(input.len(), output.len() / self.output.element_bytes())?;
        let input = &input[..self.input.bytes(batch)];
        detached(py, || self.plan.run_one(input, output))
    }

    /// Queues the filling of `output_len` elements at `output`, from the start of a DLPack capsule.
    ///
    /// The caller has allocated the output and any scratch on the plan's card, in the order of `stream`.
    /// The capsule `operand` is for a plan that needs one and has none of its own.
    fn enqueue(
        &self,
        input: &Bound<PyCapsule>,
        output: u64,
        output_len: usize,
        scratch: Option<u64>,
        stream: usize,
        operand: Option<&Bound<PyCapsule>>,
    ) -> PyResult<()> {
        let Memory { address, bytes } = Memory::of(input)?;
        let batch = self.batch(bytes, output_len)?;
        let (inputs, operand) = (&[address], operand.map(Memory::of).transpose()?);
        let run = RawRun { stream, inputs, outputs: &[output], scalars: &[], scratch, batch };
        // SAFETY: the input's size has been checked. Only `ptxfft._arrays` calls this, with a plan of
        // the input's card, that card's current stream, and an output and scratch that it has just made.
        detached(input.py(), || unsafe { self.plan.enqueue_one(run, operand) })
    }
}

/// The input or the output of one item.
struct Side {
    extent: Extent,
    format: Format,
}

impl Side {
    fn new<T: Real>(extent: Extent) -> Self {
        Self { extent, format: extent.format.unwrap_or(T::FORMAT) }
    }

    fn element_bytes(&self) -> usize {
        self.extent.element_bytes(self.format)
    }

    fn bytes(&self, batch: usize) -> usize {
        self.extent.len_of(batch).saturating_mul(self.element_bytes())
    }

    fn dtype(&self) -> &'static str {
        names::dtype(self.format, self.extent.complex)
    }
}
