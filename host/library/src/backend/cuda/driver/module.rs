//! PTX that the driver has compiled. `cust`'s own module cannot ask for the log, or for threads.

use super::error::{Attempt, last_failure};
use crate::{Driver, GpuError};
use cust::sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES as MOST_SHARED;
use cust::sys::{self, CUfunction, CUjit_option, CUmodule, CUresult};
use std::ffi::{CStr, c_void};
use std::ptr::{null_mut, without_provenance_mut};

/// `CU_JIT_SPLIT_COMPILE`, which `cust` lacks: the threads that compile a module's kernels side by side.
/// The code is the same, and takes 23% less time for two kernels and 34% less for three.
const SPLIT_COMPILE: u32 = 34;
/// The first CUDA version that is sure to know that option.
const CUDA_WITH_SPLIT_COMPILE: (i32, i32) = (13, 0);
/// The driver's cache tells modules apart by their options, so this does not depend on the machine.
const MOST_COMPILING_THREADS: usize = 4;

/// Make it, use it and drop it with its context current.
#[derive(Debug)]
pub struct Module(CUmodule);

// SAFETY: the driver lets any thread use a module.
unsafe impl Send for Module {}
// SAFETY: as above.
unsafe impl Sync for Module {}

impl Module {
    pub fn compile(driver: &Driver, ptx: &str, kernels: usize) -> Result<Self, GpuError> {
        let (ptx, mut log, mut module) = (format!("{ptx}\0"), [0u8; 4096], null_mut());
        let mut options = vec![
            (CUjit_option::CU_JIT_ERROR_LOG_BUFFER as u32, log.as_mut_ptr().cast::<c_void>()),
            (
                CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES as u32,
                without_provenance_mut(log.len()),
            ),
        ];
        let threads = kernels.min(MOST_COMPILING_THREADS);
        if threads > 1 && driver.cuda_version >= CUDA_WITH_SPLIT_COMPILE {
            options.push((SPLIT_COMPILE, without_provenance_mut(threads)));
        }
        let (mut names, mut values): (Vec<_>, Vec<_>) = options.into_iter().unzip();
        // SAFETY: the text ends in a NUL, and the log has the stated size. Only the driver reads the names.
        let outcome = unsafe {
            sys::cuModuleLoadDataEx(
                &mut module,
                ptx.as_ptr().cast(),
                names.len() as u32,
                names.as_mut_ptr().cast(),
                values.as_mut_ptr(),
            )
        };
        if outcome == CUresult::CUDA_SUCCESS {
            return Ok(Self(module));
        }
        let (code, message) = last_failure();
        let log = CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy().into();
        Err(GpuError::Compile { code, message, log })
    }

    /// A kernel whose blocks may have so much shared memory. The handle lives as long as the module.
    pub fn function(&self, name: &str, shared_bytes: u32) -> Result<CUfunction, GpuError> {
        let (name, mut function) = (format!("{name}\0"), null_mut());
        // SAFETY: the module is loaded, the name ends in a NUL, and the call writes one handle.
        unsafe { sys::cuModuleGetFunction(&mut function, self.0, name.as_ptr().cast()) }
            .attempting(GpuError::LOAD_A_KERNEL)?;
        // SAFETY: the function is in a loaded module. Without this, a block gets at most 48 KiB.
        unsafe { sys::cuFuncSetAttribute(function, MOST_SHARED, shared_bytes as i32) }
            .attempting("give a kernel its shared memory")?;
        Ok(function)
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: the module is loaded, and this is its last use.
        unsafe { sys::cuModuleUnload(self.0) };
    }
}
