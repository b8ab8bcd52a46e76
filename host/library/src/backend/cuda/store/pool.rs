//! A memory pool of our own. The card's default pool gives all of its memory back at each wait, and
//! its settings belong to the whole process.
//!
//! The card's context must be current for each call.

use crate::GpuError;
use crate::backend::cuda::driver::error::Attempt;
use cust::context::CurrentContext;
use cust::sys::CUmemPool_attribute::{
    self, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD as RELEASE_THRESHOLD,
    CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT as RESERVED, CU_MEMPOOL_ATTR_USED_MEM_CURRENT as USED,
};
use cust::sys::{self, CUdevice, CUmemoryPool, CUstream};
use std::ptr::null_mut;

#[derive(Debug)]
pub struct Pool(CUmemoryPool);

// SAFETY: the driver lets any thread use a pool.
unsafe impl Send for Pool {}
// SAFETY: as above.
unsafe impl Sync for Pool {}

impl Pool {
    /// It grows as far as it must, and at each wait gives back what it has over `cap` bytes.
    pub fn new(device: CUdevice, cap: usize) -> Result<Self, GpuError> {
        const ACTION: &str = "make a memory pool";
        let properties = sys::CUmemPoolProps {
            allocType: sys::CUmemAllocationType::CU_MEM_ALLOCATION_TYPE_PINNED,
            handleTypes: sys::CUmemAllocationHandleType::CU_MEM_HANDLE_TYPE_NONE,
            location: sys::CUmemLocation {
                type_: sys::CUmemLocationType::CU_MEM_LOCATION_TYPE_DEVICE,
                id: device,
            },
            win32SecurityAttributes: null_mut(),
            reserved: [0; 64],
        };
        let (mut handle, mut cap) = (null_mut(), cap as u64);
        // SAFETY: writes one handle.
        unsafe { sys::cuMemPoolCreate(&mut handle, &properties) }.attempting(ACTION)?;
        let pool = Self(handle);
        // SAFETY: this attribute has 64 bits.
        unsafe { sys::cuMemPoolSetAttribute(handle, RELEASE_THRESHOLD, (&raw mut cap).cast()) }
            .attempting(ACTION)?;
        Ok(pool)
    }

    /// Gives `run` the address of memory for the work that it queues on `stream`. If a graph captures
    /// that, the memory is the graph's and not the pool's.
    ///
    /// # Safety
    /// `stream` belongs to the current context.
    pub unsafe fn lend<R>(
        &self,
        bytes: usize,
        stream: CUstream,
        run: impl FnOnce(u64) -> R,
    ) -> Result<R, GpuError> {
        let mut address = 0;
        // SAFETY: writes one address.
        unsafe { sys::cuMemAllocFromPoolAsync(&mut address, bytes, self.0, stream) }
            .attempting("allocate scratch")
            // A pool that runs out has taken all that the card had left.
            .inspect_err(|_| _ = self.trim())?;
        let outcome = run(address);
        // SAFETY: the memory is ours, and is freed after the work that is already on the stream.
        unsafe { sys::cuMemFreeAsync(address, stream) };
        Ok(outcome)
    }

    /// What it holds and has not lent.
    pub fn idle_bytes(&self) -> Result<usize, GpuError> {
        Ok(self.bytes(RESERVED)?.saturating_sub(self.bytes(USED)?))
    }

    /// Waits for the card if it holds anything, as the driver keeps what it has not seen a run finish with.
    pub fn empty(&self) -> Result<(), GpuError> {
        if self.bytes(RESERVED)? == 0 {
            return Ok(());
        }
        CurrentContext::synchronize().attempting("finish its work")?;
        self.trim()
    }

    fn trim(&self) -> Result<(), GpuError> {
        // SAFETY: it frees only what is not lent.
        unsafe { sys::cuMemPoolTrimTo(self.0, 0) }.attempting("empty a memory pool")
    }

    fn bytes(&self, attribute: CUmemPool_attribute) -> Result<usize, GpuError> {
        let mut bytes = 0u64;
        // SAFETY: no attribute has more than 64 bits.
        unsafe { sys::cuMemPoolGetAttribute(self.0, attribute, (&raw mut bytes).cast()) }
            .attempting("report on a memory pool")?;
        Ok(bytes as usize)
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        // SAFETY: this is its last use. The driver keeps the memory of queued work until that is done.
        unsafe { sys::cuMemPoolDestroy(self.0) };
    }
}
