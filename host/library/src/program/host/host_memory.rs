//! Large allocations on the host. They fail with an error, where `vec!` would abort the process.

use crate::{Error, Result};
use bytemuck::Zeroable;
use rustfft_nd::memory;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

pub fn zeros<E: Zeroable>(len: usize) -> Result<Vec<E>> {
    Ok(memory::zeros(len)?)
}

/// An empty vector that takes `len` elements without growing.
pub fn with_room<E>(len: usize) -> Result<Vec<E>> {
    Ok(memory::with_room(len)?)
}

pub fn collect<E>(elements: impl ExactSizeIterator<Item = E>) -> Result<Vec<E>> {
    let mut all = with_room(elements.len())?;
    all.extend(elements);
    Ok(all)
}

/// The parts, end to end.
pub fn concat<E: Copy>(parts: &[&[E]]) -> Result<Vec<E>> {
    let mut whole = with_room(parts.iter().map(|part| part.len()).sum())?;
    parts.iter().for_each(|part| whole.extend_from_slice(part));
    Ok(whole)
}

/// Moves a vector's elements to where they can be shared.
pub fn share<E>(elements: Vec<E>) -> Result<Arc<[E]>> {
    Ok(memory::reserved::<E, _>(elements.len(), || elements.into())?)
}

pub fn no_room(elements: usize) -> Error {
    Error::OutOfMemory { elements, place: "host" }
}

/// Bytes that are aligned for any number.
pub struct Aligned {
    words: Vec<u64>,
    len: usize,
}

impl Aligned {
    pub fn zeros(len: usize) -> Result<Self> {
        Ok(Self { words: zeros(len.div_ceil(size_of::<u64>()))?, len })
    }

    pub fn copy_of(bytes: &[u8]) -> Result<Self> {
        let mut copy = Self::zeros(bytes.len())?;
        copy.copy_from_slice(bytes);
        Ok(copy)
    }
}

impl Deref for Aligned {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.words)[..self.len]
    }
}

impl DerefMut for Aligned {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut bytemuck::cast_slice_mut(&mut self.words)[..self.len]
    }
}

impl From<rustfft_nd::Error> for Error {
    fn from(error: rustfft_nd::Error) -> Self {
        match error {
            rustfft_nd::Error::NoRoom(elements) => no_room(elements),
            rustfft_nd::Error::Stopped => Self::Stopped,
        }
    }
}
