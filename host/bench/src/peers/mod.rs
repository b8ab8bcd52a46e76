//! The rivals on the card: cuFFT, and pipelines of its calls with kernels between them.

pub mod bill;
pub mod cufft;
pub mod designs;
mod kernels;
pub mod pipeline;
