//! The runs of a traced program on a call's arrays, where they lie.

use super::plan::{Program, ProgramPlan};
use super::program::Built;
use crate::device::Device;
use crate::error::detached;
use crate::runner::RawRun;
use crate::stop;
use bytesize::ByteSize;
use numpy::npyffi::_PyArray_GET_ITEM_DATA;
use numpy::{PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use ptxfft::Complex;
use ptxfft::program::Explained;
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
    /// Each with the bytes from its lowest address to its element 0.
    inputs: Vec<(usize, u64)>,
    /// Each with whether the program takes only its imaginary part.
    scalars: Vec<(usize, bool)>,
    outputs: Vec<usize>,
    /// The elements of its largest array.
    points: usize,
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
        let origins = layouts.map(|it| (it.origin * it.extent.element_bytes(precision)) as u64);
        let largest = program.nodes().iter().map(|node| node.count()).max().unwrap_or(0);
        Ok(Self {
            batch: items,
            inputs: inputs.into_iter().zip(origins).collect(),
            scalars: scalars.into_iter().map(|number| (number, imaginary[number])).collect(),
            outputs,
            points: largest.saturating_mul(items),
            program: Some(Py::new(py, Program::new(program, precision))?),
        })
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
    fn is_long(&self, device: &Device) -> bool {
        stop::long_run(&device.0, self.points, 1) == 1
    }

    fn scratch_bytes(&self, plan: &ProgramPlan) -> usize {
        plan.0.scratch_bytes(self.batch)
    }

    fn explain(&self, plan: &ProgramPlan) -> String {
        let (launches, size) =
            (&plan.0.explain().0, |bytes: usize| ByteSize(bytes as u64).display().si());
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
        // SAFETY: the arrays outlive the run. Only `ptxfft._arrays` calls this, with outputs that it has just made.
        let input = |&(number, _): &(usize, u64)| Ok(unsafe { &*memory(nth(&inputs, number)?) });
        // SAFETY: as above.
        let output = |&number: &usize| Ok(unsafe { &mut *memory(nth(&outputs, number)?) });
        let inputs = self.inputs.iter().map(input).collect::<PyResult<Vec<_>>>()?;
        let outputs = self.outputs.iter().map(output).collect::<PyResult<_>>()?;
        let scalars = self.scalars(&scalars)?;
        detached(py, || plan.0.run(&inputs, &scalars, outputs))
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
        let lowest = |&(number, origin): &(usize, u64)| {
            nth(&inputs, number).map(|it| it.wrapping_sub(origin))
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
        detached(py, || unsafe { plan.0.enqueue(run) })
    }
}

fn nth<T>(given: &[T], number: usize) -> PyResult<&T> {
    given.get(number).ok_or_else(|| PyValueError::new_err("a run needs all that was traced"))
}

/// From an array's lowest element in memory to its highest. It has at least one.
fn memory(array: &Bound<PyUntypedArray>) -> *mut [u8] {
    let reaches = array.shape().iter().zip(array.strides());
    let reaches = reaches.map(|(&length, &stride)| (length as isize - 1) * stride);
    let (below, all) =
        reaches.fold((0, 0), |(below, all), it| (below + it.min(0), all + it.unsigned_abs()));
    // SAFETY: it is an array of NumPy's, and the GIL is held.
    let first = unsafe { (*_PyArray_GET_ITEM_DATA(array.as_array_ptr())).data };
    slice_from_raw_parts_mut(first.wrapping_offset(below).cast(), all + array.dtype().itemsize())
}
