//! Simulated device memory.

use super::clock::Clock;
use super::fault::{Cause, check_access};
use super::races::{History, Kind};
use std::ops::Range;

/// Buffers lie 2^48 bytes apart, so an overrun never lands in a neighbour.
const SPACING_BITS: u32 = 48;

/// The buffers that kernels may touch.
#[derive(Debug, Default)]
pub struct Memory {
    regions: Vec<Region>,
    /// It runs on from one launch to the next, as the buffers' histories do.
    pub(super) clock: Clock,
}

#[derive(Debug)]
struct Region {
    name: &'static str,
    bytes: Vec<u8>,
    /// A read-only buffer has none.
    history: Option<History>,
}

impl Memory {
    /// Adds a buffer, and returns the address to pass to kernels. There is none if the host has no room
    /// for the history of a writable buffer, which is four times its size.
    pub fn add(&mut self, name: &'static str, bytes: Vec<u8>, writable: bool) -> Option<u64> {
        let history = if writable { Some(History::try_new(name, bytes.len())?) } else { None };
        self.regions.push(Region { name, bytes, history });
        Some((self.regions.len() as u64) << SPACING_BITS)
    }

    /// Empties the buffer at `address`, so that any later access to it is a fault.
    pub fn free(&mut self, address: u64) {
        let region = &mut self.regions[(address >> SPACING_BITS) as usize - 1];
        (region.bytes, region.history) = (Vec::new(), None);
    }

    /// The contents of the buffer for which [`add`](Self::add) returned `address`.
    pub fn contents(&self, address: u64) -> &[u8] {
        &self.regions[(address >> SPACING_BITS) as usize - 1].bytes
    }

    /// The bytes of an access, once it has been checked and recorded.
    #[inline(always)]
    pub(super) fn access(
        &mut self,
        kind: Kind,
        address: u64,
        size: usize,
    ) -> Result<&mut [u8], Cause> {
        let (region, range) = find(&mut self.regions, address, size)?;
        match &mut region.history {
            Some(history) => history.access(&self.clock, kind, range.clone())?,
            None if kind == Kind::Read => {}
            None => return Err(Cause::ReadOnly { memory: region.name, offset: range.start }),
        }
        Ok(&mut region.bytes[range])
    }

    /// A prefetch races with nothing, but a stray one would be wasted.
    pub(super) fn check_address(&mut self, address: u64) -> Result<(), Cause> {
        find(&mut self.regions, address, 1).map(drop)
    }
}

#[inline]
fn find(
    regions: &mut [Region],
    address: u64,
    size: usize,
) -> Result<(&mut Region, Range<usize>), Cause> {
    let nearest = address.wrapping_add(1 << (SPACING_BITS - 1)) >> SPACING_BITS;
    let Some(region) = regions.get_mut((nearest as usize).wrapping_sub(1)) else {
        return Err(Cause::WildAddress(address));
    };
    let offset = address.wrapping_sub(nearest << SPACING_BITS) as i64;
    let range = check_access(region.name, region.bytes.len(), offset, size)?;
    Ok((region, range))
}
