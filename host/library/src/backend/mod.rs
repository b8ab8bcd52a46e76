//! The three ways to run a plan: on a GPU, in the simulator, and through rustfft.

pub mod cpu;
#[allow(unsafe_code)]
pub mod cuda;
mod parameters;
pub mod run;
mod scratch;
pub mod signature;
pub mod simulator;
