//! Data that stays on a device.

use super::memory::{Memory, MemoryMut};
use crate::backend::cuda::{Allocation, OnCard};
use crate::program::error::check_same_length;
use crate::{Result, host_memory};
use bytemuck::{Pod, cast_slice, cast_slice_mut};
use std::fmt;

/// An array in a device's memory. On the CPU and in the simulator, that is the host's.
///
/// A plan takes real or complex samples. A kernel of your own takes any [`Pod`] elements.
///
/// Uploading and downloading wait for the work on this library's streams. A stream from elsewhere is
/// yours to synchronise first. Dropping waits for the whole card.
pub struct Buffer<E>(pub(crate) Storage<E>);

pub(crate) enum Storage<E> {
    Gpu(Allocation),
    Host(Vec<E>),
}

impl<E: Pod> Buffer<E> {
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
        self.memory().allocation().ok().map(Allocation::address)
    }

    pub(crate) fn memory(&self) -> Memory<'_> {
        match &self.0 {
            Storage::Gpu(allocation) => Memory::Gpu(allocation),
            Storage::Host(values) => Memory::Host(cast_slice(values)),
        }
    }

    pub(crate) fn memory_mut(&mut self) -> MemoryMut<'_> {
        match &mut self.0 {
            Storage::Gpu(allocation) => MemoryMut::Gpu(allocation),
            Storage::Host(values) => MemoryMut::Host(cast_slice_mut(values)),
        }
    }
}

/// A buffer of any elements.
pub trait Untyped: Send + Sync {
    fn memory(&self) -> Memory<'_>;
}

impl<E: Pod + Send + Sync> Untyped for Buffer<E> {
    fn memory(&self) -> Memory<'_> {
        Buffer::memory(self)
    }
}

impl<E: Pod> fmt::Debug for Buffer<E> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Buffer").field("len", &self.len()).finish_non_exhaustive()
    }
}
