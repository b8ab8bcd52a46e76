//! The runs of a traced program on a call's arrays, where they lie.

use super::plan::{Program, ProgramPlan};
use super::program::Built;
use crate::error::detached;
use crate::runner::RawRun;
use crate::stop;
use bytesize::ByteSize;
use numpy::npyffi::_PyArray_GET_ITEM_DATA;
use numpy::{PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use ptxfft::program::Explained;
use ptxfft::{Complex, Layout};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use std::ptr::slice_from_raw_parts_mut;

/// Each list has, for the program's arrays or scalars in turn, which of the call's it is.
#[pyclass(frozen, module = "ptxfft._native")]
#[derive(Default)]
pub struct Call {
    #[pyo3(get)]
    program: Option<Py<Program>>,
    #[pyo3(get)]
    batch: usize,
    inputs: Vec<(usize, Reach)>,
    /// Each with whether the program takes only its imaginary part.
    scalars: Vec<(usize, bool)>,
    outputs: Vec<usize>,
    /// The elements of its largest array.
    points: usize,
}

/// The memory that a program reads of an array, which may be only a part of it.
#[derive(Clone, Copy)]
struct Reach {
    /// From its lowest address to the array's element 0.
    origin: usize,
    bytes: usize,
}

impl Call {
    pub fn new(
        py: Python,
        built: Option<Built>,
        outputs: Vec<usize>,
        imaginary: &[bool],
    ) -> PyResult<Self> {
        let Some(Built { program, precision, items, inputs, scalars }) = built else {
            return Ok(Self::default());
        };
        let layouts = program.inputs().iter().map(|input| &input.layout);
        let reaches = layouts.map(|&Layout { origin, extent, .. }| {
            let size = extent.element_bytes(precision);
            Reach { origin: origin * size, bytes: extent.len_of(items).saturating_mul(size) }
        });
        Ok(Self {
            batch: items,
            inputs: inputs.into_iter().zip(reaches).collect(),
            scalars: scalars.into_iter().map(|number| (number, imaginary[number])).collect(),
            outputs,
            points: stop::points_of(&program).saturating_mul(items),
            program: Some(Py::new(py, Program::new(program, precision))?),
        })
    }

    /// With all the program's outputs, and scalars that are as they are given.
    pub fn whole(py: Python, built: Built) -> PyResult<Self> {
        let outputs = (0..built.program.outputs().len()).collect();
        let imaginary = vec![false; built.scalars.len()];
        Self::new(py, Some(built), outputs, &imaginary)
    }

    fn scalars(&self, given: &[Complex<f64>]) -> PyResult<Vec<Complex<f64>>> {
        let scalar = |&(number, is_imaginary): &(usize, bool)| {
            nth(given, number).map(|&value| if is_imaginary { value.im.into() } else { value })
        };
        self.scalars.iter().map(scalar).collect()
    }
}

#[pymethods]
impl Call {
    fn is_long(&self, plan: &ProgramPlan) -> bool {
        self.points >= plan.long_points
    }

    fn scratch_bytes(&self, plan: &ProgramPlan) -> usize {
        plan.plan.scratch_bytes(self.batch)
    }

    fn explain(&self, plan: &ProgramPlan) -> String {
        let (launches, size) =
            (&plan.plan.explain().0, |bytes: usize| ByteSize(bytes as u64).display().si());
        let moved = |launch: &Explained| launch.bytes * self.batch + launch.shared_bytes;
        let total = size(launches.iter().map(moved).sum());
        let plural = if launches.len() == 1 { "launch moves" } else { "launches move" };
        let head = format!("{} {plural} {total}, for a batch of {}", launches.len(), self.batch);
        let lines = launches.iter().map(|launch @ Explained { name, nodes, cut, .. }| {
            let nodes: Vec<_> = nodes.iter().map(|(id, name)| format!("{name} ({id})")).collect();
            let (bytes, nodes) = (size(moved(launch)), nodes.join(", "));
            format!("{name}: {bytes}\n  fuses: {nodes}\n  ends:  {cut}")
        });
        [head].into_iter().chain(lines).collect::<Vec<_>>().join("\n")
    }

    fn run(
        &self,
        py: Python,
        plan: &ProgramPlan,
        inputs: Vec<Bound<PyUntypedArray>>,
        scalars: Vec<Complex<f64>>,
        outputs: Vec<Bound<PyUntypedArray>>,
    ) -> PyResult<()> {
        let input = |&(number, Reach { origin, bytes }): &(usize, Reach)| {
            let (all, first) = memory(nth(&inputs, number)?);
            // SAFETY: the array outlives the run.
            let part = first.checked_sub(origin).and_then(|at| unsafe { &*all }[at..].get(..bytes));
            part.ok_or_else(|| PyValueError::new_err("an array is smaller than its program reads"))
        };
        // SAFETY: the arrays outlive the run. Only `ptxfft._arrays` calls this, with outputs that it has just made.
        let output = |&number: &usize| Ok(unsafe { &mut *memory(nth(&outputs, number)?).0 });
        let inputs = self.inputs.iter().map(input).collect::<PyResult<Vec<_>>>()?;
        let outputs = self.outputs.iter().map(output).collect::<PyResult<_>>()?;
        let scalars = self.scalars(&scalars)?;
        detached(py, || plan.plan.run(&inputs, &scalars, outputs))
    }

    #[allow(clippy::too_many_arguments, reason = "they are Python's, and a tuple would cost time")]
    fn enqueue(
        &self,
        py: Python,
        plan: &ProgramPlan,
        inputs: Vec<u64>,
        scalars: Vec<Complex<f64>>,
        outputs: Vec<u64>,
        scratch: Option<u64>,
        stream: usize,
    ) -> PyResult<()> {
        let lowest = |&(number, Reach { origin, .. }): &(usize, Reach)| {
            nth(&inputs, number).map(|it| it.wrapping_sub(origin as u64))
        };
        let inputs = &self.inputs.iter().map(lowest).collect::<PyResult<Vec<_>>>()?;
        let outputs = &self
            .outputs
            .iter()
            .map(|&at| nth(&outputs, at).copied())
            .collect::<PyResult<Vec<_>>>()?;
        let run = RawRun {
            stream,
            inputs,
            outputs,
            scalars: &self.scalars(&scalars)?,
            scratch,
            batch: self.batch,
        };
        // SAFETY: only `ptxfft._arrays` calls this, with arrays of the traced shapes and strides on the plan's
        // card, that card's current stream, and outputs and scratch that it has just made.
        detached(py, || unsafe { plan.plan.enqueue(run) })
    }
}

fn nth<T>(given: &[T], number: usize) -> PyResult<&T> {
    given.get(number).ok_or_else(|| PyValueError::new_err("a run needs all that was traced"))
}

/// From an array's lowest element in memory to its highest, and where in that element 0 is. It has at least one.
fn memory(array: &Bound<PyUntypedArray>) -> (*mut [u8], usize) {
    let reaches = array.shape().iter().zip(array.strides());
    let reaches = reaches.map(|(&length, &stride)| (length as isize - 1) * stride);
    let (below, all) =
        reaches.fold((0, 0), |(below, all), it| (below + it.min(0), all + it.unsigned_abs()));
    // SAFETY: it is an array of NumPy's, and the GIL is held.
    let first = unsafe { (*_PyArray_GET_ITEM_DATA(array.as_array_ptr())).data };
    let bytes = all + array.dtype().itemsize();
    (slice_from_raw_parts_mut(first.wrapping_offset(below).cast(), bytes), below.unsigned_abs())
}
