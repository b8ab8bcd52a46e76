//! Memory of the host that a card reads and writes directly, at the full speed of its bus.

use super::Gpu;
use super::context::Owned;
use super::driver::error::Attempt;
use crate::{Result, host_memory};
use cust::sys::{self, CUresult};
use std::ops::Range;
use std::ptr::null_mut;
use std::sync::Arc;

/// Page-locked bytes, aligned for any access.
#[derive(Debug)]
pub struct Pinned(Owned<Pages>);

#[derive(Debug)]
struct Pages {
    start: *mut u8,
    len: usize,
}

// SAFETY: it is plain memory with one owner, and any thread may free it.
unsafe impl Send for Pages {}
// SAFETY: as above.
unsafe impl Sync for Pages {}

impl Pinned {
    /// At least one zero.
    pub fn zeroed(gpu: &Arc<Gpu>, len: usize) -> Result<Self> {
        let (mut start, len) = (null_mut(), len.max(1));
        let allocate = || {
            // SAFETY: writes one address.
            match unsafe { sys::cuMemAllocHost_v2(&mut start, len) } {
                CUresult::CUDA_ERROR_OUT_OF_MEMORY => return Err(host_memory::no_room(len)),
                outcome => outcome.attempting("pin memory of the host")?,
            }
            let start = start.cast::<u8>();
            // SAFETY: it has this many bytes.
            unsafe { start.write_bytes(0, len) };
            Ok(Pages { start, len })
        };
        Owned::new(gpu, allocate).map(Self)
    }

    pub fn len(&self) -> usize {
        self.0.len
    }

    /// The start of some of its bytes.
    pub fn address(&self, range: Range<usize>) -> *mut u8 {
        assert!(range.start <= range.end && range.end <= self.len());
        self.0.start.wrapping_add(range.start)
    }

    /// # Safety
    /// No queued copy uses these bytes while they are borrowed.
    pub unsafe fn bytes_mut(&mut self, range: Range<usize>) -> &mut [u8] {
        // SAFETY: they are initialised and live as long as we do. The caller promises the rest.
        unsafe { std::slice::from_raw_parts_mut(self.address(range.clone()), range.len()) }
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: the driver gave us this address, and `Owned` has made its context current.
        unsafe { sys::cuMemFreeHost(self.start.cast()) };
    }
}
