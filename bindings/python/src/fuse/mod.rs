//! From a trace of NumPy code to a program and its runs.
//!
//! Python records each operation with a `Trace`. `arrays` and `ufuncs` apply NumPy's rules for types, and
//! write a `graph` of plain steps on whole arrays, which `simplify` shortens as it grows. The result is a
//! `function`, from which `derive` makes others, such as its adjoint. For arrays of some layout, `batch` finds
//! the axis along which items are independent, and `program` builds the program of one item.
//! A plain call of one transform skips all that: `single` builds its program.

mod arrays;
mod batch;
mod call;
mod derive;
mod dtype;
mod function;
mod graph;
mod integers;
mod plan;
mod program;
mod simplify;
mod single;
mod trace;
mod ufuncs;
mod view;

pub use call::Call;
pub use plan::ProgramPlan;
pub use program::Built;
pub use view::{Batch, View};

use pyo3::prelude::*;
use pyo3::types::PyFrozenSet;

pub fn add_to(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("UFUNCS", PyFrozenSet::new(module.py(), ufuncs::UFUNCS.iter().map(|it| it.0))?)?;
    module.add_class::<Call>()?;
    module.add_class::<function::Function>()?;
    module.add_class::<plan::Program>()?;
    module.add_class::<ProgramPlan>()?;
    module.add_class::<trace::Node>()?;
    module.add_class::<trace::Trace>()?;
    module.add_function(wrap_pyfunction!(single::call_of_fft, module)?)?;
    module.add_function(wrap_pyfunction!(plan::plan_program, module)?)
}
