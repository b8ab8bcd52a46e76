//! A traced program as the key of a cache, and its plan in either precision.

use crate::device::Device;
use crate::runner::AnyPlan;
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

/// With the bytes of its program, which a cache keeps beside it.
#[pyclass(frozen, module = "ptxfft._native")]
pub struct ProgramPlan(pub AnyPlan, usize);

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
    Ok(ProgramPlan(AnyPlan::of(py, &device.0, problem, double)?, program.nbytes()))
}

#[pymethods]
impl ProgramPlan {
    #[getter]
    fn nbytes(&self) -> usize {
        self.0.held_bytes() + self.1
    }
}
