//! Stands in for a [pool](super::pool) on a card that has none: one allocation, which runs use in turn.
//!
//! The card's context must be current for each call.

use crate::GpuError;
use crate::backend::cuda::driver::error::Attempt;
use cust::sys::CUevent_flags::CU_EVENT_DISABLE_TIMING as NO_TIMING;
use cust::sys::{self, CUevent, CUresult, CUstream};
use std::ptr::null_mut;
use std::sync::{Mutex, MutexGuard, PoisonError};

const ACTION: &str = "allocate scratch";

#[derive(Debug)]
pub struct Spare {
    cap: usize,
    kept: Mutex<Option<Memory>>,
}

/// Dropping it waits for the last run that used it.
#[derive(Debug)]
struct Memory {
    address: u64,
    bytes: usize,
    last_use: CUevent,
}

// SAFETY: the driver lets any thread use an event.
unsafe impl Send for Memory {}

impl Spare {
    /// It keeps at most `cap` bytes between runs.
    pub fn new(cap: usize) -> Self {
        Self { cap, kept: Mutex::new(None) }
    }

    /// Gives `run` the address of memory for the work that it queues on `stream`. The host waits only to
    /// free memory: for the run before if this one needs more, and for this one if it is over the cap.
    ///
    /// # Safety
    /// `stream` belongs to the current context, and is not being captured.
    pub unsafe fn lend<R>(
        &self,
        bytes: usize,
        stream: CUstream,
        run: impl FnOnce(u64) -> R,
    ) -> Result<R, GpuError> {
        // Memory over the cap is this run's alone, so no other thread waits for the lock until it ends.
        let (mut shared, mut own) = ((bytes <= self.cap).then(|| self.lock()), None);
        let kept = shared.as_deref_mut().unwrap_or(&mut own);
        let enough = kept.take().filter(|memory| memory.bytes >= bytes);
        let memory = enough.map_or_else(|| Memory::new(bytes), Ok)?;
        // SAFETY: both are alive. An event that was never recorded holds nothing up.
        unsafe { sys::cuStreamWaitEvent(stream, memory.last_use, 0) }.attempting(ACTION)?;
        let outcome = run(memory.address);
        // SAFETY: both are alive.
        if unsafe { sys::cuEventRecord(memory.last_use, stream) } != CUresult::CUDA_SUCCESS {
            // Nothing tells when the run ends, so its memory is left to go with the context.
            std::mem::forget(memory);
        } else {
            *kept = Some(memory);
        }
        Ok(outcome)
    }

    pub fn idle_bytes(&self) -> usize {
        self.lock().as_ref().map_or(0, |memory| memory.bytes)
    }

    pub fn empty(&self) {
        *self.lock() = None;
    }

    fn lock(&self) -> MutexGuard<'_, Option<Memory>> {
        self.kept.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Memory {
    fn new(bytes: usize) -> Result<Self, GpuError> {
        let mut last_use = null_mut();
        // SAFETY: writes one handle.
        unsafe { sys::cuEventCreate(&mut last_use, NO_TIMING as u32) }.attempting(ACTION)?;
        let mut memory = Self { address: 0, bytes, last_use };
        // SAFETY: writes one address.
        unsafe { sys::cuMemAlloc_v2(&mut memory.address, bytes) }.attempting(ACTION)?;
        Ok(memory)
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        // SAFETY: this is the last use of both, and the memory goes only once no run uses it.
        unsafe {
            if self.address != 0 && sys::cuEventSynchronize(self.last_use) == CUresult::CUDA_SUCCESS
            {
                sys::cuMemFree_v2(self.address);
            }
            sys::cuEventDestroy_v2(self.last_use);
        }
    }
}
