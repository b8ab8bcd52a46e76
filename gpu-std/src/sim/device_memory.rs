//! Simulated device memory.

use super::fault::{Cause, check_access};

/// Buffers lie 2^48 bytes apart, so an overrun never lands in a neighbour.
const SPACING_BITS: u32 = 48;

/// The buffers that kernels may touch.
#[derive(Debug, Default)]
pub struct Memory(Vec<Region>);

#[derive(Debug)]
struct Region {
    name: &'static str,
    bytes: Vec<u8>,
    writable: bool,
}

impl Memory {
    /// Adds a buffer, and returns the address to pass to kernels.
    pub fn add(&mut self, name: &'static str, bytes: Vec<u8>, writable: bool) -> u64 {
        self.0.push(Region { name, bytes, writable });
        (self.0.len() as u64) << SPACING_BITS
    }

    /// The contents of the buffer for which [`add`](Self::add) returned `address`.
    pub fn contents(&self, address: u64) -> &[u8] {
        &self.0[(address >> SPACING_BITS) as usize - 1].bytes
    }

    #[inline]
    pub(super) fn read(&mut self, address: u64, size: usize) -> Result<&[u8], Cause> {
        let (region, offset) = self.find(address, size)?;
        Ok(&region.bytes[offset..offset + size])
    }

    #[inline]
    pub(super) fn write(&mut self, address: u64, bytes: &[u8]) -> Result<(), Cause> {
        let (region, offset) = self.find(address, bytes.len())?;
        if !region.writable {
            return Err(Cause::ReadOnly { memory: region.name, offset });
        }
        region.bytes[offset..offset + bytes.len()].copy_from_slice(bytes);
        Ok(())
    }

    #[inline]
    fn find(&mut self, address: u64, size: usize) -> Result<(&mut Region, usize), Cause> {
        let nearest = address.wrapping_add(1 << (SPACING_BITS - 1)) >> SPACING_BITS;
        let Some(region) = self.0.get_mut((nearest as usize).wrapping_sub(1)) else {
            return Err(Cause::WildAddress(address));
        };
        let offset = address.wrapping_sub(nearest << SPACING_BITS) as i64;
        let offset = check_access(region.name, region.bytes.len(), offset, size)?;
        Ok((region, offset))
    }
}
