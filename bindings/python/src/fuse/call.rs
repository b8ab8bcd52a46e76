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
use std::cmp::Ordering;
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
    outputs: Vec<(usize, Reach)>,
    /// Whether it has one input and one output, which may be the same memory.
    runs_in_place: bool,
    /// The elements of its largest array.
    points: usize,
}

/// The memory that a program reads or writes of an array, which may be only a part of it.
#[derive(Clone, Copy)]
struct Reach {
    /// From its lowest address to the array's element 0.
    origin: usize,
    bytes: usize,
}

impl Reach {
    /// The lowest address, from that of element 0.
    fn lowest(self, address: u64) -> u64 {
        address.wrapping_sub(self.origin as u64)
    }

    fn of_array(self, array: &Bound<PyUntypedArray>) -> PyResult<*mut [u8]> {
        let (all, first) = memory(array);
        let start = first.checked_sub(self.origin).filter(|at| self.bytes <= all.len() - at);
        let part = |at| slice_from_raw_parts_mut(all.cast::<u8>().wrapping_add(at), self.bytes);
        start
            .map(part)
            .ok_or_else(|| PyValueError::new_err("an array is smaller than its program needs"))
    }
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
        let reach = |&Layout { origin, extent, .. }: &Layout| {
            let size = extent.element_bytes(precision);
            Reach { origin: origin * size, bytes: extent.len_of(items).saturating_mul(size) }
        };
        let read = program.inputs().iter().map(|input| reach(&input.layout));
        let written = program.outputs().iter().map(|(output, _)| reach(&output.layout));
        let is_single = inputs.len() == 1 && outputs.len() == 1 && scalars.is_empty();
        Ok(Self {
            runs_in_place: is_single && program.runs_in_place(0, 0),
            batch: items,
            inputs: inputs.into_iter().zip(read).collect(),
            scalars: scalars.into_iter().map(|number| (number, imaginary[number])).collect(),
            outputs: outputs.into_iter().zip(written).collect(),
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

    fn scratch_bytes(&self, py: Python, plan: &ProgramPlan) -> PyResult<usize> {
        plan.plan.scratch_bytes(py, self.batch)
    }

    /// Whether one input and one output can have their elements 0 at these addresses: apart, or in place.
    fn takes(&self, input: u64, output: u64) -> bool {
        let ([(_, read)], [(_, written)]) = (&self.inputs[..], &self.outputs[..]) else {
            return false;
        };
        let (input, output) = (read.lowest(input), written.lowest(output));
        match input.cmp(&output) {
            Ordering::Less => output - input >= read.bytes as u64,
            Ordering::Equal => self.runs_in_place,
            Ordering::Greater => input - output >= written.bytes as u64,
        }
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
        let inputs = locate(&self.inputs, &inputs, Reach::of_array)?;
        let outputs = locate(&self.outputs, &outputs, Reach::of_array)?;
        // SAFETY: the arrays outlive the run. Only `ptxfft._arrays` calls this, with outputs that it has just
        // made, or with one that `takes` allows.
        let outputs = Vec::from_iter(outputs.into_iter().map(|output| unsafe { &mut *output }));
        if self.runs_in_place && inputs[0].addr() == outputs[0].as_ptr().addr() {
            return detached(py, || plan.plan.run_in_place({ outputs }[0]));
        }
        // SAFETY: as above, so none overlaps an output.
        let inputs = Vec::from_iter(inputs.into_iter().map(|input| unsafe { &*input }));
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
        let lowest = |reach: Reach, &address: &u64| Ok(reach.lowest(address));
        let inputs = &locate(&self.inputs, &inputs, lowest)?;
        let outputs = &locate(&self.outputs, &outputs, lowest)?;
        let run = RawRun {
            stream,
            inputs,
            outputs,
            scalars: &self.scalars(&scalars)?,
            scratch,
            batch: self.batch,
        };
        // SAFETY: only `ptxfft._arrays` calls this, with arrays of the traced shapes and strides on the plan's
        // card, that card's current stream, and scratch that it has just made. Outputs are new, or `takes` them.
        detached(py, || unsafe { plan.plan.enqueue(run) })
    }
}

/// Where each of a program's arrays is, among those of a call.
fn locate<Given, Place>(
    arrays: &[(usize, Reach)],
    given: &[Given],
    place: impl Fn(Reach, &Given) -> PyResult<Place>,
) -> PyResult<Vec<Place>> {
    arrays.iter().map(|&(number, reach)| place(reach, nth(given, number)?)).collect()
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
