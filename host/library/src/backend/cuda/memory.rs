//! Memory on a card.
//!
//! Copies go through the default stream, which waits for all of our streams and they for it. Another
//! library's stream may not, so what is written there has arrived before the call returns.

use super::Gpu;
use super::context::Owned;
use super::driver::DEFAULT_STREAM;
use super::driver::error::Attempt;
use crate::{Error, Result};
use bytemuck::{Pod, cast_slice, cast_slice_mut};
use cust::error::CudaError;
use cust::memory::DeviceBuffer;
use cust::sys;
use std::sync::Arc;

/// Bytes on a card, aligned for any access.
#[derive(Debug)]
pub struct Allocation(Owned<DeviceBuffer<u8>>);

/// The memory of an array, which may be a card's.
pub trait OnCard {
    /// It is an error if the memory is the host's.
    fn allocation(&self) -> Result<&Allocation>;
}

impl Allocation {
    /// Zeros. `what` says in an error what they were for.
    pub fn zeroed(gpu: &Arc<Gpu>, what: &'static str, bytes: usize) -> Result<Self> {
        let allocation = Self::new(gpu, what, bytes, DeviceBuffer::zeroed)?;
        allocation.settle().map(|()| allocation)
    }

    /// Whatever bytes were there, with no wait for the card.
    pub fn unfilled(gpu: &Arc<Gpu>, what: &'static str, bytes: usize) -> Result<Self> {
        // SAFETY: any bits are a byte, and the host never refers to them.
        Self::new(gpu, what, bytes, |bytes| unsafe { DeviceBuffer::uninitialized(bytes) })
    }

    fn new(
        gpu: &Arc<Gpu>,
        what: &'static str,
        bytes: usize,
        allocate: fn(usize) -> Result<DeviceBuffer<u8>, CudaError>,
    ) -> Result<Self> {
        if bytes > gpu.card.memory {
            return Err(no_room(gpu, what, bytes));
        }
        // The driver gives no address for no bytes, so there would be none to clear.
        let allocate = || if bytes == 0 { DeviceBuffer::from_slice(&[]) } else { allocate(bytes) };
        let buffer = Owned::new(gpu, || match allocate() {
            Err(CudaError::OutOfMemory) => Err(no_room(gpu, what, bytes)),
            other => Ok(other.attempting("allocate memory")?),
        });
        buffer.map(Self)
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

    /// Overwrites the start with `elements`.
    pub fn upload<E: Pod>(&mut self, elements: &[E]) -> Result<()> {
        self.send(cast_slice(elements))?;
        self.settle()
    }

    /// Starts to overwrite the start. The bytes have arrived after the next [`settle`](Self::settle)
    /// of any allocation on the card.
    pub(super) fn send(&mut self, bytes: &[u8]) -> Result<()> {
        assert!(bytes.len() <= self.bytes());
        if bytes.is_empty() {
            return Ok(());
        }
        // SAFETY: both hold this many bytes.
        let copy =
            || unsafe { sys::cuMemcpyHtoD_v2(self.address(), bytes.as_ptr().cast(), bytes.len()) };
        Ok(self.gpu().enter(|| copy().attempting("take data from the host"))?)
    }

    /// Waits for the work on all of our streams.
    pub fn settle(&self) -> Result<()> {
        // SAFETY: only waits.
        let wait = || unsafe { sys::cuStreamSynchronize(DEFAULT_STREAM) };
        Ok(self.gpu().enter(|| wait().attempting("finish its work"))?)
    }

    /// Fills `elements` from the start.
    pub fn download<E: Pod>(&self, elements: &mut [E]) -> Result<()> {
        let bytes = cast_slice_mut::<E, u8>(elements);
        assert!(bytes.len() <= self.bytes());
        if bytes.is_empty() {
            return Ok(());
        }
        let (target, len) = (bytes.as_mut_ptr().cast(), bytes.len());
        // SAFETY: both hold this many bytes.
        let copy = || unsafe { sys::cuMemcpyDtoH_v2(target, self.address(), len) };
        self.gpu().enter(|| copy().attempting("finish its work and return the data"))?;
        // The copy has waited, but only at a synchronise does a pool give back what is over its cap.
        self.settle()
    }
}

pub(super) fn no_room(gpu: &Gpu, what: &'static str, needed: usize) -> Error {
    gpu.free_memory().map_or_else(Error::from, |free| Error::OutOfDeviceMemory {
        what,
        needed,
        free,
    })
}
