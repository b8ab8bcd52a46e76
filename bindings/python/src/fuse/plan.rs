//! A program as the key of a cache, and its plan in either precision.

use crate::device::Device;
use crate::runner::AnyPlan;
use crate::stop;
use ptxfft::{Format, Problem};
use pyo3::prelude::*;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

#[pyclass(frozen, eq, module = "ptxfft._native")]
#[derive(PartialEq)]
pub struct Program {
    hash: u64,
    precision: Format,
    program: Arc<ptxfft::Program>,
}

#[pyclass(frozen, module = "ptxfft._native")]
pub struct ProgramPlan {
    pub plan: AnyPlan,
    /// A run on the host's data is worth a thread of its own if its largest array has so many elements.
    pub long_points: usize,
    /// Those of its program, which a cache keeps beside it.
    program_bytes: usize,
}

impl Program {
    pub fn new(program: ptxfft::Program, precision: Format) -> Self {
        let mut hasher = DefaultHasher::new();
        for node in program.nodes() {
            (node.op.name(), &node.operands, &node.shape).hash(&mut hasher);
        }
        Self { hash: hasher.finish(), precision, program: program.into() }
    }
}

#[pymethods]
impl Program {
    fn __hash__(&self) -> u64 {
        self.hash
    }

    #[getter]
    fn nbytes(&self) -> usize {
        size_of_val(self.program.nodes()) + self.program.table_bytes()
    }
}

#[pyfunction]
pub fn plan_program(py: Python, device: &Device, program: &Program) -> PyResult<ProgramPlan> {
    let (problem, double) =
        (Problem::Program(program.program.clone()), program.precision == Format::F64);
    let (plan, long_points) =
        (AnyPlan::of(py, &device.0, problem, double)?, stop::long_points(&device.0));
    Ok(ProgramPlan { plan, long_points, program_bytes: program.nbytes() })
}

impl ProgramPlan {
    /// Another plan of the same program and device.
    pub fn with(&self, plan: AnyPlan) -> Self {
        Self { plan, ..*self }
    }
}

#[pymethods]
impl ProgramPlan {
    #[getter]
    fn nbytes(&self) -> usize {
        self.plan.held_bytes() + self.program_bytes
    }
}
