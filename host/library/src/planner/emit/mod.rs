//! Writes a scheduled kernel as the steps of a launch.

mod block;
mod cluster;
mod evaluation;
pub mod evaluator;
mod filtered_load;
mod fold;
pub mod integers;
pub mod interleave;
mod join;
pub mod launch;
mod line_reduction;
mod ops;
mod prefetch;
mod rader;
mod round;
pub mod shared;
mod transfer;
