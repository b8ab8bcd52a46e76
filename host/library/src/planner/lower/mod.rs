//! Turns each problem into subproblems for the solvers.

pub mod candidate;
mod channels;
mod convolution;
pub mod gather;
mod overlap_save;
pub mod phase;
mod spectra;
mod stretch;
pub mod touch;
mod transform;
mod trip;

mod chains;
mod cuts;
mod inline;
mod tasks;
mod views;

pub use tasks::lower;
