//! What a conveyor carries.

use crate::Result;

/// Items whose samples are fetched on demand.
#[derive(Clone, Copy)]
pub struct Batch<'a> {
    /// The number of the first in its stream.
    pub start: u64,
    /// How many there are.
    pub items: usize,
    /// Fills some bytes with samples from an index on, which counts from the first item's start.
    pub read: &'a (dyn Fn(usize, &mut [u8]) -> Result<()> + Sync),
}
