//! Turns the driver's codes into errors.

use super::loader;
use crate::GpuError;
use cust::error::CudaResult;
use cust::sys::CUresult;

const _: () = assert!(GpuError::OUT_OF_MEMORY == CUresult::CUDA_ERROR_OUT_OF_MEMORY as u32);

/// The code and the driver's words for this thread's last failed call.
pub fn last_failure() -> (u32, String) {
    let code = loader::LAST_FAILURE.get();
    (code, loader::describe(code))
}

/// The outcome of a call through `cust` or `cust::sys`.
pub trait Attempt<T> {
    /// `action` completes "the GPU could not".
    fn attempting(self, action: &'static str) -> Result<T, GpuError>;
}

impl<T> Attempt<T> for CudaResult<T> {
    fn attempting(self, action: &'static str) -> Result<T, GpuError> {
        self.map_err(|_| failure(action))
    }
}

impl Attempt<()> for CUresult {
    fn attempting(self, action: &'static str) -> Result<(), GpuError> {
        if self == CUresult::CUDA_SUCCESS { Ok(()) } else { Err(failure(action)) }
    }
}

fn failure(action: &'static str) -> GpuError {
    if loader::is_inherited() {
        return GpuError::Forked;
    }
    let (code, message) = last_failure();
    GpuError::Call { action, code, message }
}
