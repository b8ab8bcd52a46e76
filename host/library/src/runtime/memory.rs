//! The bytes of a slice or a buffer, wherever they are.

use crate::backend::cuda::Allocation;
use crate::{Error, Result};

#[derive(Clone, Copy)]
pub enum Memory<'a> {
    Host(&'a [u8]),
    Gpu(&'a Allocation),
}

pub enum MemoryMut<'a> {
    Host(&'a mut [u8]),
    Gpu(&'a mut Allocation),
}

impl<'a> Memory<'a> {
    pub fn host(self) -> Result<&'a [u8]> {
        if let Self::Host(bytes) = self { Ok(bytes) } else { Err(Error::WrongDevice) }
    }

    pub fn allocation(self) -> Result<&'a Allocation> {
        if let Self::Gpu(allocation) = self { Ok(allocation) } else { Err(Error::WrongDevice) }
    }
}

impl MemoryMut<'_> {
    pub fn host(&mut self) -> Result<&mut [u8]> {
        if let Self::Host(bytes) = self { Ok(bytes) } else { Err(Error::WrongDevice) }
    }

    pub fn allocation(&mut self) -> Result<&mut Allocation> {
        if let Self::Gpu(allocation) = self { Ok(allocation) } else { Err(Error::WrongDevice) }
    }

    pub fn bytes(&self) -> usize {
        match self {
            Self::Host(bytes) => bytes.len(),
            Self::Gpu(allocation) => allocation.bytes(),
        }
    }

    pub fn reborrow(&mut self) -> MemoryMut<'_> {
        match self {
            Self::Host(bytes) => MemoryMut::Host(bytes),
            Self::Gpu(allocation) => MemoryMut::Gpu(allocation),
        }
    }
}
