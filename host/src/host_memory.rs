//! Large allocations on the host. They fail with an error, where `vec!` would abort the process.

use crate::{Error, Result};
use bytemuck::Zeroable;

pub fn zeros<E: Zeroable>(len: usize) -> Result<Vec<E>> {
    bytemuck::try_zeroed_vec(len).map_err(|()| no_room(len))
}

/// An empty vector that takes `len` elements without growing.
pub fn with_room<E>(len: usize) -> Result<Vec<E>> {
    let mut elements = Vec::new();
    elements.try_reserve_exact(len).map_err(|_| no_room(len))?;
    Ok(elements)
}

/// The parts, end to end.
pub fn concat<E: Copy>(parts: &[&[E]]) -> Result<Vec<E>> {
    let mut whole = with_room(parts.iter().map(|part| part.len()).sum())?;
    parts.iter().for_each(|part| whole.extend_from_slice(part));
    Ok(whole)
}

pub fn no_room(elements: usize) -> Error {
    Error::OutOfMemory { elements, place: "host" }
}
