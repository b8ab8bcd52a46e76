//! Takes the place of the crate through which `cust` finds and links a CUDA toolkit.

/// Links nothing: ptxfft defines the driver's symbols itself, and forwards them at run time.
pub fn include_cuda() {}
