//! A plan of the library, whatever its precision.

use crate::error::detached;
use crate::stop;
use ptxfft::program::Explanation;
use ptxfft::{Complex, Device, Plan, Problem, Real, Result};
use pyo3::prelude::*;
use std::any::Any;
use std::borrow::Cow;
use std::ops::Deref;
use std::ptr::with_exposed_provenance_mut;

/// It holds `None` only while it is dropped.
pub struct AnyPlan(Option<Box<dyn Runner>>);

/// The arguments of [`Plan::enqueue_raw_arrays`].
pub struct RawRun<'a> {
    pub stream: usize,
    pub inputs: &'a [u64],
    pub outputs: &'a [u64],
    pub scalars: &'a [Complex<f64>],
    pub scratch: Option<u64>,
    pub batch: usize,
}

/// The methods of [`Plan`] that have no precision in their types.
pub trait Runner: Any + Send + Sync {
    fn explain(&self) -> &Explanation;

    fn held_bytes(&self) -> usize;

    /// It also prepares the batch, with the GIL released.
    fn scratch_bytes(&self, py: Python, batch: usize) -> PyResult<usize>;

    fn run(
        &self,
        inputs: &[&[u8]],
        scalars: &[Complex<f64>],
        outputs: Vec<&mut [u8]>,
    ) -> Result<()>;

    /// For a plan with one input, one output and no scalars.
    fn run_in_place(&self, data: &mut [u8]) -> Result<()>;

    /// # Safety
    /// As for [`Plan::enqueue_raw_arrays`].
    unsafe fn enqueue(&self, run: RawRun) -> Result<()>;
}

impl AnyPlan {
    /// Plans a problem, with the GIL released.
    pub fn of(py: Python, device: &Device, problem: Problem, double: bool) -> PyResult<Self> {
        Ok(match double {
            true => Self::new(detached(py, || Plan::<f64>::for_slices(device, problem))?),
            false => Self::new(detached(py, || Plan::<f32>::for_slices(device, problem))?),
        })
    }

    pub fn new<T: Real>(plan: Plan<T>) -> Self {
        Self(Some(Box::new(plan)))
    }

    /// The library's plan, if its precision is `T`.
    pub fn typed<T: Real>(&self) -> Option<&Plan<T>> {
        (&**self as &dyn Any).downcast_ref()
    }
}

impl Deref for AnyPlan {
    type Target = dyn Runner;

    fn deref(&self) -> &dyn Runner {
        self.0.as_deref().expect("only a drop takes it")
    }
}

/// Freeing kernels waits for the card, whose queued callbacks may be waiting for the GIL.
impl Drop for AnyPlan {
    fn drop(&mut self) {
        let runner = self.0.take();
        Python::try_attach(|py| py.detach(|| drop(runner)));
    }
}

impl<T: Real> Runner for Plan<T> {
    fn explain(&self) -> &Explanation {
        self.explain()
    }

    fn held_bytes(&self) -> usize {
        self.held_bytes()
    }

    fn scratch_bytes(&self, py: Python, batch: usize) -> PyResult<usize> {
        if !self.is_prepared(batch) {
            detached(py, || self.prepare(batch))?;
        }
        Ok(self.scratch_bytes(batch))
    }

    fn run(
        &self,
        inputs: &[&[u8]],
        scalars: &[Complex<f64>],
        outputs: Vec<&mut [u8]>,
    ) -> Result<()> {
        let plan = stoppable(self);
        let mut arguments = plan.arguments();
        arguments = inputs.iter().try_fold(arguments, |all, bytes| all.input_bytes(bytes))?;
        arguments =
            outputs.into_iter().try_fold(arguments, |all, bytes| all.output_bytes(bytes))?;
        scalars.iter().fold(arguments, |all, &scalar| all.scalar(scalar)).run()
    }

    fn run_in_place(&self, data: &mut [u8]) -> Result<()> {
        stoppable(self).run_bytes(None, data)
    }

    unsafe fn enqueue(&self, run: RawRun) -> Result<()> {
        let RawRun { stream, inputs, outputs, scalars, scratch, batch } = run;
        let stream = with_exposed_provenance_mut(stream);
        // SAFETY: the caller's promise is the same.
        unsafe { self.enqueue_raw_arrays(stream, inputs, outputs, scalars, scratch, batch) }
    }
}

/// The plan, which this thread's flag stops if it has one.
fn stoppable<T: Real>(plan: &Plan<T>) -> Cow<'_, Plan<T>> {
    stop::flag().map_or(Cow::Borrowed(plan), |flag| Cow::Owned(plan.stopped_by(&flag)))
}
