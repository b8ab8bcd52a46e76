//! Large allocations on the host. They fail with an error, where `vec!` would abort the process.

use crate::{Error, Result};
use bytemuck::Zeroable;

pub fn zeros<E: Zeroable>(len: usize) -> Result<Vec<E>> {
    bytemuck::try_zeroed_vec(len).map_err(|()| no_room(len))
}

/// The parts, end to end.
pub fn concat<E: Copy>(parts: &[&[E]]) -> Result<Vec<E>> {
    let (len, mut whole) = (parts.iter().map(|part| part.len()).sum(), Vec::new());
    whole.try_reserve_exact(len).map_err(|_| no_room(len))?;
    parts.iter().for_each(|part| whole.extend_from_slice(part));
    Ok(whole)
}

pub fn no_room(elements: usize) -> Error {
    Error::OutOfMemory { elements, place: "host" }
}
