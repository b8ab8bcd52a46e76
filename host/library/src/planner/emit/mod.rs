//! Writes a scheduled kernel as the steps of a launch.

mod alternation;
mod block;
mod cluster;
mod evaluation;
pub mod evaluator;
mod filtered_load;
pub mod integers;
pub mod interleave;
pub mod launch;
mod ops;
mod prefetch;
mod rader;
mod reduction;
mod round;
pub mod shared;
mod transfer;
