//! Writes a scheduled kernel as the steps of a launch.

mod block;
mod cluster;
mod evaluation;
pub mod evaluator;
mod filtered_load;
pub mod integers;
pub mod launch;
mod line_reduction;
mod ops;
mod prefetch;
mod round;
mod transfer;
