//! Queues a kernel on any stream.

use super::error::Attempt;
use super::loader;
use crate::GpuError;
use crate::program::launch_config::Geometry;
use cust::sys::{self, CUfunction, CUstream};
use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::LazyLock;

const ACTION: &str = "launch a kernel";

/// `CUlaunchConfig`. It and the functions that take it are newer than `cust`.
#[repr(C)]
pub struct LaunchConfig {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared_bytes: u32,
    pub stream: CUstream,
    pub attributes: *const Attribute,
    pub attribute_count: u32,
}

/// `CUlaunchAttribute`, whose value is a union of 64 bytes.
#[repr(C)]
pub struct Attribute {
    id: u32,
    value: [u64; 8],
}

/// `CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION`, allowed.
static STARTS_EARLY: Attribute = Attribute { id: 6, value: [1, 0, 0, 0, 0, 0, 0, 0] };

type LaunchKernelEx =
    unsafe extern "C" fn(&LaunchConfig, CUfunction, *const *const c_void, *mut c_void) -> u32;

/// Queues a kernel that starts when all before it has ended.
///
/// # Safety
/// The context of the function and the stream is current. There is a pointer to each parameter, and the
/// kernel is sound with their values.
#[inline]
pub unsafe fn in_turn(
    function: CUfunction,
    Geometry { blocks, threads, shared_bytes }: Geometry,
    stream: CUstream,
    parameters: *const *const c_void,
) -> Result<(), GpuError> {
    // SAFETY: the driver follows one pointer for each parameter, and only reads through it.
    let outcome = unsafe {
        sys::cuLaunchKernel(
            function,
            blocks.x,
            blocks.y,
            blocks.z,
            threads.x,
            threads.y,
            threads.z,
            shared_bytes,
            stream,
            parameters.cast_mut().cast(),
            null_mut(),
        )
    };
    outcome.attempting(ACTION)
}

/// Queues a kernel that may start while the one before it still runs.
///
/// # Safety
/// As for [`in_turn`], and each thread runs `griddepcontrol.wait` before it touches device memory.
#[inline]
pub unsafe fn early(
    function: CUfunction,
    Geometry { blocks, threads, shared_bytes }: Geometry,
    stream: CUstream,
    parameters: *const *const c_void,
) -> Result<(), GpuError> {
    // SAFETY: this is the function's signature.
    static LAUNCH: LazyLock<Option<LaunchKernelEx>> =
        LazyLock::new(|| unsafe { loader::find("cuLaunchKernelEx") });
    let config = LaunchConfig {
        grid: [blocks.x, blocks.y, blocks.z],
        block: [threads.x, threads.y, threads.z],
        shared_bytes,
        stream,
        attributes: &STARTS_EARLY,
        attribute_count: 1,
    };
    // SAFETY: the driver only reads the configuration and the parameters.
    let code = LAUNCH.map(|launch| unsafe { launch(&config, function, parameters, null_mut()) });
    loader::outcome(code).attempting(ACTION)
}
