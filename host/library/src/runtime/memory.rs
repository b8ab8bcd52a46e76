//! The bytes of a slice or a buffer, wherever they are.

use crate::backend::cuda::{Allocation, OnCard};
use crate::backend::run::Run;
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

/// A run whose arrays may be anywhere.
pub type AnyRun<'a, 'memory> = Run<'a, Memory<'memory>, MemoryMut<'memory>>;

/// The same run, if all its arrays are the host's.
pub fn host_run<'a>(run: &'a mut AnyRun) -> Result<Run<'a>> {
    run.view(|input| input.host(), MemoryMut::host)
}

impl<'a> Memory<'a> {
    pub fn host(self) -> Result<&'a [u8]> {
        if let Self::Host(bytes) = self { Ok(bytes) } else { Err(Error::WrongDevice) }
    }
}

impl MemoryMut<'_> {
    pub fn host(&mut self) -> Result<&mut [u8]> {
        if let Self::Host(bytes) = self { Ok(bytes) } else { Err(Error::WrongDevice) }
    }

    pub fn allocation_mut(&mut self) -> Result<&mut Allocation> {
        if let Self::Gpu(allocation) = self { Ok(allocation) } else { Err(Error::WrongDevice) }
    }

    pub fn bytes(&self) -> usize {
        match self {
            Self::Host(bytes) => bytes.len(),
            Self::Gpu(allocation) => allocation.bytes(),
        }
    }
}

impl OnCard for Memory<'_> {
    fn allocation(&self) -> Result<&Allocation> {
        if let Self::Gpu(allocation) = self { Ok(allocation) } else { Err(Error::WrongDevice) }
    }
}

impl OnCard for MemoryMut<'_> {
    fn allocation(&self) -> Result<&Allocation> {
        if let Self::Gpu(allocation) = self { Ok(allocation) } else { Err(Error::WrongDevice) }
    }
}
