//! Times small work in a CUDA graph, so that the time is the card's and not the host's.

use super::median::median_ms;
use crate::foreign::call;
use anyhow::{Context, Result};
use libloading::Library;
use ptxfft::{Device, Stream};
use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::LazyLock;

/// The calls in a graph.
const CALLS: usize = 20;
/// It runs so many times, and the first few are thrown away.
const REPLAYS: usize = 12;
const WARM_UP: usize = 3;
/// `CU_STREAM_CAPTURE_MODE_THREAD_LOCAL`.
const THREAD_LOCAL: u32 = 1;

type Handle = *mut c_void;

/// `cust` cannot capture a stream.
static DRIVER: LazyLock<Option<Library>> = LazyLock::new(|| {
    // SAFETY: the library has already loaded it.
    unsafe { Library::new(if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" }) }.ok()
});

/// The microseconds that the card takes for each call of `enqueue`, which allocates nothing and does not wait.
pub fn microseconds(
    device: &Device,
    stream: &Stream,
    mut enqueue: impl FnMut() -> Result<()>,
) -> Result<f64> {
    let (driver, handle) =
        DRIVER.as_ref().zip(stream.cuda_handle()).context("a graph needs a GPU")?;
    let (mut graph, mut executable): (Handle, Handle) = (null_mut(), null_mut());
    device.with_context(|| {
        call!(driver, "cuStreamBeginCapture_v2", handle => Handle, THREAD_LOCAL => u32)?;
        let queued = (0..CALLS).try_for_each(|_| enqueue());
        call!(driver, "cuStreamEndCapture", handle => Handle, &mut graph => *mut Handle)?;
        let made = call!(driver, "cuGraphInstantiateWithFlags", &mut executable => *mut Handle, graph => Handle, 0 => u64);
        call!(driver, "cuGraphDestroy", graph => Handle).and(made)?;
        let replay = || call!(driver, "cuGraphLaunch", executable => Handle, handle => Handle);
        let times = queued.and_then(|()| stream.time(REPLAYS, replay));
        call!(driver, "cuGraphExecDestroy", executable => Handle)?;
        Ok(1e3 * median_ms(times?.split_off(WARM_UP)) / CALLS as f64)
    })?
}
