//! Memory on a card.
//!
//! Copies go through the default stream, which waits for all of our streams and they for it. Another
//! library's stream may not, so what is written there has arrived before the call returns.

use super::context::{DEFAULT_STREAM, Owned};
use super::error::Attempt;
use super::{Gpu, GpuError};
use crate::error::check_same_length;
use crate::{Error, Result};
use bytemuck::{Pod, cast_slice, cast_slice_mut};
use cust::error::CudaError;
use cust::memory::{CopyDestination, DeviceBuffer};
use std::sync::Arc;

/// Bytes on a card, aligned for any access.
#[derive(Debug)]
pub struct Allocation(Owned<DeviceBuffer<u8>>);

impl Allocation {
    /// Room for `len` elements, set to zero.
    pub fn zeroed<E>(gpu: &Arc<Gpu>, len: usize) -> Result<Self> {
        let too_large = || Error::OutOfMemory { elements: len, place: "GPU" };
        let bytes = len.checked_mul(size_of::<E>()).filter(|&bytes| bytes <= gpu.card.memory);
        let bytes = bytes.ok_or_else(too_large)?;
        // The driver gives no address for no bytes, so there would be none to clear.
        let zeroed =
            || if bytes == 0 { DeviceBuffer::from_slice(&[]) } else { DeviceBuffer::zeroed(bytes) };
        let allocate = || match zeroed() {
            Err(CudaError::OutOfMemory) => Err(too_large()),
            other => Ok(other.attempting("allocate memory")?),
        };
        let allocation = Self(Owned::new(gpu, allocate)?);
        allocation.settle().map(|()| allocation)
    }

    pub fn holding<E: Pod>(gpu: &Arc<Gpu>, elements: &[E]) -> Result<Self> {
        let mut allocation = Self::zeroed::<E>(gpu, elements.len())?;
        allocation.upload(elements)?;
        Ok(allocation)
    }

    pub fn gpu(&self) -> &Gpu {
        &self.0.gpu
    }

    pub fn address(&self) -> u64 {
        self.0.as_device_ptr().as_raw()
    }

    pub fn bytes(&self) -> usize {
        self.0.len()
    }

    pub fn upload<E: Pod>(&mut self, elements: &[E]) -> Result<()> {
        check_same_length(elements.len(), self.bytes() / size_of::<E>())?;
        let mut target = *self.0.as_slice();
        let copy = || {
            target.copy_from(cast_slice::<E, u8>(elements)).attempting("take data from the host")
        };
        self.gpu().enter::<_, GpuError>(copy)?;
        self.settle()
    }

    fn settle(&self) -> Result<()> {
        // SAFETY: only waits.
        let wait = || unsafe { cust::sys::cuStreamSynchronize(DEFAULT_STREAM) };
        Ok(self.gpu().enter(|| wait().attempting("finish its work"))?)
    }

    pub fn download<E: Pod>(&self, elements: &mut [E]) -> Result<()> {
        check_same_length(self.bytes() / size_of::<E>(), elements.len())?;
        let copy = || {
            self.0
                .copy_to(cast_slice_mut::<E, u8>(elements))
                .attempting("finish its work and return the data")
        };
        Ok(self.gpu().enter::<_, GpuError>(copy)?)
    }
}
