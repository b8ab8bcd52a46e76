//! Data that stays on a device.

use crate::backend::cuda::Allocation;
use crate::error::check_same_length;
use crate::{Complex, Device, Error, Real, Result};
use std::fmt;

/// Complex values in a device's memory. On the CPU and in the simulator, that is the host's.
///
/// Uploading and downloading wait for the work on this library's streams. A stream from elsewhere is
/// yours to synchronise first. Dropping waits for the whole card.
pub struct Buffer<T>(pub(crate) Storage<T>);

pub(crate) enum Storage<T> {
    Gpu(Allocation),
    Host(Vec<Complex<T>>),
}

impl<T: Real> Buffer<T> {
    pub(crate) fn zeros(device: &Device, len: usize) -> Result<Self> {
        Ok(Self(match device.gpu() {
            Some(gpu) => Storage::Gpu(Allocation::zeroed::<Complex<T>>(gpu, len)?),
            None => Storage::Host(host_zeros(len)?),
        }))
    }

    /// The number of complex values.
    pub fn len(&self) -> usize {
        match &self.0 {
            Storage::Gpu(allocation) => allocation.bytes() / size_of::<Complex<T>>(),
            Storage::Host(values) => values.len(),
        }
    }

    /// Whether it has no values.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Replaces the contents with a slice of the same length.
    pub fn upload(&mut self, data: &[Complex<T>]) -> Result<()> {
        match &mut self.0 {
            Storage::Gpu(allocation) => allocation.upload(data),
            Storage::Host(values) => copy(data, values),
        }
    }

    /// Copies the contents into a slice of the same length.
    pub fn download(&self, data: &mut [Complex<T>]) -> Result<()> {
        match &self.0 {
            Storage::Gpu(allocation) => allocation.download(data),
            Storage::Host(values) => copy(values, data),
        }
    }

    /// The contents.
    pub fn to_vec(&self) -> Result<Vec<Complex<T>>> {
        let mut data = host_zeros(self.len())?;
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

    pub(crate) fn host_slice(&self) -> Result<&[Complex<T>]> {
        if let Storage::Host(values) = &self.0 { Ok(values) } else { Err(Error::WrongDevice) }
    }
}

impl<T: Real> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Buffer").field("len", &self.len()).finish_non_exhaustive()
    }
}

fn host_zeros<T: Real>(len: usize) -> Result<Vec<Complex<T>>> {
    bytemuck::try_zeroed_vec(len).map_err(|()| Error::OutOfMemory { elements: len, place: "host" })
}

fn copy<E: Copy>(source: &[E], target: &mut [E]) -> Result<()> {
    check_same_length(source.len(), target.len()).map(|()| target.copy_from_slice(source))
}
