//! The CPU back end: an interpreter of programs, over rustfft on all cores.
//!
//! It takes the same tasks as the planner's solvers do, but shares no transform with the kernels.

mod elements;
mod interpreter;
mod permutation;
mod planned;
mod program;
mod tasks;

pub use permutation::{bit_reversal, transpose};
pub use planned::Routine;
pub use program::plan;
