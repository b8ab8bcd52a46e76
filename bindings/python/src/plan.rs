//! Any plan of the library, in either precision, run on bytes of the host or of a card.

use crate::device::Device;
use crate::dlpack::Memory;
use crate::error::{detached, exception};
use crate::{names, stop};
use numpy::{PyReadonlyArray1, PyReadwriteArray1};
use ptxfft::{Complex, Error, Extent, Format, Problem, Real};
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyString};
use std::any::Any;
use std::ptr::with_exposed_provenance_mut;

/// A plan. `ptxfft._arrays` runs it on an array of any kind.
#[pyclass(frozen, module = "ptxfft._native")]
pub struct Plan {
    /// It is `None` only while the plan is dropped.
    runner: Option<Box<dyn Runner>>,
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
            true => Self::new(py, detached(py, || ptxfft::Plan::<f64>::new(&device.0, problem))?),
            false => Self::new(py, detached(py, || ptxfft::Plan::<f32>::new(&device.0, problem))?),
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
            runner: Some(Box::new(plan)),
        }
    }

    /// The library's plan, if its precision is `T`.
    pub fn typed<T: Real>(&self) -> Option<&ptxfft::Plan<T>> {
        (self.runner() as &dyn Any).downcast_ref()
    }

    fn runner(&self) -> &dyn Runner {
        self.runner.as_deref().expect("only a drop takes it")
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
        detached(py, || self.runner().run(input, output))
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
        let operand = operand.map(Memory::of).transpose()?;
        let run = RawRun { stream, input: address, output, scratch, operand, batch };
        // SAFETY: the input's size has been checked. Only `ptxfft._arrays` calls this, with a plan of
        // the input's card, that card's current stream, and an output and scratch that it has just made.
        detached(input.py(), || unsafe { self.runner().enqueue(run) })
    }
}

/// Freeing kernels waits for the card, whose queued callbacks may be waiting for the GIL.
impl Drop for Plan {
    fn drop(&mut self) {
        let runner = self.runner.take();
        Python::try_attach(|py| py.detach(|| drop(runner)));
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

/// The arguments of [`ptxfft::Plan::enqueue_raw_with_operand`].
struct RawRun {
    stream: usize,
    input: u64,
    output: u64,
    scratch: Option<u64>,
    operand: Option<Memory>,
    batch: usize,
}

/// What a plan does, whatever its precision.
trait Runner: Any + Send + Sync {
    fn run(&self, input: &[u8], output: &mut [u8]) -> ptxfft::Result<()>;

    /// # Safety
    /// As for [`ptxfft::Plan::enqueue_raw`].
    unsafe fn enqueue(&self, run: RawRun) -> ptxfft::Result<()>;
}

impl<T: Real> Runner for ptxfft::Plan<T> {
    fn run(&self, input: &[u8], output: &mut [u8]) -> ptxfft::Result<()> {
        let stoppable = stop::flag().map(|flag| self.stopped_by(&flag));
        stoppable.as_ref().unwrap_or(self).run_bytes(Some(input), output)
    }

    unsafe fn enqueue(&self, run: RawRun) -> ptxfft::Result<()> {
        let RawRun { stream, input, output, scratch, operand, batch } = run;
        let stream = with_exposed_provenance_mut(stream);
        let Some(Memory { address, bytes }) = operand else {
            // SAFETY: the caller's promise is the same.
            return unsafe { self.enqueue_raw(stream, input, output, scratch, batch) };
        };
        let (given, needed) = (bytes / size_of::<Complex<T>>(), self.operand_len());
        if given != needed {
            return Err(Error::WrongOperand { given, needed });
        }
        // SAFETY: as above, and the operand has the plan's length.
        unsafe { self.enqueue_raw_with_operand(stream, input, output, scratch, address, batch) }
    }
}
