//! The solvers that take a chain of transforms down to kernels, from `chain` on.

pub mod axes;
pub mod bluestein;
pub mod boundary;
pub mod chain;
pub mod cosine;
pub mod fold;
pub mod four_step;
pub mod hermitian;
pub mod inverse;
pub mod rader;
pub mod real;
pub mod round_trip;
pub mod row_column;
pub mod spread;
pub mod stack;
pub mod subproblem;
