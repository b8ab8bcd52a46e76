//! Data that stays on a device.

use crate::backend::cuda::Allocation;
use crate::error::check_same_length;
use crate::{Device, Error, Result, Sample, host_memory};
use std::fmt;

/// Real or complex samples in a device's memory. On the CPU and in the simulator, that is the host's.
///
/// Uploading and downloading wait for the work on this library's streams. A stream from elsewhere is
/// yours to synchronise first. Dropping waits for the whole card.
pub struct Buffer<E>(pub(crate) Storage<E>);

pub(crate) enum Storage<E> {
    Gpu(Allocation),
    Host(Vec<E>),
}

impl<E: Sample> Buffer<E> {
    pub(crate) fn zeros(device: &Device, len: usize) -> Result<Self> {
        const WHAT: &str = "a buffer";
        let bytes = len.saturating_mul(size_of::<E>());
        device.check_room(WHAT, bytes)?;
        Ok(Self(match device.gpu() {
            Some(gpu) => Storage::Gpu(device.making_room(|| Allocation::zeroed(gpu, WHAT, bytes))?),
            None => Storage::Host(host_memory::zeros(len)?),
        }))
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        match &self.0 {
            Storage::Gpu(allocation) => allocation.bytes() / size_of::<E>(),
            Storage::Host(values) => values.len(),
        }
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Replaces the contents with a slice of the same length.
    pub fn upload(&mut self, data: &[E]) -> Result<()> {
        check_same_length(data.len(), self.len())?;
        match &mut self.0 {
            Storage::Gpu(allocation) => allocation.upload(data)?,
            Storage::Host(values) => values.copy_from_slice(data),
        }
        Ok(())
    }

    /// Copies the contents into a slice of the same length.
    pub fn download(&self, data: &mut [E]) -> Result<()> {
        check_same_length(self.len(), data.len())?;
        match &self.0 {
            Storage::Gpu(allocation) => allocation.download(data)?,
            Storage::Host(values) => data.copy_from_slice(values),
        }
        Ok(())
    }

    /// The contents.
    pub fn to_vec(&self) -> Result<Vec<E>> {
        let mut data = host_memory::zeros(self.len())?;
        self.download(&mut data)?;
        Ok(data)
    }

    /// The CUDA device pointer, for another library, if the buffer is on a GPU.
    pub fn device_address(&self) -> Option<u64> {
        self.allocation().ok().map(Allocation::address)
    }

    pub(crate) fn allocation(&self) -> Result<&Allocation> {
        if let Storage::Gpu(allocation) = &self.0 {
            Ok(allocation)
        } else {
            Err(Error::WrongDevice)
        }
    }

    pub(crate) fn allocation_mut(&mut self) -> Result<&mut Allocation> {
        if let Storage::Gpu(allocation) = &mut self.0 {
            Ok(allocation)
        } else {
            Err(Error::WrongDevice)
        }
    }

    pub(crate) fn host_slice(&self) -> Result<&[E]> {
        if let Storage::Host(values) = &self.0 { Ok(values) } else { Err(Error::WrongDevice) }
    }
}

impl<E: Sample> fmt::Debug for Buffer<E> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Buffer").field("len", &self.len()).finish_non_exhaustive()
    }
}
